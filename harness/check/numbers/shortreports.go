package numbers

import (
	"regexp"
	"strings"

	"github.com/autosure/autosure/state/text"
)

// shortReport is one tool's way of printing a result on a line or two. Read as plain text, all subjects would
// share one name, and the last would pass for the only one.
type shortReport struct {
	hint string // saves trying the pattern
	// pattern sees the line before and the line itself. Its first group is the subject, and each further group
	// is the number that the same place in names stands for.
	pattern func() *regexp.Regexp
	names   []string
	format  format
}

var shortReports = []shortReport{
	// cargo bench
	{" bench: ", text.LazyRegexp(`\ntest (\S+) +\.\.\. bench: +(\S+ ns/iter)`), []string{"bench"}, byTool},
	// Criterion puts a long name on the line before.
	{"time:  ", text.LazyRegexp(`(?:^|\n)(\S.*?)\s+time: +\[\S+ \S+ (\S+ \S+) \S+ \S+\]$`), []string{"time"}, byTool},
	// hyperfine
	{
		"  Time (",
		text.LazyRegexp(`^Benchmark #?\d+: (.*)\n +Time \((?:mean ± σ|abs ≡)\): +(\S+ \S+)` +
			`(?:.*\[User: (\S+ \S+), System: (\S+ \S+)\])?`),
		[]string{"mean", "user", "system"}, byTool,
	},
	// Python's timeit
	{"per loop", text.LazyRegexp(`\n()\d+ loops?, best of \d+: (\S+ \S+) per loop`), []string{"best"}, byTool},
	// go test -cover, whose packages rank below the total of go tool cover
	{
		"of statements", text.LazyRegexp(`\n(?:ok)?[ \t]+(\S+)[ \t].*coverage: (\S+%) of statements`),
		[]string{"coverage"}, labelled,
	},
	{"(statements)", text.LazyRegexp(`\n()total:\s+\(statements\)\s+(\S+%)`), []string{"total"}, byTool},
	// coverage.py
	{"TOTAL  ", text.LazyRegexp(`\n()TOTAL(?: +\d+)+ +(\S+%)`), []string{"total"}, byTool},
}

// readShortReports gives names such as "parse bench". A subject's own name stands for its first number.
func readShortReports(lines []string) []reading {
	var found []reading
	previous := ""
	for i, line := range lines {
		for _, report := range shortReports {
			if !strings.Contains(line, report.hint) {
				continue
			}
			if match := report.pattern().FindStringSubmatch(previous + "\n" + line); match != nil {
				found, lines[i] = append(found, report.readings(match[1], match[2:])...), ""
			}
		}
		previous = line
	}
	return found
}

func (report shortReport) readings(subject string, numbers []string) []reading {
	var found []reading
	for i, number := range numbers {
		r := reading{name: strings.TrimSpace(subject + " " + report.names[i]), format: report.format, role: detail}
		r.quantity = wholeQuantity(number)
		if i == 0 {
			r.role, r.aliases = result, []string{subject}
		}
		if number != "" {
			found = append(found, r)
		}
	}
	return found
}
