package config

import (
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// Guard is a limit on a number that the metric command prints, such as "mb<=+5%".
type Guard struct {
	Name string
	// Lower says that the number must stay above the limit, and Strict that it must not equal it.
	Lower, Strict bool
	// Limit is as it was typed, and may have a unit. A signed percentage is Relative: a Share of the base's value.
	Limit    string
	Relative bool
	Share    float64
}

var (
	// guardSyntax takes the last comparison, since a benchmark's name may hold a ">".
	guardSyntax = text.LazyRegexp(`^\s*(.*[^<>=\s])\s*(<=?|>=?)\s*([-+]?\.?\d[^<>=]*?)\s*$`)
	guardSigns  = strings.NewReplacer("≤", "<=", "≥", ">=", "−", "-")
)

// ParseGuard reads a value of --guard.
func ParseGuard(typed string) (Guard, error) {
	malformed := fault.Usage("--guard {1} is not a limit; write it like 'mb<=+5%' or 'accuracy>=0.9', with the quotes",
		fact.Quoted(typed))
	match := guardSyntax().FindStringSubmatch(guardSigns.Replace(width.Fold.String(typed)))
	if match == nil {
		return Guard{}, malformed
	}
	g := Guard{Name: match[1], Lower: match[2][0] == '>', Strict: len(match[2]) == 1, Limit: match[3]}
	percent, isPercent := strings.CutSuffix(g.Limit, "%")
	switch {
	case isPercent && strings.ContainsAny(g.Limit[:1], "+-"):
		value, err := strconv.ParseFloat(strings.TrimSpace(percent), 64)
		if err != nil {
			return Guard{}, malformed
		}
		g.Relative, g.Share = true, value/100
	case g.Limit[0] == '+':
		return Guard{}, fault.Usage("--guard {1} could mean a limit or a rise; "+
			"give a percentage such as +5% for a rise over the base, or drop the sign", fact.Quoted(typed))
	}
	return g, nil
}

func (g Guard) String() string {
	sign := "<"
	if g.Lower {
		sign = ">"
	}
	if !g.Strict {
		sign += "="
	}
	return g.Name + sign + g.Limit
}

// validateNumbers refuses a pattern or a guard that cannot be read.
func (o Options) validateNumbers() error {
	for _, guard := range o.Guard {
		if _, err := ParseGuard(guard); err != nil {
			return err
		}
	}
	if o.MetricPattern == "" {
		return nil
	}
	pattern, err := regexp.Compile(o.MetricPattern)
	if err != nil {
		return fault.Usage("--metric-pattern is not a regular expression in Go's syntax: {1}", fact.OfError(err))
	}
	if pattern.NumSubexp() == 0 {
		return fault.Usage("--metric-pattern needs a group around the number, as in '([0-9.]+) errors'")
	}
	return nil
}
