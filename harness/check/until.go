package check

import (
	"context"
	"slices"

	"github.com/autosure/autosure/state"
)

// until finds out whether --until passes. It rejects only a change that passes it without running its tests,
// and a result that had passed it and no longer does.
type until struct {
	*Suite
	runner *runner
}

func (u until) Judge(ctx context.Context, c Candidate) (Result, error) {
	if u.Options.Until == "" {
		return Result{}, nil
	}
	cmd := u.command(c, "until", u.Options.Until)
	switch {
	case c.Occasion == Closing && c.Run.Reached == state.UntilPassed:
		result, err := u.runner.persistently(ctx, c, c.Tree, cmd)
		if err != nil || result.OK() {
			return Result{Flaky: result.flakes}, err
		}
		return u.runner.rejection(state.RecheckFailed, result), nil
	case c.Occasion != Rehearsal && !c.Changes() && !c.amends():
		return Result{}, nil
	}
	// Failing is what it usually does, so it is tried again only when the agent expects it to pass.
	try := u.runner.once
	if c.ClaimsDone {
		try = u.runner.persistently
	}
	result, err := try(ctx, c, c.Tree, cmd)
	if err != nil {
		return Result{}, err
	}
	if !result.OK() {
		return Result{Output: result.digest(), Counts: result.counted()}, u.runner.refusal(ctx, c, result)
	}
	trusted, err := u.runner.withReference(ctx, c, cmd)
	if err != nil || !trusted.OK() {
		advice := untrustedAdvice.String() //fact:verbatim it is for the agent
		return Result{Output: trusted.digest() + "\n" + advice}, err
	}
	if c.Changes() && c.Found.Evidence != state.ChangedExpectations {
		withEarlierTests := result
		if trusted.tree != "" {
			withEarlierTests = trusted
		}
		why, err := u.runner.unrun(ctx, c, withEarlierTests, leavesOut)
		if err != nil || why != nil {
			return Result{Reason: state.Protected, Detail: why}, err
		}
	}
	flakes := slices.Concat(result.flakes, trusted.flakes)
	return Result{Reached: state.UntilPassed, Flaky: flakes, Counts: result.counted()}, nil
}
