package numbers

import (
	"strings"

	"github.com/autosure/autosure/state/text"
)

var (
	jmhHeading = text.LazyRegexp(`^Benchmark +(?:\(\S+\) +)*Mode +Cnt +Score +Error +Units$`)
	// jmhRow has no count or error after a single iteration. A score too small to print is "≈ 10⁻⁴".
	jmhRow = text.LazyRegexp(`^(\S+)(.*?) +(thrpt|avgt|sample|ss) +(?:\d+ +)?(?:≈ )?(\S+)(?: ± +\S+)? +(\S+)$`)
)

// readJMH reads the table that ends a run, and gives names such as "Cart.total/1000 avgt". A benchmark's own name
// stands for its score, and a profiler's result is named like "Cart.total:gc.count avgt".
func readJMH(lines []string) []reading {
	var found []reading
	start, inTable := -1, false
	modes := map[string]int{}
	for i, line := range lines {
		if start < 0 && strings.HasPrefix(line, "# JMH version: ") {
			start = i
		}
		if jmhHeading().MatchString(line) {
			if start >= 0 {
				clearUndeclared(lines[start:i]) // every iteration's score, and the machine's settings
			}
			start, inTable, lines[i] = -1, true, ""
		} else if inTable {
			row := jmhRow().FindStringSubmatch(line)
			if inTable = row != nil; inTable {
				r := jmhReading(row[1], strings.Fields(row[2]), row[3], row[4], row[5])
				found, lines[i] = append(found, r), ""
				modes[r.aliases[0]]++
			}
		}
	}
	for i, r := range found {
		if modes[r.aliases[0]] == 1 {
			found[i].role = result
		}
	}
	return found
}

func jmhReading(benchmark string, parameters []string, mode, score, unit string) reading {
	subject := benchmark
	for _, value := range parameters {
		if value != "N/A" {
			subject += "/" + value
		}
	}
	_, method, _ := strings.Cut(benchmark, ".")
	r := reading{name: subject + " " + mode, format: byTool, role: asTime, aliases: []string{subject, benchmark, method}}
	if mode == "thrpt" {
		r.role = asRate
	}
	// JMH follows the locale and never groups digits, so 21,408 is a fraction.
	r.quantity = withUnit(strings.Replace(score, ",", ".", 1), unit)
	return r
}

// clearUndeclared empties all but the METRIC lines.
func clearUndeclared(lines []string) {
	for i, line := range lines {
		if !strings.HasPrefix(line, "METRIC ") {
			lines[i] = ""
		}
	}
}
