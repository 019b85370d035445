package check

import (
	"slices"

	"github.com/autosure/autosure/harness/check/numbers"
	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

const (
	// mostOthers bounds the numbers beside the metric that a run and each round record.
	mostOthers = 40
	// mostOutputs is how many whole outputs are held for the guards, which is all that a base is sampled.
	mostOutputs = 8
)

// Numbers is what a candidate's samples showed.
type Numbers struct {
	// Change compares its metric with the kept work's.
	Change *state.Change
	// All holds the mean of each number by name, and Moved those beside the metric that differ from the kept work's.
	All   map[string]float64
	Moved []state.Change

	outputs []numbers.Output
}

// others gathers the numbers that the metric command prints beside the metric.
type others struct {
	probe *probe
	// known begins as the run's record, and gains what is printed for the first time.
	known           []state.Number
	recorded        int
	forms           numbers.Forms
	candidate, kept []reading
	outputs         []numbers.Output
}

// reading is the numbers of one sample, by the ID of their form.
type reading struct {
	seed   int32
	values map[state.Fingerprint]float64
}

func newOthers(p *probe) *others {
	o := &others{probe: p, forms: numbers.Forms{}}
	if known := p.candidate.Run.Metric; known != nil {
		o.known, o.recorded = slices.Clone(known.Others), len(known.Others)
	}
	for _, number := range o.known {
		o.forms[number.ID] = number.MetricForm
	}
	return o
}

func (o *others) onCandidate(s sample) {
	o.candidate = append(o.candidate, o.read(s))
	if len(o.outputs) < mostOutputs {
		o.outputs = append(o.outputs, s.output)
	}
}

func (o *others) onKept(s sample) { o.kept = append(o.kept, o.read(s)) }

func (o *others) read(s sample) reading {
	values := map[state.Fingerprint]float64{}
	for _, number := range s.output.All(o.probe.query.Maximize, o.forms, mostOthers+1) {
		_, isKnown := o.forms[number.ID]
		if number.ID == o.probe.form.ID || !isKnown && len(o.known) == mostOthers {
			continue
		}
		if !isKnown {
			o.known = append(o.known, state.Number{MetricForm: number.MetricForm})
		}
		o.forms[number.ID], values[number.ID] = number.MetricForm, number.Value
	}
	return reading{s.seed, values}
}

// samples gives all of the candidate's values of a number, and those that have a partner in the kept work.
func (o *others) samples(id state.Fingerprint) (all, paired, partners []float64) {
	for _, own := range o.candidate {
		value, printed := own.values[id]
		if !printed {
			continue
		}
		all = append(all, value)
		for _, other := range o.kept {
			if other.seed != own.seed {
				continue
			}
			if partner, ok := other.values[id]; ok {
				paired, partners = append(paired, value), append(partners, partner)
			}
		}
	}
	return all, paired, partners
}

// summarize gives what the samples showed, and the run's record of the other numbers if the candidate is kept.
func (o *others) summarize(metric float64) (found Numbers, ifKept []state.Number) {
	found = Numbers{All: map[string]float64{}, outputs: o.outputs}
	for i, number := range o.known {
		all, paired, partners := o.samples(number.ID)
		if len(all) == 0 {
			continue
		}
		summary := stats.Summary(all)
		found.All[number.Name] = summary.Level
		if i >= o.recorded {
			number.Baseline, number.Noise = summary.Level, summary
		} else {
			if len(paired) > 0 {
				all = paired
			}
			if change, moved := stats.Moved(number, all, partners); moved {
				found.Moved = append(found.Moved, change)
			}
		}
		number.MetricForm, number.Kept = o.forms[number.ID], summary.Level
		ifKept = append(ifKept, number)
	}
	found.All[o.probe.form.Name] = metric
	stats.LargestFirst(found.Moved)
	return found, ifKept
}

// alsoMoved gives a sentence to follow the metric's verdict.
func alsoMoved(moved []state.Change) *fact.Fact {
	if len(moved) == 0 {
		return nil
	}
	return fact.Of("Also moved: {1}.", stats.DescribeChanges(moved))
}
