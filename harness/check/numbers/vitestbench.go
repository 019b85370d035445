package numbers

import (
	"strconv"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

var (
	// vitestGroup is the line above a table: a file and its describe blocks, or since version 5 an indented test.
	vitestGroup   = text.LazyRegexp(`^(?: [✓❯×] .*? > |   +[✓❯×] )(.*?)(?: \d+ms)?$`)
	vitestHeading = text.LazyRegexp(`^ +name +(hz +min +max +mean(?: +p\d+)*) +rme +samples$`)
	// vitestRow ends in the margin and the number of samples. Some versions add a mark before it and a rank after it.
	vitestRow = text.LazyRegexp(`^ +(?:[·✓] )?(.*) +±\S+% +\d+(?: .*)?$`)
)

// readVitestBench gives names such as "sort > small hz". A benchmark's own name stands for its rate, or for the time
// that follows from it: the printed times are rounded to 0.1 µs, which can be all their digits.
func readVitestBench(lines []string) []reading {
	var found []reading
	var group string
	var columns []string
	for i, line := range lines {
		if heading := vitestHeading().FindStringSubmatch(line); heading != nil {
			group, columns, lines[i] = "", strings.Fields(heading[1]), ""
			if match := vitestGroup().FindStringSubmatch(lines[max(0, i-1)]); match != nil {
				group = match[1] + " > "
			}
		} else if columns == nil {
			continue
		}
		if row := vitestRow().FindStringSubmatch(line); row != nil {
			found, lines[i] = append(found, vitestBenchmark(group, row[1], columns)...), ""
		}
	}
	return found
}

//fact:verbatim the names of a tool's numbers
func vitestBenchmark(group, row string, columns []string) []reading {
	name, cells, ok := cutCells(row, len(columns))
	if !ok {
		return nil
	}
	subject := group + name
	aliases := []string{subject, name}
	rate := withUnit(cells[0], "ops/s")
	hertz, _ := rate.in(&state.MetricForm{})
	period := withUnit(strconv.FormatFloat(1000/hertz, 'g', 6, 64), "ms")
	found := []reading{
		{name: subject + " hz", format: byTool, role: asRate, aliases: aliases, quantity: rate},
		{name: subject + " time", format: byTool, role: asTime, aliases: aliases, quantity: period},
	}
	for i := 1; i < len(columns); i++ {
		q := withUnit(cells[i], "ms")
		found = append(found, reading{name: subject + " " + columns[i], format: byTool, role: detail, quantity: q})
	}
	return found
}
