package check

import (
	"cmp"
	"slices"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// Result is what a check found. The zero value has no objection, and nothing to add.
type Result struct {
	// Reason rejects the candidate.
	Reason state.Reason
	// Detail is a sentence for the person and the agent. Output is what the agent has to fix next.
	Detail *fact.Fact
	Output string
	// Advice tells the person how to allow what was rejected.
	Advice *fact.Fact
	// Failing names the tests that failed, if the runner does.
	Failing []string
	// Ahead says that verify fails for no other reason than that later tasks of a plan are still to be done.
	Ahead bool
	// Notices tell the person what a rehearsal means for the run.
	Notices []string

	// Evidence and Attention count if the candidate is kept, and Flaky in any case.
	Evidence  state.Evidence
	Attention []state.Attention
	Flaky     []state.Flake
	// Counts says how many tests the commands ran on the candidate.
	Counts []state.TestCount
	// Reached says which of the run's ends holds on the candidate.
	Reached state.Reason
	// NewReference makes the candidate's check files the reference.
	NewReference bool
	// Loosened says that it passes only with loosened tests, so that it is kept only if the reviewer agrees.
	Loosened bool
	Review   *state.Review

	// Value is the candidate's metric, and Metric what the run knows after measuring it. Lost says that it was
	// no better.
	Value  *float64
	Metric *state.Metric
	Lost   bool
	// Numbers is all that the metric command printed for it.
	Numbers Numbers
	// Gain is measured at the closing check.
	Gain *state.Gain
}

// Passed reports whether nothing objects.
func (r Result) Passed() bool { return r.Reason == "" }

// plus adds a later check's result. The first rejection stands, and has the words to itself.
func (r Result) plus(later Result) Result {
	switch {
	case !r.Passed():
	case !later.Passed():
		r.Reason, r.Detail, r.Advice = later.Reason, later.Detail, later.Advice
		r.Output, r.Failing, r.Ahead = later.Output, later.Failing, later.Ahead
	default:
		r.Detail = fact.Join(r.Detail, later.Detail)
		r.Output = cmp.Or(later.Output, r.Output)
	}
	r.Notices = slices.Concat(r.Notices, later.Notices)
	r.Attention = slices.Concat(r.Attention, later.Attention)
	r.Flaky = slices.Concat(r.Flaky, later.Flaky)
	r.Counts = slices.Concat(r.Counts, later.Counts)
	r.Evidence = cmp.Or(later.Evidence, r.Evidence)
	r.Reached = cmp.Or(later.Reached, r.Reached)
	r.NewReference = r.NewReference || later.NewReference
	r.Loosened = r.Loosened || later.Loosened
	r.Review = cmp.Or(later.Review, r.Review)
	r.Value = cmp.Or(later.Value, r.Value)
	r.Metric = cmp.Or(later.Metric, r.Metric)
	if later.Value != nil || later.Numbers.outputs != nil {
		r.Numbers = later.Numbers
	}
	r.Lost = r.Lost || later.Lost
	r.Gain = cmp.Or(later.Gain, r.Gain)
	return r
}
