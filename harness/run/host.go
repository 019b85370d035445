package run

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// Spent adds what a host has used since the last commit. It is stored with whichever event comes next.
type Spent struct {
	Usage   state.Usage
	Elapsed time.Duration
	// Conversation, if set, is the one in which the first worker now is.
	Conversation *state.Conversation
}

func (e Spent) apply(t *transition) {
	t.Usage = t.Usage.Plus(e.Usage)
	t.Elapsed += config.Duration(e.Elapsed.Round(time.Microsecond))
	if e.Conversation != nil {
		t.Conversation = *e.Conversation
	}
}

// Checkpoint stores the spend of a long turn.
type Checkpoint struct{}

func (Checkpoint) apply(t *transition) { t.record(state.EventProgress, "still working") }

// Rehearsed gives what the checks say of the base.
type Rehearsed struct{ Result check.Result }

func (e Rehearsed) apply(t *transition) {
	found := e.Result
	t.Rehearsed, t.Repair, t.Metric = true, found.Reason == state.VerifyFailed, found.Metric
	if found.Passed() {
		t.Reached = found.Reached
	}
	if found.Metric != nil {
		t.Measured = t.Head
	}
	t.noteFlakes(0, found.Flaky)
	t.noteCounts(found.Counts)
	if t.Checked {
		t.record(state.EventRehearsal, "the checks run on the base")
	} else {
		t.record(state.EventRehearsal, "no checks are set")
	}
}

// noteCounts remembers how many tests the checks ran on the kept work.
func (t *transition) noteCounts(counts []state.TestCount) {
	t.Counts = nil
	for _, count := range counts {
		if count.Ran > 0 {
			t.Counts = append(t.Counts, count)
		}
	}
}

// maxFlakyTests bounds what the record remembers of one flaky check.
const maxFlakyTests = 20

// noteFlakes remembers flaky checks, and draws attention to each check and test once.
func (t *transition) noteFlakes(round int, flakes []state.Flake) {
	for _, flake := range flakes {
		at := slices.IndexFunc(t.Flaky, func(known state.Flake) bool { return known.Check == flake.Check })
		first := at < 0
		if first {
			at = len(t.Flaky)
			t.Flaky = append(t.Flaky, state.Flake{Check: flake.Check})
		}
		known := t.Flaky[at].Tests
		fresh := slices.DeleteFunc(slices.Clone(flake.Tests), func(name string) bool {
			return slices.Contains(known, name)
		})
		fresh = fresh[:min(len(fresh), maxFlakyTests-len(known))]
		if !first && len(fresh) == 0 {
			continue
		}
		t.Flaky[at].Tests = slices.Concat(known, fresh)
		detail := fact.Of("{1} both failed and passed on the same files.", flake.Check)
		if len(fresh) > 0 {
			detail = fact.Of("{1} both failed and passed on the same files: {2}.", flake.Check, fresh)
		}
		t.addAttention(round, state.Mind(state.AttentionFlaky, detail))
	}
}

// TakenUp says that no turn of an earlier host is in flight any more. Waits go on.
type TakenUp struct{}

func (TakenUp) apply(t *transition) {
	before := t.Recovery
	if before.Halted {
		return
	}
	t.tellRecovery(recovery.Restart)
	if !reflect.DeepEqual(before, t.Recovery) {
		t.record(state.EventProgress, "taken up again")
	}
}

// Idle says that no job is running and none may start. It ends a loop that has met its goal or a limit.
// A spent budget also leaves messages unanswered.
type Idle struct{}

func (Idle) apply(t *transition) {
	budget := t.SpentBudget()
	ending, over := t.ending()
	switch {
	case t.amendsForFree():
		return
	case over && t.Phase == state.Looping:
	case budget != "" && t.Busy():
		ending = state.End(state.Exhausted, budget, t.describe(budget))
	default:
		return
	}
	t.Recovery.Halted = t.Recovery.Halted || budget != ""
	t.endLoop(ending)
	t.record(state.EventProgress, "the loop is over. "+ending.Message)
}

