package loop

import (
	"errors"
	"slices"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

const (
	// recentRounds is how many earlier rounds a prompt lists.
	recentRounds = 12
	// seenTrees is how far back a repair looks for a tree that it has had before.
	seenTrees = 500
)

// memory is what a runner keeps of earlier rounds. Its size is fixed, and the runner's lock guards it.
type memory struct {
	recent []state.Round
	seen   []git.Hash
	// leads are attempts that conflicted, and have not been handed to an agent again.
	leads []state.Round
	// failing is the output of the check that the next round has to fix.
	failing string
}

// recall fills the memory from the journal.
func (r *runner) recall(view state.View, run state.Run) error {
	back := recentRounds
	if run.Repair {
		back = seenTrees
	}
	rounds, err := view.Rounds(run.ID, run.Last-back+1, run.Last)
	r.numbered = run.Last
	for _, round := range rounds {
		var tree git.Hash
		if round.Verdict == state.Carried {
			// A clone may have fetched the journal without the attempts.
			if tree, err = r.repo.TreeOf(round.Attempt); err != nil && !errors.Is(err, git.ErrMissing) {
				return err
			}
			err = nil
		}
		r.add(round, tree)
	}
	return err
}

func (m *memory) add(round state.Round, tree git.Hash) {
	m.recent = append(m.recent[max(0, len(m.recent)-recentRounds+1):], round)
	if round.Verdict == state.Carried {
		m.seen = append(m.seen[max(0, len(m.seen)-seenTrees+1):], tree)
	}
	if judged := round.Verdict != state.RoundFailed && round.Verdict != state.RoundInterrupted; judged && round.Output != "" || round.Verdict == state.Kept {
		m.failing = round.Output
	}
}

func (r *runner) novel(a *attempt) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !slices.Contains(r.seen, a.tree)
}

func (r *runner) remember(a *attempt, item state.Item) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.add(a.round, a.tree)
	r.numbered = max(r.numbered, a.round.N)
	if item.N > 0 {
		r.items[item.N-1] = item
	}
	if a.reason == state.Conflict && a.item == nil && len(r.leads) < recentRounds {
		r.leads = append(r.leads, a.round)
	}
}
