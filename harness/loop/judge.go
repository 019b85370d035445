package loop

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// errOutdated says that other work was kept or carried while a candidate was judged.
var errOutdated = fact.Error("the work has moved on")

// decide gives the attempt its verdict.
func (w *worker) decide(ctx context.Context, a *attempt) error {
	s := w.runner.recorder.state()
	switch {
	case a.next.Kind == recovery.Halt && ctx.Err() != nil:
		a.end(state.RoundInterrupted, interruption(ctx))
	case a.next.Kind == recovery.Halt:
		a.end(state.RoundInterrupted, cmp.Or(s.SpentAllowance(), s.Outcome.Reason, state.PersonsMessage))
	case a.next.Kind != recovery.Proceed:
		a.end(state.RoundFailed, state.Reason(a.finding.Cause))
		a.result.Detail = state.Within(a.finding.Why, state.Brief, 300)
		a.result.Output = state.Digest(a.finding.Why.String(), 3000) //fact:verbatim as in a log
	case a.job.Demo() > 0: // it was told to change nothing, so what it changed is saved but not judged
		a.end(state.RoundInterrupted, state.Demonstration)
	case a.job.Plans:
		return w.takePlan(a)
	case a.job.Amendment().Set():
		return w.judgeAmendment(ctx, a, time.Since(a.round.Started))
	case !a.edited && a.outcome.Question:
		a.end(state.Unchanged, state.Question)
	case !a.edited && a.job.Feedback() && a.job.Chain.Work == "": // an answer in words needs no check or review
		a.end(state.Unchanged, "")
	case !a.edited && a.round.Claim != state.ClaimDone:
		a.end(state.Unchanged, "")
	default:
		return w.judge(ctx, a, time.Since(a.round.Started))
	}
	return nil
}

// end gives a verdict that no check had a part in.
func (a *attempt) end(verdict state.Verdict, reason state.Reason) {
	a.round.Verdict, a.result = verdict, check.Result{Reason: reason}
	a.candidate.ClaimsDone = false
}

func interruption(ctx context.Context) state.Reason {
	cause := context.Cause(ctx)
	if why, ok := errors.AsType[cut](cause); ok {
		return state.Reason(why)
	}
	if errors.Is(cause, ErrShutdown) {
		return state.Shutdown
	}
	return state.StopRequested
}

// judge takes the attempt through the checks. Workers do that side by side, so most rejections hold up
// nobody. A candidate that finds the work moved on is judged once more, and then nothing else can move it.
func (w *worker) judge(ctx context.Context, a *attempt, turn time.Duration) error {
	// Saving mostly waits for the disk, so the checks' workspace gets ready meanwhile.
	var laying conc.WaitGroup
	laying.Go(func() { w.workspace.Expect(ctx, a.tree) })
	err := w.hold(a)
	laying.Wait()
	if err != nil {
		return err
	}
	err = errOutdated
	for errors.Is(err, errOutdated) {
		err = w.judgeOnce(ctx, a, turn)
	}
	if err != nil && ctx.Err() != nil && !w.runner.opts.InPlace {
		a.noteCutOff(turn)
	}
	return a.unjudged(ctx, err)
}

// unjudged turns an error of the checks into a verdict, if it says nothing of the attempt or of autosure.
func (a *attempt) unjudged(ctx context.Context, err error) error {
	switch {
	case err != nil && ctx.Err() != nil:
		a.end(state.RoundInterrupted, interruption(ctx))
	case errors.Is(err, process.ErrJobLost):
		a.end(state.RoundFailed, state.JobLost)
		a.result.Detail = state.Within(fact.OfError(err), state.Brief, 300)
	default:
		return err
	}
	return nil
}

func (w *worker) judgeOnce(ctx context.Context, a *attempt, turn time.Duration) error {
	r := w.runner
	a.closed = r.tasks.closedSoFar()
	s := r.recorder.state()
	conflicts, err := w.merge(ctx, a, s.Work)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		a.end(state.Reverted, state.Conflict)
		a.result.Detail = fact.Of("it conflicts with work that was kept meanwhile, in {1}",
			state.Brief(strings.Join(conflicts, ", "), 200))
		return nil
	}
	head, err := r.repo.TreeOf(s.Head)
	if err != nil {
		return err
	}
	tree, err := r.trim(a, head)
	if err != nil {
		return err
	}
	a.candidate = check.Candidate{
		Occasion: check.Round, Run: s.Run, Tree: tree, KeptTree: head,
		Round: a.round.N, Item: r.tasks.realName(a.job.Item), Turn: turn,
		Summary: a.round.Summary, Requested: a.job.Feedback() || r.answersVeto(a, s),
		ClaimsDone: s.ClaimsDone(a.job, a.round.Claim, tree != head) && !a.doubted, Since: s.Base,
		Exclusive: func(ctx context.Context) error { return r.exclusive(ctx, a, s.Work) },
	}
	if a.job.Message != nil { // The round keeps only its start, and the reviewer needs all that was asked.
		a.candidate.Task, err = r.wordsOf(a.job.Message.Command)
		if err != nil {
			return err
		}
	}
	if err := r.addTasks(a, s); err != nil {
		return err
	}
	adds := tree != a.candidate.Carried
	if err := w.runChecks(ctx, a); err != nil {
		return err
	}
	judged := run.Judged{
		Claim: a.round.Claim, Result: a.result, Edited: a.edited, Differs: a.candidate.Tree != head, Adds: adds,
	}
	a.round.Verdict = s.Verdict(a.job, judged)
	a.edited = a.edited || a.round.Verdict == state.Carried // an earlier round's steps may be all that it adds
	if a.round.Verdict == state.Reverted {
		return nil
	}
	return a.candidate.Exclusive(ctx)
}

