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
	seen := map[string]bool{}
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
		seen[row[1]] = true
		found = append(found, googleReadings(row, counters, seen)...)
	}
	return found
}

// googleReadings reads a match of googleRow. seen holds the names of the rows so far.
func googleReadings(row, counters []string, seen map[string]bool) []reading {
	subject, aliases, kind := row[1], []string{row[1]}, result
	if aggregate := googleAggregate().FindStringSubmatch(subject); aggregate != nil {
		onlyAggregates := !seen[aggregate[1]]
		if aggregate[2] == "median" && onlyAggregates {
			subject, aliases = aggregate[1], append(aliases, aggregate[1])
		} else {
			kind = detail
		}
	}
	named := func(name string, kind role, q quantity) reading {
		return reading{name: subject + " " + name, format: byTool, role: kind, quantity: q}
	}
	found := []reading{named("time", kind, withUnit(row[2], row[3])), named("cpu", detail, withUnit(row[4], row[3]))}
	found[0].aliases = aliases
	for column, cell := range strings.Fields(row[5]) {
		if column < len(counters) {
			found = append(found, named(counters[column], kind, counter(cell)))
		} else if name, value, ok := strings.Cut(cell, "="); ok {
			found = append(found, named(name, kind, counter(value)))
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
