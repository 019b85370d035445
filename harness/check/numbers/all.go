package numbers

import (
	"cmp"
	"slices"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// Number is one number of an output.
type Number struct {
	state.MetricForm
	Value float64
}

// Forms holds the forms that earlier readings fixed, by their ID.
type Forms map[state.Fingerprint]state.MetricForm

// All gives the first few results that can be read, the most deliberately printed first, each in the unit of its
// form if it has one. They are for the record, so they come from the redacted output: a number can be a secret.
func (o Output) All(maximize bool, forms Forms, most int) []Number {
	source := o.both
	if clean := redact.Text(source.text); clean != source.text {
		source = newStream(clean)
	}
	// Beside a tool's results or METRIC lines, prose is chatter.
	deliberate := slices.ContainsFunc(source.readings(), func(r reading) bool { return r.format < labelled })
	results := filter(source.readings(), func(r reading) bool {
		isChatter := deliberate && r.format == inProse
		return r.isResult(maximize) && r.name != bareName && !isChatter
	})
	slices.SortStableFunc(results, func(a, b reading) int { return cmp.Compare(a.format, b.format) })

	var order []string
	byName := map[string][]reading{}
	for _, r := range results {
		if byName[r.name] == nil {
			order = append(order, r.name)
		}
		byName[r.name] = append(byName[r.name], r)
	}
	var all []Number
	for _, name := range order {
		if len(all) == most {
			break
		}
		found := foremost(byName[name])
		if value, form, err := settle(found, forms[found[0].id()]); err == nil {
			form.Name, form.Unit = text.Line(form.Name, 120), text.Line(form.Unit, 20)
			all = append(all, Number{form, value})
		}
	}
	return all
}
