package numbers

import (
	"strings"

	"github.com/autosure/autosure/state/text"
)

var (
	jmhHeading = text.LazyRegexp(`^Benchmark +(?:\(\S+\) +)*Mode +Cnt +Score +Error +Units$`)
	// jmhRow has no count or error after a single iteration. A score too small to print is "≈ 10⁻⁴".
	// In a locale other than UTF-8, the signs are question marks.
	jmhRow = text.LazyRegexp(`^(\S+)(.*?) +(thrpt|avgt|sample|ss) +(?:\d+ +)?` +
		`(?:[≈?] )?(\S+)(?: [±?\x{FFFD}] +\S+)? +(\S+)$`)
	// jmhScore makes a score a plain number. JMH follows the locale and never groups digits, so 21,408 is a fraction.
	jmhScore = strings.NewReplacer(",", ".", "10⁻", "1e-",
		"⁰", "0", "¹", "1", "²", "2", "³", "3", "⁴", "4", "⁵", "5", "⁶", "6", "⁷", "7", "⁸", "8", "⁹", "9")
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
			inTable = row != nil
			if inTable {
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
	benchmark = strings.Replace(benchmark, ":·", ":", 1) // before version 1.37
	subject := benchmark
	for _, value := range parameters {
		if value != "N/A" {
			subject += "/" + value
		}
	}
	_, method, _ := strings.Cut(benchmark, ".")
	aliases := []string{subject, benchmark, method}
	r := reading{name: subject + " " + mode, format: byTool, role: asTime, aliases: aliases}
	if mode == "thrpt" {
		r.role = asRate
	}
	r.quantity = withUnit(jmhScore.Replace(score), unit)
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
