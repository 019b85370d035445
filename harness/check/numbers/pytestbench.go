package numbers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/text"
)

var (
	// pytestHeading gives the unit of all times, which pytest-benchmark picks anew for each table.
	pytestHeading = text.LazyRegexp(`^Name \(time in (\pL+)\) +(\S.*)$`)
	pytestColumn  = text.LazyRegexp(`(\pL+)(?: \((\pL*ops/s)\))?`)
	// pytestRatio follows a value when a table has several rows.
	pytestRatio  = text.LazyRegexp(` \((?:>?[\d.]+|inf)\)`)
	pytestLegend = text.LazyRegexp(`^  (?:Outliers: 1 Standard|OPS: Operations)|^-+ benchmark.*: \d+ tests -+$`)
)

// readPytestBenchmark gives names such as "test_sort mean". A test's own name stands for its mean, or its rate.
func readPytestBenchmark(lines []string) []reading {
	var found []reading
	var unit string
	var columns [][]string // the name of each, and the unit of the rate
	rules := 0             // the rows lie between the first and the second rule after the heading
	for i, line := range lines {
		heading := pytestHeading().FindStringSubmatch(line)
		switch {
		case heading != nil:
			unit, columns, rules = heading[1], pytestColumn().FindAllStringSubmatch(heading[2], -1), 0
		case pytestLegend().MatchString(line):
		case columns == nil:
			continue
		case strings.Trim(line, "- ") == "":
			rules++
			if rules == 2 {
				columns = nil
			}
		default:
			found = append(found, pytestRow(line, unit, columns)...)
		}
		lines[i] = ""
	}
	return found
}

func pytestRow(line, timeUnit string, columns [][]string) []reading {
	subject, cells, ok := cutCells(pytestRatio().ReplaceAllString(line, ""), len(columns))
	if !ok {
		return nil
	}
	has := func(name string) bool {
		return slices.ContainsFunc(columns, func(c []string) bool { return c[1] == name })
	}
	// --benchmark-columns may leave out the mean, and the first column then takes its place.
	main := columns[0][1]
	if has("Mean") {
		main = "Mean"
	}
	var found []reading
	for i, column := range columns {
		r := reading{name: subject + " " + strings.ToLower(column[1]), format: byTool, role: detail}
		switch column[1] {
		case "OPS":
			r.quantity, r.role = withUnit(cells[i], cmp.Or(column[2], "ops/s")), asRate
		case "Outliers":
			continue
		case "Rounds", "Iterations":
			r.quantity = withUnit(cells[i], "")
		default:
			r.quantity = withUnit(cells[i], timeUnit)
		}
		if column[1] == main && main != "OPS" && has("OPS") {
			r.role = asTime
		} else if column[1] == main {
			r.role = result
		}
		if r.role != detail {
			r.aliases = []string{subject}
		}
		found = append(found, r)
	}
	return found
}

// cutCells splits a table's row into its last cells and the subject before them, which may hold spaces.
func cutCells(row string, count int) (subject string, cells []string, ok bool) {
	fields := strings.Fields(row)
	if len(fields) <= count {
		return "", nil, false
	}
	return strings.Join(fields[:len(fields)-count], " "), fields[len(fields)-count:], true
}
