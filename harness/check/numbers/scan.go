package numbers

import (
	"strings"
)

// tools read the output of known tools. Each empties the lines that it has understood.
var tools = []func(lines []string) []reading{
	readGoBenchmarks, readPytestBenchmark, readVitestBench, readJMH, readGoogleBenchmark,
	readIstanbul, readShortReports,
}

// scan finds every number in the output. Those of one name are in order.
func scan(output string) []reading {
	var all []reading
	lines := strings.Split(unwrapGoJSON(output), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	for _, read := range tools {
		all = append(all, read(lines)...)
	}
	all = append(all, scanText(strings.Join(lines, "\n"))...)

	// A label without a number matters only where the same label also has one: then its last value is unreadable.
	hasValue := map[string]bool{}
	for _, r := range all {
		hasValue[r.name] = hasValue[r.name] || r.format != labelled || r.digits != "" || r.notANumber
	}
	return filter(all, func(r reading) bool { return hasValue[r.name] })
}

// scanText reads JSON documents and lines of text.
func scanText(output string) []reading {
	var all []reading
	// Text that only looks like JSON is read twice, so long tries are limited to keep the time linear.
	for tries := 20; output != ""; {
		line, rest, _ := strings.Cut(output, "\n")
		line = strings.TrimSpace(line)
		if tries > 0 && (strings.HasPrefix(line, "{") || strings.HasPrefix(line, "[")) {
			source := strings.NewReader(output)
			if found, after, ok := scanJSON(source, output); ok {
				all, output = append(all, found...), after
				continue
			}
			if len(output)-source.Len() > 2*len(line)+4096 {
				tries--
			}
		}
		all, output = append(all, scanLine(line)...), rest
	}
	return all
}
