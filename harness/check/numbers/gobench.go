package numbers

import (
	"encoding/json"
	"path"
	"strconv"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/autosure/autosure/state/text"
)

const goValue = `[-+]?(?:[\d.]+(?:[eE][-+]?\d+)?|NaN|Inf)`

var (
	// go test prints a benchmark's name, runs it, and then ends the line. What the code prints comes in between.
	goBenchName   = text.LazyRegexp(`(Benchmark\S*) *\t`)
	goBenchValues = text.LazyRegexp(`\d((?:\t *` + goValue + ` \S+)+)$`)
	// goBenchLine is a whole result with any spacing, as other programs write the format.
	goBenchLine = text.LazyRegexp(`^Benchmark\S*\s+\d+(?:\s+` + goValue + `\s+[^\s\d]\S*)+$`)
	goChatter   = text.LazyRegexp(`^(?:(?:goos|goarch|pkg|cpu): |ok  \t\S+\t\S+$)`)
)

// unwrapGoJSON replaces the events of go test -json with the text that they carry.
func unwrapGoJSON(output string) string {
	if !strings.Contains(output, `"Action":"output"`) {
		return output
	}
	var unwrapped strings.Builder
	for line := range strings.Lines(output) {
		var event struct{ Action, Package, Output string }
		if json.Unmarshal([]byte(line), &event) == nil && event.Action != "" && event.Package != "" {
			line = event.Output
		}
		unwrapped.WriteString(line)
	}
	return unwrapped.String()
}

// cutGoResults gives the results in Go's benchmark format, each on one line, and leaves in lines what the code printed.
func cutGoResults(lines []string) string {
	var results strings.Builder
	running, found := "", false
	for i, line := range lines {
		if strings.HasPrefix(line, "pkg: ") {
			results.WriteString(line + "\n")
		}
		if trimmed := strings.TrimSpace(line); goBenchLine().MatchString(trimmed) {
			results.WriteString(trimmed + "\n")
			lines[i], running, found = "", "", true
			continue
		}
		if name := goBenchName().FindStringSubmatchIndex(line); name != nil {
			running, line = line[name[2]:name[3]], line[name[1]:]
			lines[i] = line
		}
		if running == "" {
			continue
		}
		if values := goBenchValues().FindStringSubmatch(line); values != nil {
			results.WriteString(running + " 1 " + values[1] + "\n")
			lines[i], running, found = "", "", true
		}
	}
	for i, line := range lines {
		if found && goChatter().MatchString(line) {
			lines[i] = ""
		}
	}
	return results.String()
}

// goResult is one line of results.
type goResult struct {
	pkg, name string
	procs     string // the "-8" after the name
	values    []benchfmt.Value
}

// readGoBenchmarks gives names such as "BenchmarkTop.ns/op". The package and the number of processors are
// part of a name only where they tell benchmarks apart.
func readGoBenchmarks(lines []string) []reading {
	var results []goResult
	first := map[string]goResult{}
	severalPackages, severalProcs := map[string]bool{}, map[string]bool{}
	for reader := benchfmt.NewReader(strings.NewReader(cutGoResults(lines)), ""); reader.Scan(); {
		record, ok := reader.Result().(*benchfmt.Result)
		if !ok {
			continue
		}
		r := goResult{pkg: record.GetConfig("pkg"), name: "Benchmark" + record.Name.String()}
		r.values = record.Clone().Values
		if _, parts := record.Name.Parts(); len(parts) > 0 && parts[len(parts)-1][0] == '-' {
			r.procs = string(parts[len(parts)-1])
			r.name = strings.TrimSuffix(r.name, r.procs)
		}
		if other, seen := first[r.name]; seen {
			severalPackages[r.name] = severalPackages[r.name] || other.pkg != r.pkg
			severalProcs[r.name] = severalProcs[r.name] || other.procs != r.procs
		} else {
			first[r.name] = r
		}
		results = append(results, r)
	}
	var found []reading
	for _, r := range results {
		subject := r.name
		if severalProcs[r.name] {
			subject += r.procs
		}
		aliases := []string{subject, strings.TrimPrefix(subject, "Benchmark")}
		if severalPackages[r.name] {
			aliases = append(aliases, path.Base(r.pkg)+"."+subject, r.pkg+"."+subject)
			subject = r.pkg + "." + subject
		}
		for _, value := range r.values {
			found = append(found, goReading(subject, aliases, value))
		}
	}
	return found
}

func goReading(subject string, aliases []string, v benchfmt.Value) reading {
	if v.OrigUnit != "" {
		v.Value, v.Unit = v.OrigValue, v.OrigUnit
	}
	r := reading{name: subject + "." + v.Unit, format: byTool}
	r.quantity = withUnit(strconv.FormatFloat(v.Value, 'g', -1, 64), v.Unit)
	if v.Unit == "ns/op" {
		r.aliases = aliases
	}
	return r
}
