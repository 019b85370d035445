package numbers

import (
	"regexp"
	"strings"

	"github.com/autosure/autosure/state/text"
)

// report is one tool's way of printing a result whose subject stands apart from its number. Read as
// plain text, all subjects would share one name, and the last would pass for the only one.
type report struct {
	hint    string // saves trying the pattern
	pattern func() *regexp.Regexp
	// name follows the subject, which is the pattern's first group. The second is the number.
	name string
	rank rank
}

var reports = []report{
	{" bench: ", text.LazyRegexp(`(?m)^test (\S+) +\.\.\. bench: +(\S+ ns/iter)`), "bench", benchmark},
	{"time:  ", text.LazyRegexp(`(?m)^(\S.*?)\s+time: +\[\S+ \S+ (\S+ \S+) `), "time", benchmark},
	{"Time (mean", text.LazyRegexp(`(?m)^Benchmark #?\d+: (.*)\s+Time \(mean ± σ\): +(\S+ \S+)`), "mean", benchmark},
	{"per loop", text.LazyRegexp(`(?m)^()\d+ loops?, best of \d+: (\S+ \S+) per loop`), "best", benchmark},
	{"of statements", text.LazyRegexp(`(?m)^(?:ok)?[ \t]+(\S+)[ \t].*coverage: (\S+%) of statements`), "coverage", labelled},
	{"(statements)", text.LazyRegexp(`(?m)^()total:\s+\(statements\)\s+(\S+%)`), "total", benchmark},
	{"TOTAL  ", text.LazyRegexp(`(?m)^()TOTAL(?: +\d+)+ +(\S+%)`), "total", benchmark},
}

// cutReports reads the results of known tools, and gives the output without them.
func cutReports(output string) (found []reading, rest string) {
	for _, r := range reports {
		if !strings.Contains(output, r.hint) {
			continue
		}
		for _, match := range r.pattern().FindAllStringSubmatch(output, -1) {
			if q, _, ok := cutQuantity(match[2]); ok {
				found = append(found, reading{strings.TrimSpace(match[1] + " " + r.name), r.rank, q})
			}
		}
		output = r.pattern().ReplaceAllString(output, "")
	}
	return found, output
}
