package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// addedLinesAdvice explains a result that the agent cannot reproduce on the files that it left.
const addedLinesAdvice = "Lines added to existing test files were left out for this; tests in a new file count, as do those that --unprotect matches."

// trial takes an attempt through the checks, on top of the work as it stands.
type trial struct {
	*slot
	*attempt
	// on is the work that the attempt was last put on, and passed counts the stages that it passed there.
	on     git.Hash
	passed int
	// trees is the candidate, then the same with the base's version of tests that gained lines, if any did.
	trees []git.Hash
}

// run goes on from the last stage passed. With early set it stops short of the metric.
func (t *trial) run(ctx context.Context, early bool) error {
	if run := t.current(); run.Work != t.on {
		t.on, t.passed, t.verdict = run.Work, 0, verdict{}
		if err := t.rebase(ctx, run); err != nil {
			return err
		}
	}
	stages := []func(context.Context) error{t.review, t.verify, t.measure, t.holdout, t.accept}
	if early {
		stages = stages[:2]
	}
	for ; t.is == "" && t.passed < len(stages); t.passed++ {
		err := stages[t.passed](ctx)
		if errors.Is(err, process.ErrJobLost) {
			t.verdict = verdict{is: state.RoundFailed, reason: state.JobLost, detail: state.Brief(err.Error(), 300)}
		} else if err != nil {
			return err
		}
	}
	return nil
}

// rebase makes the candidate: the attempt's change, on top of whatever was kept or carried since it began.
func (t *trial) rebase(ctx context.Context, run state.Run) error {
	from, err := t.repo.TreeOf(t.round.From)
	if err != nil {
		return err
	}
	work, err := t.repo.TreeOf(run.Work)
	if err != nil {
		return err
	}
	head, err := t.repo.TreeOf(run.Head)
	if err != nil {
		return err
	}
	candidate, err := t.withPlanOf(t.tree, from, "")
	if err != nil {
		return err
	}
	if from != work {
		var conflicts []string
		if candidate, conflicts, err = t.repo.MergeTrees(ctx, from, work, candidate); err != nil {
			return err
		}
		if len(conflicts) > 0 {
			detail := "it conflicts with work that was kept meanwhile, in " + state.Brief(strings.Join(conflicts, ", "), 200)
			t.verdict = verdict{is: state.Reverted, reason: state.Conflict, detail: detail}
			return nil
		}
		t.round.From, t.tree = run.Work, candidate
		if err := t.save(t.attempt); err != nil {
			return err
		}
	}
	if candidate, err = t.withPlanOf(candidate, head, ""); err != nil {
		return err
	}
	if t.trees = []git.Hash{candidate}; candidate == head && (t.item == nil || !t.outcome.Done) {
		t.is = state.Unchanged
	}
	return nil
}

// reject gives the verdict on an attempt that failed a check.
func (t *trial) reject(reason state.Reason, detail, output string) {
	t.is, t.reason, t.detail, t.output = state.Reverted, reason, detail, output
	forbidden := reason == state.Protected || reason == state.OutOfScope
	if t.opts.NoRevert || t.opts.InPlace || t.current().Repair && !forbidden {
		t.is = state.Carried
	}
	if t.tree == t.start {
		t.is = state.Unchanged
	}
}

func (t *trial) review(context.Context) error {
	head, err := t.repo.TreeOf(t.current().Head)
	if err != nil {
		return err
	}
	review, err := t.rules.Review(head, t.trees[0])
	if err != nil {
		return err
	}
	if v := cmp.Or(review.Violation, t.planted(t.attempt)); v != nil {
		t.reject(state.Reason(v.Reason), v.Message, "")
		return nil
	}
	t.confirmed = t.trees[0] == head
	// The box is ticked before the checks, so that they run on exactly the tree that is kept.
	if t.trees[0], err = t.withPlanOf(t.trees[0], head, t.round.Item); err != nil || len(review.BaseTests) == 0 {
		return err
	}
	withBaseTests, err := t.repo.EditTree(t.trees[0], review.BaseTests)
	t.trees = append(t.trees, withBaseTests)
	return err
}

// passes runs a check on each of the trial's trees, until one fails.
func (t *trial) passes(ctx context.Context, c check) (result checked, detail string, err error) {
	if c.command == "" {
		return result, "", nil
	}
	for i, tree := range t.trees {
		if err := t.ready(ctx, tree); err != nil {
			return result, "", err
		}
		if result, err = t.lab.run(ctx, c, tree, t.place(t.attempt)); err != nil || !result.OK() {
			detail = fmt.Sprintf("%s %s", c.flag[2:], result.ended(t.opts))
			if i > 0 {
				detail += " with the base's version of the tests that gained lines"
				result.output = strings.TrimSpace(result.output + "\n" + addedLinesAdvice)
			}
			return result, detail, err
		}
	}
	return result, "", nil
}

// ready prepares the lab for checks on tree. A set-up that the candidate broke fails those checks.
func (t *trial) ready(ctx context.Context, tree git.Hash) error {
	if tree != t.tree {
		// The lab is about to lose the files that the agent left.
		if err := t.saved.now(); err != nil {
			return err
		}
	}
	if err := t.lab.follow(ctx, tree, t.place(t.attempt)); err != nil && !isSetupError(err) {
		return err
	}
	return t.lab.present(ctx, tree, t.attempt)
}

func (t *trial) verify(ctx context.Context) error {
	result, detail, err := t.passes(ctx, verifyOf(t.opts))
	if err == nil && !result.OK() {
		reason := map[process.End]state.Cause{process.TimedOut: state.CauseTimeout, process.Stalled: state.CauseStalled}[result.End]
		t.reject(cmp.Or(state.Reason(reason), state.VerifyFailed), detail, result.output)
	}
	return err
}

func (t *trial) holdout(ctx context.Context) error {
	result, _, err := t.passes(ctx, holdoutOf(t.opts))
	if err == nil && !result.OK() {
		t.reject(state.HoldoutFailed, "it failed the check that the agent is not shown", "")
	}
	return err
}

// accept keeps the candidate, and finds out whether the run's end holds on it.
func (t *trial) accept(ctx context.Context) (err error) {
	run := t.current()
	if head, err := t.repo.TreeOf(run.Head); err != nil || head == t.trees[0] {
		t.is = state.Unchanged
		return err
	}
	result, _, err := t.passes(ctx, untilOf(t.opts))
	switch {
	case err != nil:
	case t.opts.Until != "" && result.OK():
		t.reached = state.UntilPassed
	case t.opts.Target != nil && t.metric != nil:
		err = t.aim(ctx)
	case t.opts.Until == "" && t.opts.Metric == "" && t.opts.Converge == 0 && (run.Repair || run.Reached == state.Repaired):
		t.reached = state.Repaired
	}
	t.is, t.kept, t.output = state.Kept, t.trees[0], result.output
	return err
}
