package web

import (
	"slices"
	"strconv"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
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

// listKey names one search through a run's rounds.
type listKey struct {
	journal git.Hash
	run     state.ID
	show    string
	upTo    int
}

// listRounds gives the page of rounds that starts at the one numbered upTo, or else at the latest.
func (s *Server) listRounds(view state.View, v *runView, show, upTo string) (list roundList, err error) {
	if show == string(state.Kept) || show == string(state.Reverted) {
		list.Show = show
	}
	key := listKey{view.Commit, v.Record.ID, list.Show, v.Record.Last}
	if n, err := strconv.Atoi(upTo); err == nil && n < key.upTo {
		key.upTo, list.Paged = max(n, 1), true
	}
	rounds, err := s.lists.get(key, func() ([]state.Round, error) { return key.search(view, v.Record.Run) })
	if len(rounds) > roundsPerPage {
		rounds, list.Older = rounds[:roundsPerPage], rounds[roundsPerPage].N
	}
	for _, round := range rounds {
		list.Rows = append(list.Rows, v.rowOf(view, round))
	}
	return list, err
}

// search reads backwards until it has one round more than a page holds.
func (k listKey) search(view state.View, run state.Run) (found []state.Round, err error) {
	const atOnce = 4 * roundsPerPage
	for last := k.upTo; last > 0 && len(found) <= roundsPerPage; last -= atOnce {
		rounds, err := view.Rounds(k.run, last-atOnce+1, last)
		if err != nil {
			return nil, err
		}
		for _, round := range slices.Backward(rounds) {
			if k.show == "" || k.show == string(run.FateOf(round)) {
				found = append(found, round)
			}
		}
	}
	return found, nil
}