// addTasks tells the candidate which tasks it is to close, and what work is carried between them.
func (r *runner) addTasks(a *attempt, s run.State) (err error) {
	c := &a.candidate
	if a.job.Item != nil {
		a.carried = nil
		if c.ClaimsDone && s.Batch.Carried > 0 {
			a.carried = r.tasks.with(state.ItemCarried)
		}
		c.Task, c.Since = claimed(a.closing(), s.Head)
	}
	switch {
	case s.Options.Plan == "", a.job.Item == nil && s.Work == s.Head:
	case s.Options.InPlace && s.Batch.Carried == 0: // there, whatever fails stays in the files
		c.Carried = c.KeptTree
	default:
		c.Carried, err = r.repo.TreeOf(s.Work)
		if err == nil {
			c.Carried, err = r.tasks.file.copyOver(c.Carried, c.KeptTree)
		}
	}
	return err
}

// closing lists the tasks that are done if the attempt's claim holds.
func (a *attempt) closing() []state.Item { return append(slices.Clone(a.carried), *a.job.Item) }

// exclusive waits for the right to keep, which the attempt then holds until it is recorded.
func (r *runner) exclusive(ctx context.Context, a *attempt, work git.Hash) error {
	if !a.exclusive {
		if err := r.keeping.Acquire(ctx, 1); err != nil {
			return err
		}
		a.exclusive = true
	}
	if r.recorder.state().Work != work || r.tasks.closedSoFar() != a.closed {
		return errOutdated
	}
	return nil
}

// merge puts the attempt's change on top of whatever was kept or carried since it began.
func (w *worker) merge(ctx context.Context, a *attempt, work git.Hash) (conflicts []string, err error) {
	r := w.runner
	from, err := r.repo.TreeOf(a.round.From)
	if err != nil {
		return nil, err
	}
	onto, err := r.repo.TreeOf(work)
	if err != nil || onto == from {
		return nil, err
	}
	tree, err := r.tasks.file.copyOver(a.tree, from)
	if err != nil {
		return nil, err
	}
	tree, conflicts, err = r.repo.MergeTrees(ctx, from, onto, tree)
	if err != nil || len(conflicts) > 0 {
		return conflicts, err
	}
	a.round.From, a.tree, a.held = work, tree, ""
	return nil, w.hold(a)
}

// trim gives the attempt's tree without what is never the agent's to keep: its edits to the plan, and
// new files outside the scope, which do not cost the round.
func (r *runner) trim(a *attempt, head git.Hash) (git.Hash, error) {
	tree, err := r.tasks.file.copyOver(a.tree, head)
	if err != nil {
		return "", err
	}
	strays, err := r.suite.Files.Strays(head, tree)
	if err != nil || len(strays) == 0 {
		return tree, err
	}
	a.round.Strays = firstNames(strays)
	deletions := make([]git.Edit, len(strays))
	for i, path := range strays {
		deletions[i] = git.Edit{Path: path, Delete: true}
	}
	return r.repo.EditTree(tree, deletions)
}

// runChecks judges the candidate. A task's box is ticked first, so that the checks run on exactly the
// tree that is kept. If the reviewer then denies that the task is done, they run again without the tick.
func (w *worker) runChecks(ctx context.Context, a *attempt) (err error) {
	plain := a.candidate
	if plain.ClaimsDone && a.job.Item != nil {
		c := &a.candidate
		if err := w.runner.tasks.tick(a.closing(), &c.Tree, &c.KeptTree, &c.Carried); err != nil {
			return err
		}
	}
	a.result, err = w.submit(ctx, a, a.candidate)
	if err != nil {
		return err
	}
	review := a.result.Review
	if !a.result.Passed() || !review.Objects() || a.candidate.Tree == plain.Tree {
		return nil
	}
	a.candidate = plain
	plain.ClaimsDone = false
	a.result, err = w.submit(ctx, a, plain)
	a.result.Review = review
	return err
}

// submit gives a candidate its commit, and the checks the candidate.
func (w *worker) submit(ctx context.Context, a *attempt, c check.Candidate) (_ check.Result, err error) {
	if c.Tree == c.KeptTree && !c.ClaimsDone {
		return check.Result{}, nil
	}
	c.Commit = a.held
	if c.Commit == "" || c.Tree != a.tree {
		c.Commit, err = w.runner.attemptCommit(a.round, c.Tree, c.Run.Head)
		if err != nil {
			return check.Result{}, err
		}
	}
	return w.checks.Judge(ctx, c)
}
