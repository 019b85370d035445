package web

import (
	"slices"
	"strconv"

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
	// Dropped says that a person has taken the round out again.
	Dropped bool
	// Amend is "accept" or "drop", if either can be asked of the round.
	Amend string
}

func (v *runView) rowOf(round state.Round) roundRow {
	change, run := report.ChangeOf(round), v.Record
	row := roundRow{
		Round: round, Run: run.ID, Title: change.Summary, Value: v.Value(change), FileList: v.Files(change),
		Dropped: slices.Contains(run.Dropped, round.N),
	}
	switch {
	case v.Limits.InPlace, round.Attempt == "", round.Changed == 0:
	case round.Amendment.Onto != "", round.Amendment.Drop > 0:
	case round.Verdict == state.Kept && !row.Dropped:
		row.Amend = "drop"
	default:
		row.Amend = "accept"
	}
	return row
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
	rounds, err := s.lists.get(key, func() ([]state.Round, error) { return key.search(view) })
	if len(rounds) > roundsPerPage {
		rounds, list.Older = rounds[:roundsPerPage], rounds[roundsPerPage].N
	}
	for _, round := range rounds {
		list.Rows = append(list.Rows, v.rowOf(round))
	}
	return list, err
}

// search reads backwards until it has one round more than a page holds.
func (k listKey) search(view state.View) (found []state.Round, err error) {
	const atOnce = 4 * roundsPerPage
	for last := k.upTo; last > 0 && len(found) <= roundsPerPage; last -= atOnce {
		rounds, err := view.Rounds(k.run, last-atOnce+1, last)
		if err != nil {
			return nil, err
		}
		for _, round := range slices.Backward(rounds) {
			if k.show == "" || k.show == string(round.Verdict) {
				found = append(found, round)
			}
		}
	}
	return found, nil
}
