package loop

import (
	"cmp"
	"context"
	"errors"

	"github.com/autosure/autosure/harness/check/protect"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// verdict is what became of an attempt, and what its checks showed.
type verdict struct {
	is             state.Verdict
	reason         state.Reason
	detail, output string
	// confirmed says that the checks agree with an agent that found nothing to do.
	confirmed bool
	// kept is the tree that passed every check.
	kept    git.Hash
	reached state.Reason
	value   *float64
	// metric is what the run knows after measuring this attempt against the commit against.
	metric  *state.Metric
	against git.Hash
}

func interruptedBy(ctx context.Context) verdict {
	reason := state.StopRequested
	if why, ok := errors.AsType[cut](context.Cause(ctx)); ok {
		reason = state.Reason(why)
	} else if errors.Is(context.Cause(ctx), ErrShutdown) {
		reason = state.Crashed
	}
	return verdict{is: state.RoundInterrupted, reason: reason}
}

// decide gives the attempt its verdict. A verdict that moves the work on is only true while no
// other does, so the caller calls release once it is recorded.
func (s *slot) decide(ctx context.Context, a *attempt) (release func(), err error) {
	release = func() {}
	switch run := s.current(); a.action.Kind {
	case recovery.Proceed:
	case recovery.Halt:
		if a.verdict = interruptedBy(ctx); ctx.Err() == nil {
			a.reason = cmp.Or(overBudget(run.Usage, 0, s.opts), run.Halt.Reason, state.PersonsMessage)
		}
		return release, nil
	default:
		a.verdict = verdict{is: state.RoundFailed, reason: state.Reason(a.finding.Cause), detail: state.Brief(a.finding.Error, 300)}
		a.output = state.Digest(a.finding.Error, digestLimit)
		return release, nil
	}
	if a.demonstrates() {
		// It was told to change nothing, so what it changed is saved but not judged.
		a.verdict = verdict{is: state.RoundInterrupted, reason: state.Demonstration}
		return release, nil
	}
	if v := s.planted(a); v != nil && a.tree == a.start {
		a.verdict = verdict{is: state.Reverted, reason: state.Protected, detail: v.Message}
		return release, nil
	}
	if a.tree == a.start && (a.item == nil || !a.outcome.Done) {
		a.is = state.Unchanged
		if a.outcome.Question && !a.outcome.Done {
			a.reason = state.Question
		}
		return release, nil
	}
	t := &trial{slot: s, attempt: a}
	if s.opts.Parallel > 1 {
		// Side by side, most candidates that will be rejected are, without holding up the others.
		if err := t.run(ctx, s.opts.Metric != "" && s.opts.Launcher == ""); err != nil || a.is == state.Reverted {
			return release, err
		}
	}
	if err := s.keeping.enter(ctx); err != nil {
		return release, err
	}
	return s.keeping.leave, t.run(ctx, false)
}

// planted finds an ignored file that the attempt made, and that steers the checks. In place, the
// checks run elsewhere and never see one.
func (s *slot) planted(a *attempt) *protect.Violation {
	if s.opts.InPlace {
		return nil
	}
	return s.rules.ReviewIgnored(a.ignored)
}
