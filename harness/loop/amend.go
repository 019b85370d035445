package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// playAmendment makes a round, with no agent, of what a person has asked for. No other job runs meanwhile.
func (w *worker) playAmendment(ctx context.Context, a *attempt) error {
	if err := w.amend(ctx, a); err != nil {
		return err
	}
	if _, err := w.runner.record(a); err != nil || a.task == nil {
		return err
	}
	return w.runner.loadTasks(ctx)
}

// amend makes the amendment's attempt, and judges it.
func (w *worker) amend(ctx context.Context, a *attempt) (err error) {
	r := w.runner
	record, asked := r.recorder.state().Run, a.job.Amendment()
	a.round = state.Round{N: r.scheduler.number(), Started: time.Now().UTC(), From: cmp.Or(asked.Onto, record.Head)}
	before, after, err := r.changeFor(ctx, a)
	if err != nil {
		return cutOff(ctx, err)
	}
	ours := a.round.From
	if asked.Adopt != "" {
		ours = record.Head
	}
	var trees [4]git.Hash
	for i, commit := range []git.Hash{before, ours, after, a.round.From} {
		trees[i], err = r.repo.TreeOf(commit)
		if err != nil {
			return err
		}
	}
	a.start = trees[3]
	a.tree, a.conflicts, err = r.mergeAmendment(ctx, asked, trees[0], trees[1], trees[2])
	if err != nil {
		return cutOff(ctx, err)
	}
	if len(a.conflicts) > 0 && !asked.Merges() {
		a.tree = a.start
		a.end(state.Reverted, state.Conflict)
		a.result.Detail = fact.Of("It conflicts with other kept work, in {1}.", a.conflicts)
		a.result.Advice = fact.Of("Ask the agent for it with: autosure resume {1} --message TEXT", record.ID)
		return nil
	}
	if asked.Accept > 0 {
		a.tree, err = r.trim(a, a.start)
	}
	switch {
	case err != nil, a.task == nil:
	case asked.Accept > 0:
		err = r.tasks.tick(append(r.keptWithTask(a), *a.task), &a.tree)
	default:
		a.tree, err = r.tasks.untick(*a.task, a.tree)
	}
	if err != nil {
		return err
	}
	a.edited = a.tree != a.start || len(a.conflicts) > 0
	return w.judgeAmendment(ctx, a, 0)
}

// mergeAmendment merges three trees. Ticks in the plan never conflict: they follow from which tasks are done.
func (r *runner) mergeAmendment(
	ctx context.Context, asked state.Amendment, base, ours, theirs git.Hash,
) (tree git.Hash, conflicts []string, err error) {
	if !asked.Merges() {
		theirs, err = r.tasks.file.copyOver(theirs, base)
	} else if plain, ticked, ok := checkout.MergeTicks(r.repo, r.tasks.file.inTree, ours, theirs); ok {
		ours, theirs = plain, ticked
	}
	if err != nil {
		return "", nil, err
	}
	return r.repo.MergeWithMarkers(ctx, base, ours, theirs)
}

// changeFor gives the two commits whose difference an amendment makes, and words its round.
//
//fact:verbatim a commit's subject
func (r *runner) changeFor(ctx context.Context, a *attempt) (before, after git.Hash, err error) {
	record, asked, round := r.recorder.state(), a.job.Amendment(), &a.round
	if asked.Adopt != "" {
		round.Summary = "Take in the commits that people pushed, up to " + asked.Adopt.Short()
		return asked.Since, asked.Adopt, nil
	}
	if asked.Onto != "" {
		round.Summary = "Rebase onto " + asked.Onto.Short()
		before, err = r.workBase(ctx, asked.Onto)
		return before, record.Head, err
	}
	view, err := r.host.Journal.View()
	if err != nil {
		return "", "", err
	}
	named, err := view.Round(record.ID, asked.Accept+asked.Drop)
	if err != nil {
		return "", "", err
	}
	round.Item, round.ItemN = named.Item, named.ItemN
	if err := r.findTask(view, a, named); err != nil {
		return "", "", err
	}
	subject, body := named.Describe()
	if asked.Accept > 0 {
		round.Summary = fmt.Sprintf("%s\n\n%s", subject, body)
		if named.Attempt == "" || named.Verdict == state.Kept && !slices.Contains(record.Dropped, named.N) {
			return record.Head, record.Head, nil
		}
		return named.From, named.Attempt, nil
	}
	round.Summary = fmt.Sprintf("Drop round %d: %s", named.N, subject)
	kept, err := r.repo.ReadCommit(named.Commit)
	if err != nil {
		return "", "", err
	}
	return named.Commit, kept.Parents[0], nil
}

