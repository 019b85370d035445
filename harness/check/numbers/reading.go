package numbers

import (
	"fmt"
	"slices"

	"github.com/autosure/autosure/state"
)

// bareName stands for a number that is printed without a name.
const bareName = "value"

// format is a way of printing a number. The more deliberate come first.
type format int

// These numbers are part of the stored fingerprints.
const (
	byPattern format = 0 // found by --metric-pattern
	declared  format = 1 // METRIC name=value
	byTool    format = 2 // the result of a measuring tool that this package knows
	labelled  format = 3 // name: value, JSON, or a line that is only a number
	inProse   format = 4 // "took 12 ms"
)

// role says what a number is to the benchmark that it belongs to.
type role int

const (
	result role = iota // a result in its own right
	detail             // a variation on a result, such as its maximum: read only when it is asked for
	asTime             // a result that the tool also gives as a rate
	asRate             // a result that the tool also gives as a time
)

// reading is one number of an output.
type reading struct {
	name   string
	format format
	role   role
	// aliases are further names, such as a benchmark's own name for its time.
	aliases []string
	// crowded is the line, if it has other numbers that could be meant by the same words.
	crowded string
	quantity
}

// id is the same for the readings of one number in one format.
func (r reading) id() state.Fingerprint {
	return state.FingerprintOf(fmt.Sprintf("%d %s", r.format, r.name))
}

// isResult reports whether the number is a result for a run in the given direction.
func (r reading) isResult(maximize bool) bool {
	return r.role == result || r.role == asRate && maximize || r.role == asTime && !maximize
}

func filter(all []reading, keep func(reading) bool) []reading {
	var kept []reading
	for _, r := range all {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

// foremost keeps the readings of the most deliberate format.
func foremost(all []reading) []reading {
	best := inProse
	for _, r := range all {
		best = min(best, r.format)
	}
	return filter(all, func(r reading) bool { return r.format == best })
}

func names(all []reading) []string {
	found := make([]string, len(all))
	for i, r := range all {
		found[i] = r.name
	}
	slices.Sort(found)
	return slices.Compact(found)
}
