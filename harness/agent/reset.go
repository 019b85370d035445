package agent

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

type resetPatterns struct{ stamp, epoch, delay, amount, clock *regexp.Regexp }

var resetWording = sync.OnceValue(func() resetPatterns {
	const (
		lead   = `(?i)(?:retry|try again|resets?|available again|regain access|wait|until)`
		amount = `(\d+(?:\.\d+)?) ?` +
			`(ms|milliseconds?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?)?`
	)
	return resetPatterns{
		stamp: regexp.MustCompile(lead + `\D{0,12}(\d{4}-\d\d-\d\d)` +
			`(?:(?:T| at | )(\d\d:\d\d)(:\d\d(?:\.\d+)?)?(Z|[+-]\d\d:\d\d| UTC)?)?`),
		epoch: regexp.MustCompile(`(?:` + lead + `\D{0,12}|\|)(\d{10})\b`),
		delay: regexp.MustCompile(lead + `[ _-]?(?:in|after|delay)["':= ]+(?:about )?` +
			`((?:` + amount + `(?:,? (?:and )?)?)+)`),
		amount: regexp.MustCompile(`(?i)` + amount),
		clock: regexp.MustCompile(lead + ` (?:at |on )?` +
			`(?:([a-z]{3})[a-z]* (\d\d?)(?:st|nd|rd|th)?,? (?:(\d{4}),? )?(?:at )?)?` +
			`(\d\d?)(?::(\d\d) ?([ap]m)?| ?([ap]m))(?: \(([\w/+-]+)\))?`),
	}
})

// resetTime finds the end of a rate limit in an error message, or gives the zero time.
func resetTime(message string, now time.Time) time.Time {
	patterns := resetWording()
	if m := patterns.stamp.FindStringSubmatch(message); m != nil {
		layout, stamp := time.RFC3339, m[1]+"T"+cmp.Or(m[2], "00:00")+cmp.Or(m[3], ":00")
		stamp += strings.Replace(m[4], " UTC", "Z", 1)
		if m[4] == "" {
			layout = "2006-01-02T15:04:05"
		}
		at, _ := time.ParseInLocation(layout, stamp, now.Location()) // zero if it is no date
		return at
	}
	if m := patterns.epoch.FindStringSubmatch(message); m != nil {
		return time.Unix(int64(number(m[1])), 0)
	}
	if m := patterns.delay.FindStringSubmatch(message); m != nil {
		var seconds float64
		for _, part := range patterns.amount.FindAllStringSubmatch(m[1], -1) {
			seconds += number(part[1]) * unitSeconds(strings.ToLower(part[2]))
		}
		const year = 365 * 24 * 60 * 60
		return now.Add(time.Duration(min(seconds, year) * float64(time.Second)))
	}
	if m := patterns.clock.FindStringSubmatch(message); m != nil {
		return nextClock(m, now)
	}
	return time.Time{}
}

func unitSeconds(unit string) float64 {
	switch {
	case unit == "ms", strings.HasPrefix(unit, "milli"):
		return 0.001
	case strings.HasPrefix(unit, "m"):
		return 60
	case strings.HasPrefix(unit, "h"):
		return 60 * 60
	case strings.HasPrefix(unit, "d"):
		return 24 * 60 * 60
	}
	return 1
}

// nextClock reads a time of day, with or without a date and zone, as the next such moment. The
// CLIs drop the seconds, so it gives the end of that minute.
func nextClock(m []string, now time.Time) time.Time {
	monthName, dayOfMonth, givenYear, half, zone := m[1], m[2], m[3], strings.ToLower(m[6]+m[7]), m[8]
	if location, err := time.LoadLocation(zone); zone != "" && err == nil {
		now = now.In(location)
	}
	hour := int(number(m[4]))
	if half != "" {
		hour %= 12
	}
	if half == "pm" {
		hour += 12
	}
	year, month, day := now.Date()
	named, err := time.Parse("Jan", monthName)
	if err == nil {
		month, day = named.Month(), int(number(dayOfMonth))
	}
	if givenYear != "" {
		year = int(number(givenYear))
	}
	at := time.Date(year, month, day, hour, int(number(m[5]))+1, 0, 0, now.Location())
	switch {
	case givenYear != "", at.After(now.Add(-time.Hour)): // just past: the limit has ended
		return at
	case err == nil:
		return at.AddDate(1, 0, 0)
	}
	return at.AddDate(0, 0, 1)
}

// number reads digits that a pattern has matched. Nothing is zero.
func number(digits string) float64 {
	n, _ := strconv.ParseFloat(digits, 64)
	return n
}
