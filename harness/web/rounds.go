package web

import (
	"slices"
	"strconv"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/state"
)

const roundsPerPage = 25

// roundList is one page of a run's rounds, newest first.
type roundList struct {
	// Show is "kept", "reverted", or empty for all rounds.
	Show string
	Rows []roundRow
	// Older is the round at which the next page starts, or zero. Paged says that this is not the first page.
	Older int
	Paged bool
}

// roundRow is a round as the page lists it.
type roundRow struct {
	state.Round
	Run                    state.ID
	Title, Value, FileList string
	// Fate is the heading under which it is counted.
	Fate state.Verdict
	// Amend holds those of accept and drop that can be asked of the round. Queued says that one waits already.
	Amend  []inbox.Verb
	Queued bool
	// Amended is the latest round that tried either.
	Amended *state.Round
}

func (v *runView) rowOf(view state.View, round state.Round) roundRow {
	change, run := report.ChangeOf(round), v.Record
	row := roundRow{
		Round: round, Run: run.ID, Title: change.Summary, Value: v.Value(change), FileList: v.Files(change),
		Fate: run.FateOf(round),
	}
	row.Queued = slices.ContainsFunc(run.Messages, func(m state.Message) bool {
		return m.Amendment.Accept == round.N || m.Amendment.Drop == round.N
	})
	if n := v.Amended[round.N]; n > 0 {
		if amended, err := view.Round(run.ID, n); err == nil { // the summary has just read it
			row.Amended = &amended
		}
	}
	if !v.InPlace && row.Fate != state.Amending {
		row.Amend = row.amendments(round.N == v.vetoed)
	}
	return row
}

// amendments gives what can be asked of the round. vetoed says that its claim of the goal has a veto that stands.
func (r roundRow) amendments(vetoed bool) (verbs []inbox.Verb) {
	// Once a round has been accepted, the round that did so stands for it.
	replaced := r.Amended != nil && r.Amended.Amendment.Accept > 0 && r.Amended.Verdict == state.Kept
	if vetoed || r.Fate != state.Kept && r.Attempt != "" && r.Changed > 0 && !replaced {
		verbs = append(verbs, inbox.Accept)
	}
	if r.Fate == state.Kept {
		verbs = append(verbs, inbox.Drop)
	}
	return verbs
}

// listRounds gives the page of rounds that starts at the one numbered upTo, or else at the latest.
func (v *runView) listRounds(view state.View, show, upTo string) (list roundList, err error) {
	if show == string(state.Kept) || show == string(state.Reverted) {
		list.Show = show
	}
	numbers := v.RoundNumbers(state.Verdict(list.Show))
	if n, err := strconv.Atoi(upTo); err == nil && n < v.Record.Last {
		end, _ := slices.BinarySearch(numbers, max(n, 1)+1)
		numbers, list.Paged = numbers[:end], true
	}
	if older := len(numbers) - roundsPerPage; older > 0 {
		numbers, list.Older = numbers[older:], numbers[older-1]
	}
	list.Rows, err = v.rowsOf(view, numbers)
	return list, err
}
