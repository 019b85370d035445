package report

import (
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// Whole is a summary with every round and the whole attention list, for a reader who cannot ask the journal.
type Whole struct {
	Summary
	Options config.Options
	// Entries are the rounds in order.
	Entries []Entry
}

// Entry is a round of any verdict.
type Entry struct {
	Change
	// Fate is the heading under which it is counted.
	Verdict, Fate state.Verdict
	Amendment     state.Amendment
	// Item names its task.
	Item string
	// Why is its detail, uncut and in the report's language.
	Why string
	// Failing names the first of the tests that failed, and Findings is what the reviewer objected to.
	Failing  []string
	Findings string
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
	whole := Whole{Summary: summary, Options: options.Options}
	whole.Attention.Shown, err = view.Attention(run)
	if err != nil {
		return Whole{}, err
	}
	err = view.EachRound(run, 1, func(round state.Round) {
		whole.Entries = append(whole.Entries, summary.entryOf(run, round))
	})
	return whole, err
}

func (s Summary) entryOf(run state.Run, round state.Round) Entry {
	why := round.Words()
	if why == nil && round.Needs != "" {
		why = fact.Of("The agent needs you: {1}", round.Needs)
	}
	entry := Entry{
		Change: ChangeOf(round), Verdict: state.Verdict(text.Line(string(round.Verdict), 40)),
		Amendment: round.Amendment, Item: line(round.Item), Why: text.Line(why.In(s.Language), messageLength),
		Failing: each(round.Failing, line), Fate: fateOf(run, round),
	}
	if round.Review.Objects() {
		entry.Findings = text.Line(round.Review.Words().In(s.Language), messageLength)
	}
	return entry
}
