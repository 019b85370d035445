package numbers

import (
	"math"
	"strings"

	"github.com/autosure/autosure/state/text"
)

var (
	googleHeading = text.LazyRegexp(`^Benchmark +Time +CPU +Iterations(.*)$`)
	googleRow     = text.LazyRegexp(`^(\S.*?) +(\S+) ([mun]?s|%) +(\S+) (?:[mun]?s|%) +\d+( .*)?$`)
	// googleAggregate is a row that sums up the repetitions of a benchmark.
	googleAggregate = text.LazyRegexp(`^(.*)_(mean|median|stddev|cv)$`)
	// googleCounter has a prefix that is picked anew for each value, as in 1.5k, 3.7Gi/s or 12.5us.
	googleCounter = text.LazyRegexp(`^([-+]?[\d.]+(?:e[-+]?\d+)?)(?:([kKMGTPE])(i?)|([munpfa]))?(B?/s|s|%)?$`)
)

// readGoogleBenchmark gives names such as "BM_Sort/8 time", "BM_Sort/8 cpu" and "BM_Sort/8 items_per_second".
// A benchmark's own name stands for its time.
func readGoogleBenchmark(lines []string) []reading {
	var found []reading
	var counters []string // the columns of --benchmark_counters_tabular
	inTable := false
	repeated := map[string]bool{}
	for i, line := range lines {
		if heading := googleHeading().FindStringSubmatch(line); heading != nil {
			inTable, counters, lines[i] = true, strings.Fields(strings.TrimSuffix(heading[1], "UserCounters...")), ""
		} else if !inTable {
			continue
		}
		row := googleRow().FindStringSubmatch(line)
		if row == nil {
			continue
		}
		lines[i] = ""
		subject, aliases, kind := row[1], []string{row[1]}, result
		if aggregate := googleAggregate().FindStringSubmatch(subject); aggregate == nil {
			repeated[subject] = true
		} else if aggregate[2] == "median" && !repeated[aggregate[1]] {
			subject, aliases = aggregate[1], append(aliases, aggregate[1]) // only the aggregates were printed
		} else {
			kind = detail
		}
		found = append(found,
			reading{name: subject + " time", format: byTool, role: kind, aliases: aliases, quantity: withUnit(row[2], row[3])},
			reading{name: subject + " cpu", format: byTool, role: detail, quantity: withUnit(row[4], row[3])})
		for column, cell := range strings.Fields(row[5]) {
			name, value, isNamed := strings.Cut(cell, "=")
			if column < len(counters) {
				name, value, isNamed = counters[column], cell, true
			}
			if isNamed {
				found = append(found, reading{name: subject + " " + name, format: byTool, role: kind, quantity: counter(value)})
			}
		}
	}
	return found
}

// counter reads a user counter, in its unit without a prefix.
func counter(cell string) quantity {
	match := googleCounter().FindStringSubmatch(cell)
	if match == nil {
		return quantity{text: cell}
	}
	digits, large, binary, small, unit := match[1], strings.ToUpper(match[2]), match[3] != "", match[4], match[5]
	q := quantity{text: cell, digits: digits, scale: 1, unit: unit}
	switch {
	case binary:
		q.scale = math.Pow(1024, float64(1+strings.Index("KMGTPE", large)))
	case large != "":
		q.scale = math.Pow(1000, float64(1+strings.Index("KMGTPE", large)))
	case small != "":
		q.scale = math.Pow(1000, -float64(1+strings.Index("munpfa", small)))
	}
	return q
}
