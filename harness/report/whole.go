package report

import (
	"slices"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// Whole is a summary with every round and the whole attention list, for a reader who cannot ask the journal.
type Whole struct {
	Summary
	Options config.Options
	Record  state.Run
	// Entries are the rounds in order.
	Entries []Entry
	Items   []state.Item
}

// Entry is a round of any verdict.
type Entry struct {
	Change
	// Fate is the heading under which it is counted.
	Verdict, Fate state.Verdict
	Amendment     state.Amendment
	// Item names its task.
	Item string
	// Words is its detail, uncut.
	Words *fact.Fact
	// Failing names the first of the tests that failed, and Findings is what the reviewer objected to.
	Failing  []string
	Findings *fact.Fact
}

// WholeOf gives a run as it stands now.
func WholeOf(project *state.Project, view state.View, run state.Run) (Whole, error) {
	summary, err := Of(project, view, run)
	if err != nil {
		return Whole{}, err
	}
	options, err := view.Options(run.ID)
	if err != nil {
		return Whole{}, err
	}
	whole := Whole{Summary: summary, Options: options.Options, Record: run}
	whole.Attention.Shown, err = view.Attention(run)
	if err != nil {
		return Whole{}, err
	}
	whole.Items, err = view.Items(run)
	if err != nil {
		return Whole{}, err
	}
	whole.Items = slices.DeleteFunc(whole.Items, func(item state.Item) bool { return item.Status == state.ItemRemoved })
	err = view.EachRound(run, 1, func(round state.Round) {
		whole.Entries = append(whole.Entries, entryOf(run, round))
	})
	return whole, err
}

func entryOf(run state.Run, round state.Round) Entry {
	why := round.Words()
	if why == nil && round.Needs != "" {
		why = fact.Of("The agent needs you: {1}", round.Needs)
	}
	entry := Entry{
		Change: ChangeOf(round), Verdict: state.Verdict(text.Line(string(round.Verdict), 40)),
		Amendment: round.Amendment, Item: line(round.Item), Words: why,
		Failing: each(round.Failing, line), Fate: fateOf(run, round),
	}
	if round.Review.Objects() {
		entry.Findings = round.Review.Words()
	}
	return entry
}
