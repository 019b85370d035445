package numbers

import (
	"slices"
	"strings"

	"golang.org/x/text/width"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// missingError says that a stream lacks the number, which another stream may have.
type missingError struct{ error }

func (e missingError) Unwrap() error { return e.error }

var errNoNumber = missingError{
	fact.Error("the metric command printed no number; make it print a line such as `METRIC ms=12.5`"),
}

// findAgain gives the readings of the number that an earlier reading fixed.
func findAgain(all []reading, form state.MetricForm) ([]reading, error) {
	if len(all) == 0 {
		return nil, errNoNumber
	}
	found := filter(all, func(r reading) bool { return r.id() == form.ID })
	if len(found) == 0 {
		return nil, missingError{fact.Error("the metric command printed no number named {1} in the form that it has "+
			"on the base; it printed {2}", fact.Quoted(text.Line(form.Name, 80)), names(foremost(all)))}
	}
	return found, nil
}

// choose gives the readings of the one number that the query can mean.
func choose(all []reading, q Query) ([]reading, error) {
	if len(all) == 0 {
		return nil, errNoNumber
	}
	results := filter(all, func(r reading) bool { return r.isResult(q.Maximize) })
	found := foremost(results)
	if q.Name != "" {
		found = foremost(matching(all, q))
	}
	if len(found) == 0 {
		return nil, missingError{unknownName(q.Name, foremost(results))}
	}
	// Beside "items: 1000", "took 12 ms" may well be the metric.
	rivals := found
	if q.Name == "" && found[0].format == labelled && found[0].name != bareName {
		rivals = slices.Concat(found, filter(results, isMeasurementInProse))
	}
	if several := names(rivals); len(several) > 1 {
		if last := found[len(found)-1]; !slices.ContainsFunc(found, isClear) {
			return nil, crowdedError(last)
		}
		return nil, choiceError{fact.Error("the metric command printed several numbers: {1}", several)}
	}
	return found, nil
}

func unknownName(name string, printed []reading) error {
	clear := filter(printed, isClear)
	if len(clear) == 0 && len(printed) > 0 {
		return crowdedError(printed[len(printed)-1])
	}
	return choiceError{fact.Error("the metric command printed no number named {1}; it printed {2}",
		fact.Quoted(name), names(clear))}
}

func isClear(r reading) bool { return r.crowded == "" }

func isMeasurementInProse(r reading) bool {
	kind, _ := measureOf(r.unit)
	return r.format == inProse && (kind != r.unit || r.unit == "%")
}

// matching picks the readings with the wanted name, or failing that with a name that ends in it:
// "mean" finds "results.0.mean". Prose comes last.
func matching(all []reading, q Query) []reading {
	wanted := strings.TrimSpace(width.Fold.String(q.Name))
	key := nameKey(wanted)
	exact := func(r reading) bool { return r.name == wanted }
	alike := func(r reading) bool { return nameKey(r.name) == key }
	ending := func(r reading) bool { return endsWith(r.name, wanted) }
	alias := func(r reading) bool {
		if (r.role == asTime || r.role == asRate) && !r.isResult(q.Maximize) {
			return false
		}
		return slices.ContainsFunc(r.aliases, func(alias string) bool { return nameKey(alias) == key })
	}
	prose := filter(all, func(r reading) bool { return r.format == inProse })
	others := filter(all, func(r reading) bool { return r.format != inProse })
	for _, try := range []struct {
		among   []reading
		matches func(reading) bool
	}{{others, exact}, {others, alike}, {others, alias}, {others, ending}, {prose, alike}, {prose, ending}} {
		if found := filter(try.among, try.matches); len(found) > 0 {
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

// nameKey is the same for names that differ only in letter case and in what joins their words.
func nameKey(name string) string {
	joins := func(r rune) bool { return strings.ContainsRune(" _-.", r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), joins), " ")
}
