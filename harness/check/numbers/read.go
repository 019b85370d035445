// Package numbers reads the numbers that a metric command prints.
package numbers

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/width"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// OutputLimit is how much of the end of a metric command's output is read.
const OutputLimit = 1 << 20

// ErrChoice marks an output that holds numbers, but does not say which one is meant. Running again will not help:
// a person has to give a name or a pattern.
var ErrChoice = fact.Error("it is not clear which number is the metric")

type choiceError struct{ error }

func (choiceError) Is(target error) bool { return target == ErrChoice }

// Query says which number the user asked for.
type Query struct {
	// Name may be empty if there is only one number.
	Name string
	// Pattern replaces all knowledge of formats: its first group is the number, and Name only labels it.
	Pattern *regexp.Regexp
	// Maximize chooses a benchmark's rate over its time, where a tool prints both.
	Maximize bool
}

// Output is what one run of the metric command printed.
type Output struct {
	stdout, both *stream
}

// stream is an output's text, which is scanned at most once.
type stream struct {
	text     string
	readings func() []reading
}

func newStream(output string) *stream {
	if len(output) > OutputLimit {
		_, output, _ = strings.Cut(text.Tail(output, OutputLimit), "\n")
	}
	s := &stream{text: text.Plain(text.Decode([]byte(output)))}
	s.readings = sync.OnceValue(func() []reading { return scan(width.Fold.String(s.text)) })
	return s
}

// Parse takes a command's standard output, and the same together with its standard error.
func Parse(stdout, both string) Output {
	o := Output{stdout: newStream(stdout)}
	o.both = o.stdout
	if both != stdout {
		o.both = newStream(both)
	}
	return o
}

// Read finds one number. It returns the form completed by this reading: pass that to later calls, which then read
// the same number of the same format, and give it in the same unit.
func (o Output) Read(q Query, form state.MetricForm) (float64, state.MetricForm, error) {
	value, next, err := o.stdout.read(q, form)
	// Some programs, such as time, report only on standard error. A METRIC line counts on either stream.
	named := q.Name != "" || q.Pattern != nil || form.Name != ""
	_, isMissing := errors.AsType[missingError](err)
	lacking := isMissing && (named || !strings.ContainsAny(o.stdout.text, "0123456789"))
	if lacking {
		return o.both.read(q, form)
	}
	if declares(o.both.text) && !declares(o.stdout.text) || err != nil && named && form.ID == "" {
		if value, next, err := o.both.read(q, form); err == nil {
			return value, next, nil
		}
	}
	return value, next, err
}

// declares reports whether output holds a METRIC line.
func declares(output string) bool { return strings.Contains("\n"+output, "\nMETRIC ") }

// InUnit reads a value that a person typed, such as "2s" or "600", in the unit of a form.
func InUnit(typed string, form state.MetricForm) (float64, error) {
	q := wholeQuantity(typed)
	if q.digits == "" {
		return 0, fact.Error("{1} is not a number", fact.Quoted(typed))
	}
	form.Comma = ""
	if q.unit == "" {
		form = state.MetricForm{}
	}
	value, err := q.in(&form)
	if err != nil && q.unit != "" {
		return 0, fact.Error("{1} does not fit the printed number, which {2}", fact.Quoted(typed), describeUnit(form))
	}
	return value, err
}

func (s *stream) read(q Query, form state.MetricForm) (float64, state.MetricForm, error) {
	var found []reading
	var err error
	switch {
	case q.Pattern != nil:
		found, err = matchPattern(s.text, q)
	case form.ID != "":
		found, err = findAgain(s.readings(), form)
	default:
		q.Name = cmp.Or(form.Name, q.Name)
		found, err = choose(s.readings(), q)
	}
	if err != nil {
		return 0, form, err
	}
	return settle(found, form)
}

// settle gives one value for all readings of one number: the median of a benchmark that a tool repeated,
// and otherwise the last, as a training log ends on its final loss.
func settle(found []reading, form state.MetricForm) (float64, state.MetricForm, error) {
	last := found[len(found)-1]
	if last.crowded != "" {
		return 0, form, crowdedError(last)
	}
	differs := func(r reading) bool { return r.text != last.text }
	unlabelled := last.name == bareName || last.format == inProse
	if unlabelled && slices.ContainsFunc(found, differs) {
		return 0, form, choiceError{fact.Error("the metric could be any of several numbers without a name; " +
			"print a line such as `METRIC ms=12.5`")}
	}
	if last.format != byTool {
		found = found[len(found)-1:]
	}
	next := form
	next.Name, next.ID = cmp.Or(form.Name, last.name), last.id()
	values := make([]float64, len(found))
	for i, r := range found {
		value, err := r.in(&next)
		if err == nil && !(math.Abs(value) <= stats.LargestValue) {
			err = fact.Error("{1} is not a finite number of at most 1e100", fact.Quoted(text.Line(r.text, 40)))
		}
		if err != nil {
			return 0, form, fact.Error("the metric {1}: {2}", text.Line(next.Name, 80), err)
		}
		values[i] = value
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2, next, nil
}

func crowdedError(r reading) error {
	return choiceError{fact.Error("the line {1} holds several numbers, and its form does not say which is which; "+
		"print the metric on a line of its own, such as `METRIC ms=12.5`", fact.Quoted(text.Line(r.crowded, 120)))}
}
