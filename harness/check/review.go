package check

import (
	"context"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
)

// Reviewer is a second agent, which reads what no command can decide. A review that could not be had
// has no verdict, and is no error.
type Reviewer interface {
	Review(ctx context.Context, c Candidate) (state.Review, error)
}

// review asks the reviewer. It comes last, so it never passes what a check has failed.
type review struct {
	*Suite
	reviewer Reviewer
}

func (r review) Judge(ctx context.Context, c Candidate) (Result, error) {
	if r.reviewer == nil || c.Occasion != Round && !c.Mended() {
		return Result{}, nil
	}
	due := r.Options.Review == config.ReviewAll || c.Found.Evidence == state.ChangedExpectations
	// To mend a merge is to rewrite work that may have passed its review, and no later claim brings it up again.
	ofRound := c.Changes() && due || c.Mended()
	// A run that has kept nothing does not succeed, whatever is claimed.
	ofClaim := c.ClaimsDone && (c.Changes() || c.Run.Kept > 0 || c.Item != "")
	if !ofRound && !ofClaim {
		return Result{}, nil
	}
	if err := c.exclusive(ctx); err != nil {
		return Result{}, err
	}
	found, err := r.reviewer.Review(ctx, c)
	result := Result{Review: &found}
	switch {
	case err != nil, !found.Objects(), !ofRound: // a vetoed claim leaves the round kept
	case found.Verdict == "":
		result.Reason, result.Detail = state.ReviewFailed, fact.Of("it needs a review, and the review failed")
	case c.Found.Loosened:
		result.Reason, result.Output = state.Protected, c.Found.Output
		result.Detail = fact.Join(
			fact.Of("It loosens the tests, and the reviewer does not find that the goal asks for it."), c.Found.Detail)
	default:
		result.Reason, result.Detail = state.Vetoed, fact.Of("the reviewer vetoed it")
	}
	return result, err
}
