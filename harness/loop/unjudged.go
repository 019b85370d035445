package loop

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// unjudged is a round whose turn had ended when its checks were cut off. tree is empty if it changed nothing.
type unjudged struct {
	state.Round
	tree git.Hash
}

// playUnjudged makes a round, with no turn, of an unjudged one that did the same job on the same work.
func (w *worker) playUnjudged(ctx context.Context, a *attempt) (played bool, err error) {
	r := w.runner
	if !r.memory.hasUnjudged() || a.job.Plans || a.job.Demo() > 0 || a.job.Amendment().Set() {
		return false, nil
	}
	if _, err := w.findStart(a); err != nil {
		return false, err
	}
	var asked string
	if a.job.Message != nil {
		asked, err = r.wordsOf(a.job.Message.Command)
	}
	if err != nil {
		return false, err
	}
	earlier, found := r.memory.takeUnjudged(a.round, state.Opening(asked, 1000))
	if !found {
		return false, nil
	}
	round := &a.round
	round.N, round.Started = r.scheduler.number(), time.Now().UTC()
	round.Asked, round.Feedback = earlier.Asked, earlier.Feedback
	round.Summary, round.Shortened = earlier.Summary, earlier.Shortened
	round.Claim, round.Needs = earlier.Claim, earlier.Needs
	if earlier.tree != "" {
		a.tree, a.edited = earlier.tree, true
	}
	a.next.Kind = recovery.Proceed
	r.board.clear(0)
	r.say(fmt.Sprintf("Round %d was cut off in its checks, so round %d judges its work with no new turn.",
		earlier.N, round.N))
	if err := w.judge(ctx, a, earlier.Turn.D()); err != nil {
		return true, err
	}
	actions, err := r.record(a)
	r.endIfAsked(actions)
	return true, err
}

// noteUnjudged keeps the unjudged rounds that no verdict has followed, each attempt once.
func (m *memory) noteUnjudged(round state.Round, tree git.Hash) {
	if round.Attempt == "" {
		tree = ""
	}
	m.unjudged = slices.DeleteFunc(m.unjudged, func(earlier unjudged) bool {
		return round.Verdict != state.RoundInterrupted || earlier.tree == tree && round.Turn > 0
	})
	// A clone may have fetched the journal without the attempts.
	if round.Turn > 0 && (tree != "" || round.Attempt == "") {
		m.unjudged = append(m.unjudged, unjudged{round, tree})
	}
}

func (m *memory) hasUnjudged() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.unjudged) > 0
}

// takeUnjudged hands out one that has the start and the task of round, and answers the same words.
func (m *memory) takeUnjudged(round state.Round, asked string) (earlier unjudged, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	at := slices.IndexFunc(m.unjudged, func(u unjudged) bool {
		return u.From == round.From && u.ItemN == round.ItemN && u.Asked == asked
	})
	if at < 0 {
		return earlier, false
	}
	earlier = m.unjudged[at]
	m.unjudged = slices.Delete(m.unjudged, at, at+1)
	return earlier, true
}
