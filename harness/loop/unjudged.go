package loop

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
)

// unjudged is a round whose turn had ended when its checks were cut off. tree is empty if it changed nothing.
type unjudged struct {
	state.Round
	tree git.Hash
}

// noteCutOff records that the attempt's turn had ended, where its files and its last message are all that it left.
func (a *attempt) noteCutOff(turn time.Duration) {
	if len(a.patches) == 0 { // the next turn has to learn that its edits in submodules were put back
		a.round.Turn = config.Duration(max(turn.Round(time.Millisecond), time.Millisecond))
		a.round.Assignment = a.assignment()
	}
}

// assignment is a digest of what the agent was to do: its task's words, the message, and the steps that it built on.
func (a *attempt) assignment() string {
	digest := sha256.New()
	fmt.Fprintln(digest, a.job.Chain.Work)
	if item := a.job.Item; item != nil {
		fmt.Fprintln(digest, item.N, item.Task)
	}
	if message := a.job.Message; message != nil {
		fmt.Fprintln(digest, message.Command)
	}
	return fmt.Sprintf("%.8x", digest.Sum(nil))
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
	earlier, found := r.memory.takeUnjudged(a.round.From, a.assignment())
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
		same := earlier.tree == tree && earlier.Assignment == round.Assignment
		return same || round.Verdict != state.RoundInterrupted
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

// takeUnjudged hands out one that was given the same work and the same assignment.
func (m *memory) takeUnjudged(from git.Hash, assignment string) (earlier unjudged, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	at := slices.IndexFunc(m.unjudged, func(u unjudged) bool { return u.From == from && u.Assignment == assignment })
	if at < 0 {
		return earlier, false
	}
	earlier = m.unjudged[at]
	m.unjudged = slices.Delete(m.unjudged, at, at+1)
	return earlier, true
}