// ClosingCheckDue reports whether the run's result has yet to be checked and measured afresh. That is so
// before it succeeds or is exhausted, and at the end of a time slice, whose pull request will want the gain.
func (s State) ClosingCheckDue(sliceOver bool) bool {
	if !s.Checked || s.Head == s.Base || s.Rechecked == s.Head {
		return false
	}
	if s.Busy() {
		return sliceOver
	}
	return s.Phase == state.Closing && (s.Outcome.Status == state.Succeeded || s.Outcome.Status == state.Exhausted)
}

// Rechecked gives what the checks say of the kept work, from a clean set-up.
type Rechecked struct {
	Commit git.Hash
	Result check.Result
}

func (e Rechecked) apply(t *transition) {
	found := e.Result
	t.Gain = found.Gain
	t.noteFlakes(0, found.Flaky)
	t.addAttention(0, found.Attention...)
	if !found.Passed() {
		t.Reached, t.Repair = "", found.Reason == state.VerifyFailed
		t.Loop.Claimed, t.Loop.KeptStreak = false, 0
		if t.Phase == state.Closing {
			message := fact.Of("The result fails its checks from a clean set-up: {1}", found.Detail)
			message = fact.Lines(message, fact.Text(strings.TrimSpace(found.Output)))
			t.Outcome = state.End(state.Failed, state.RecheckFailed, message)
		}
		t.record(state.EventProgress, "the result fails from a clean set-up")
		return
	}
	t.Rechecked = e.Commit
	atLimit := t.Outcome.Reason.Limit() || t.Outcome.Reason == state.NoProgress
	if t.Phase == state.Closing && t.Outcome.Status == state.Succeeded && atLimit && !t.gained() && t.Metric != nil {
		t.Outcome = t.endingAt(t.Outcome.Reason)
	}
	if t.Metric != nil && t.Head != t.Measured && !t.gained() {
		t.record(state.EventProgress, "the checks pass from a clean set-up, and the gain is not confirmed")
	} else {
		t.record(state.EventProgress, "the result holds from a clean set-up")
	}
}

// HostLeft records the run's end, unless a command has given it more to do meanwhile.
type HostLeft struct {
	// Failure is what kept the host from going on.
	Failure error
	// Signalled says that a person ended the host, and SliceOver that the time given with --for is over.
	Signalled, SliceOver bool
}

func (e HostLeft) apply(t *transition) {
	switch {
	case t.Phase == state.Ended:
		return
	case e.Failure != nil:
		t.Outcome = endingFor(e.Failure)
	case e.Signalled:
		Stop{}.apply(t)
	case e.SliceOver && t.Busy():
		t.Outcome = state.End(state.Stopped, state.TimeSlice, fact.Of("The time given with --for is over."))
	case t.Busy():
		return
	}
	t.Phase, t.Ending = state.Ended, t.Outcome
	t.Outcome, t.Wait, t.Attached = state.Ending{}, state.Wait{}, false
	t.record(state.EventFinish, string(t.Status)+". "+t.Message)
	switch {
	case t.Reason == state.BranchTaken:
		t.do(Notify{Event: "block", Text: t.Words()})
	case t.Status != state.Blocked && t.Status != state.Stopped:
		t.countDenial(false)
		kept := fact.Of("{1} kept on {2}.", state.RoundsOf(t.Kept), t.ID.Branch())
		t.do(Notify{Event: "finish", Text: fact.Of("{1}: {2}", fact.Word(t.Status), fact.Join(t.Words(), kept))})
	}
}

func endingFor(failure error) state.Ending {
	ending := state.End(state.Failed, state.HarnessError, state.Within(fact.OfError(failure), state.Digest, 4096))
	switch {
	case errors.Is(failure, git.ErrCheckedOut), errors.Is(failure, git.ErrRefMoved):
		ending.Status, ending.Reason = state.Blocked, state.BranchTaken
	case fault.IsUsage(failure):
		ending.Reason = state.Misconfigured
	}
	return ending
}
