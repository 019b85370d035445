package check

import (
	"context"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// holdout runs --holdout, of which the agent learns only that it failed.
type holdout struct {
	*Suite
	runner *runner
}

func (h holdout) Judge(ctx context.Context, c Candidate) (Result, error) {
	if h.Options.Holdout == "" || c.proven() || c.Occasion == Accepted {
		return Result{}, nil
	}
	cmd := h.command(c, "holdout", h.Options.Holdout)
	cmd.Hidden = true
	result, err := h.runner.fairly(ctx, c, cmd)
	flakes := result.flakes
	if err == nil && result.OK() && c.Changes() {
		result, err = h.runner.withReference(ctx, c, cmd)
		flakes = append(flakes, result.flakes...)
	}
	if err != nil || result.OK() {
		return Result{Flaky: flakes}, err
	}
	failed := Result{Reason: state.HoldoutFailed, Detail: fact.Of("it failed the check that the agent is not shown")}
	if c.Occasion == Rehearsal && c.Found.Passed() {
		failed.Notices = []string{"The holdout fails on the base. No round is kept until one passes it."}
	}
	return failed, nil
}

// withReference repeats a command that the candidate has passed with the reference's check files, if those differ.
func (r *runner) withReference(ctx context.Context, c Candidate, cmd Command) (outcome, error) {
	tree, err := r.suite.trusted(c, c.Tree)
	if err != nil || tree == c.Tree {
		return outcome{}, err
	}
	return r.persistently(ctx, c, tree, cmd)
}