// workBase gives the commit whose difference to the kept work is what onto lacks.
func (r *runner) workBase(ctx context.Context, onto git.Hash) (git.Hash, error) {
	record := r.recorder.state().Run
	work := checkout.ApplyOptions{Base: record.Base, Head: record.Head, Plan: r.tasks.file.inTree}
	return checkout.WorkBase(ctx, r.repo, work, onto)
}

// amendedItems gives the tasks for which an amendment's attempt is checked: the accepted one, or all that stay done.
func (r *runner) amendedItems(a *attempt) []string {
	asked := a.job.Amendment()
	own := r.tasks.realName(&state.Item{N: a.round.ItemN, Name: a.round.Item})
	if asked.Accept > 0 {
		return []string{own}
	}
	done := slices.DeleteFunc(r.tasks.done(), func(name string) bool { return asked.Drop > 0 && name == own })
	if len(done) == 0 && own != "" && checksEachItem(r.opts) {
		return nil
	}
	return closingItems(done, r.opts)
}

// judgeAmendment takes an amendment's attempt through the checks. turn is how long an agent has worked on it.
func (w *worker) judgeAmendment(ctx context.Context, a *attempt, turn time.Duration) error {
	r := w.runner
	s, asked := r.recorder.state(), a.job.Amendment()
	if err := w.hold(a); err != nil {
		return err
	}
	a.carried = append(r.tasks.with(state.ItemCarried), r.keptWithTask(a)...)
	record := s.Run
	record.Head = a.round.From
	c, err := candidateAt(r.repo, check.Rearranged, record)
	if err != nil {
		return err
	}
	c.Tree, c.Round, c.Turn, c.Summary = a.tree, a.round.N, turn, a.round.Summary
	switch {
	case asked.Accept > 0:
		c.Occasion = check.Accepted
	case s.Rebase != nil:
		c.Conflicts = s.Rebase.Conflicts
		c.Merged, err = r.repo.TreeOf(s.Rebase.Merged)
	case asked.Merges():
		c.Merged, c.Conflicts = a.tree, a.conflicts
	}
	if err != nil {
		return err
	}
	a.candidate = c
	differs := c.Tree != c.KeptTree
	if differs || len(c.Conflicts) > 0 {
		c.Commit, err = r.attemptCommit(a.round, c.Tree, record.Head)
		if err == nil {
			a.result, err = judgeResult(ctx, w.checks, c, r.amendedItems(a))
		}
	}
	a.round.Verdict = s.AmendmentVerdict(a.job, a.result.Reason, differs)
	if asked.Accept > 0 && a.result.Passed() {
		a.result.Evidence, a.result.Detail = state.Accepted, fact.Of("A person accepted round {1}.", asked.Accept)
	}
	if asked.Onto != "" && a.round.Verdict == state.Unchanged {
		a.result.Detail = fact.Of("The work adds nothing to {1}, so there is nothing to apply.", asked.Onto.Short())
	}
	return a.unjudged(ctx, err)
}

// describeKeptWork words the one commit that a rebase makes of it. Passing on the new base does not take back that
// a round changed expectations or was kept on a person's word, so such evidence goes to the rebase's round.
func (r *runner) describeKeptWork(rebase *state.Round) (subject, body string, err error) {
	view, err := r.host.Journal.View()
	if err != nil {
		return "", "", err
	}
	record := r.recorder.state().Run
	rounds, err := view.Rounds(record.ID, 1, record.Last)
	if err != nil {
		return "", "", err
	}
	for _, round := range rounds {
		doubtful := round.Evidence == state.ChangedExpectations || round.Evidence == state.Accepted
		if doubtful && !slices.Contains(record.Dropped, round.N) && rebase.Evidence != state.ChangedExpectations {
			rebase.Evidence = round.Evidence
		}
	}
	return view.Changes(record)
}

// rebasePrompt asks the agent to mend rebased work.
func (r *runner) rebasePrompt(b briefing, rebase state.Rebase) (string, error) {
	record := r.recorder.state().Run
	b.Goal, b.Conflicts, b.Base, b.Kept = r.goal, rebase.Conflicts, record.Base, record.Head
	b.EachItem = checksEachItem(r.opts)
	if earlier, _ := r.memory.rounds(""); len(earlier) > 0 {
		last := earlier[len(earlier)-1]
		b.Problem, b.Failing = last.Detail, last.Output
		if last.Review.Vetoes() {
			b.Findings = last.Review.Findings
		}
	}
	return r.prompts.render("rebase.md", b)
}
