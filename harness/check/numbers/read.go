// Package numbers reads the numbers that a metric command prints.
package numbers

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

// OutputLimit is how much of the end of a metric command's output is read.
const OutputLimit = 1 << 20

// bareName stands for a number that is printed without a name.
const bareName = "value"

// rank orders the ways of printing a number, from the most deliberate.
type rank int

const (
	declared  rank = iota // METRIC name=value
	benchmark             // a Go benchmark line, or the result of another measuring tool
	labelled              // name: value, JSON, or a line that is only a number
	inProse               // "took 12 ms"
)

type reading struct {
	name string
	rank rank
	quantity
}

// ReadMetric finds the number that form names, or the only one if it names none. It returns the
// form completed by this reading: pass that to later calls, which then give values in the same unit.
func ReadMetric(output string, form state.MetricForm) (float64, state.MetricForm, error) {
	if len(output) > OutputLimit {
		_, output, _ = strings.Cut(text.Tail(output, OutputLimit), "\n")
	}
	all := scan(width.Fold.String(text.Plain(text.Decode([]byte(output)))))
	if len(all) == 0 {
		return 0, form, errors.New("the metric command printed no number; make it print a line such as `METRIC ms=12.5`")
	}
	found := foremost(matching(all, form.Name))
	if len(found) == 0 {
		return 0, form, fmt.Errorf("the metric command printed no number named %q; it printed %s (choose with --metric-name)",
			form.Name, text.List(names(foremost(all))))
	}
	several := names(found)
	if form.Name == "" && found[0].rank == labelled && found[0].name != bareName {
		several = names(slices.Concat(found, measurements(all)))
	}
	if len(several) > 1 {
		return 0, form, fmt.Errorf("the metric command printed several numbers: %s; choose one with --metric-name", text.List(several))
	}
	next := form
	if next.Name == "" {
		next.Name = found[0].name
	}
	value, err := settle(found, &next)
	if err != nil {
		return 0, form, fmt.Errorf("the metric %s: %w", text.Line(next.Name, 80), err)
	}
	return value, next, nil
}

// Declares reports whether output holds a METRIC line.
func Declares(output string) bool { return strings.Contains("\n"+output, "\nMETRIC ") }

// settle gives one value for all readings of one name: the median of a repeated Go benchmark,
// and otherwise the last, as a training log ends on its final loss.
func settle(found []reading, form *state.MetricForm) (float64, error) {
	last := found[len(found)-1]
	if last.name == bareName || last.rank == inProse {
		if slices.ContainsFunc(found, func(r reading) bool { return r.text != last.text }) {
			return 0, errors.New("it could be any of several numbers without a name; print a line such as `METRIC ms=12.5`")
		}
	}
	if last.rank != benchmark {
		found = found[len(found)-1:]
	}
	values := make([]float64, len(found))
	for i, r := range found {
		value, err := r.in(form)
		if err != nil {
			return 0, err
		}
		if !(math.Abs(value) <= stats.LargestValue) {
			return 0, fmt.Errorf("%q is not a finite number of at most 1e100", text.Line(r.text, 40))
		}
		values[i] = value
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2, nil
}

// matching picks the readings with the wanted name, or failing that with a name that ends in it:
// "mean" finds "results.0.mean". A benchmark's own name stands for its time.
func matching(all []reading, wanted string) []reading {
	if wanted == "" {
		return all
	}
	wanted = strings.TrimSpace(width.Fold.String(wanted))
	key := nameKey(wanted)
	for _, matches := range []func(reading) bool{
		func(r reading) bool { return r.name == wanted && r.rank != inProse },
		func(r reading) bool { return nameKey(r.name) == key && r.rank != inProse },
		func(r reading) bool {
			return r.rank == benchmark && slices.Contains([]string{key + " ns/op", "benchmark" + key + " ns/op", key + " bench", key + " time"}, nameKey(r.name))
		},
		func(r reading) bool { return r.rank != inProse && endsWith(r.name, wanted) },
		func(r reading) bool { return nameKey(r.name) == key },
		func(r reading) bool { return endsWith(r.name, wanted) },
	} {
		if found := slices.DeleteFunc(slices.Clone(all), func(r reading) bool { return !matches(r) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// endsWith does not split at underscores: "loss" must not quietly become "train_loss".
func endsWith(name, wanted string) bool {
	rest, ok := strings.CutSuffix(strings.ToLower(name), strings.ToLower(wanted))
	return ok && (strings.HasSuffix(rest, ".") || strings.HasSuffix(rest, " "))
}

func nameKey(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(" _-.", r) }), " ")
}

// foremost keeps the readings of the most deliberate kind.
func foremost(all []reading) []reading {
	best := inProse
	for _, r := range all {
		best = min(best, r.rank)
	}
	return slices.DeleteFunc(slices.Clone(all), func(r reading) bool { return r.rank != best })
}

// measurements picks the numbers in prose that have a unit. Beside "items: 1000", "took 12 ms" may well be the metric.
func measurements(all []reading) []reading {
	return slices.DeleteFunc(slices.Clone(all), func(r reading) bool {
		kind, _ := measureOf(r.unit)
		return r.rank != inProse || kind == r.unit && r.unit != "%"
	})
}

func names(all []reading) []string {
	found := make([]string, len(all))
	for i, r := range all {
		found[i] = r.name
	}
	slices.Sort(found)
	return slices.Compact(found)
}
