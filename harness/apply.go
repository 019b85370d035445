package harness

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/loop"
	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/harness/workspace/sandbox"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// ApplyOptions say how a run's work is brought into the checkout.
type ApplyOptions struct {
	Squash, NoVerify bool
	// Recheck lets the checks of a run that began elsewhere run here.
	Recheck bool
	Say     func(line *fact.Fact)
}

// Apply brings a run's kept work into the checkout. A tree that no check has seen is checked before anything changes.
func Apply(ctx context.Context, project *state.Project, view state.View, record state.Run, o ApplyOptions) error {
	if err := applicable(project.Repo, record); err != nil {
		return err
	}
	if err := warn(view, record, o.Say); err != nil {
		return err
	}
	subject, body, err := view.Changes(record)
	if err != nil {
		return err
	}
	stored, err := view.Options(record.ID)
	if err != nil {
		return err
	}
	message := state.Event{Subject: subject, Body: body, Run: record.ID}.Message()
	plan, err := checkout.PlanApply(ctx, project.Repo, checkout.ApplyOptions{
		Base: record.Base, Head: record.Head, Squash: o.Squash, Message: message, Plan: stored.Plan,
		WayOut: fact.Of("have the agent resolve it with `autosure rebase {1}`", record.ID),
	})
	if err != nil {
		return err
	}
	if err := refuseReverted(ctx, project, record, plan); err != nil {
		return err
	}
	if err := checkResult(ctx, project, view, record, plan, o); err != nil {
		return err
	}
	if err := plan.Apply(ctx); err != nil {
		return err
	}
	o.Say(plan.Summary())
	locks := slices.DeleteFunc(slices.Clone(plan.Files), func(file string) bool {
		return !sandbox.DeclaresDependencies(file)
	})
	if len(locks) > 0 {
		o.Say(fact.Of("The dependencies changed, in {1}. Install them again.", locks))
	}
	return recordApplied(project, record, plan)
}

func applicable(repo *git.Repo, record state.Run) error {
	switch {
	case record.Head == record.Base && record.Work != record.Base:
		return fact.Error("{1} has kept nothing, since its work fails the checks; go on with: autosure resume {1}, "+
			"or see that work with: git diff {2} {3}", record.ID, record.Base.Short(), record.Work.Short())
	case record.Head == record.Base:
		return fact.Error("{1} has kept nothing, so there is nothing to apply; see why with: autosure log {1}",
			record.ID)
	case !repo.HasCommit(record.Head):
		return fault.Usage("this clone lacks the commits of {1}; fetch them with: autosure sync", record.ID)
	}
	return nil
}

// refuseReverted keeps work from counting as applied whose commits the branch holds, together with their revert.
func refuseReverted(ctx context.Context, project *state.Project, record state.Run, plan *checkout.Plan) error {
	if plan.How != checkout.AlreadyApplied {
		return nil
	}
	undone, err := project.Undone(ctx, record)
	if revert := undone[record.ID]; revert != "" && record.Applied.Branch == plan.Branch {
		return fact.Error("nothing was changed: {1} was applied, and commit {2} reverted it. To bring it back, "+
			"use: git revert {2}", record.ID, revert.Short())
	}
	return err
}

// warn says all that a person should know before merging.
func warn(view state.View, record state.Run, say func(*fact.Fact)) error {
	entries, err := view.Attention(record)
	if len(entries) > 0 {
		say(fact.Of("Look at before merging:"))
	}
	for _, entry := range entries {
		say(fact.Of("  {1}", report.Mind(entry)))
	}
	if record.Reason == state.RecheckFailed {
		say(fact.Of("Warning: {1}", state.Within(record.Words(), state.Opening, 300)))
	}
	return err
}

// checkResult runs the run's checks on what the checkout is about to hold, unless they have passed on just that.
func checkResult(
	ctx context.Context, project *state.Project, view state.View, record state.Run, plan *checkout.Plan, o ApplyOptions,
) error {
	if o.NoVerify || plan.How == checkout.AlreadyApplied {
		return nil
	}
	// Work that was made on uncommitted changes may need them. Other work must not answer for them.
	tree := plan.Tree
	if plan.OnUncommitted {
		tree = plan.WorkingTree
	}
	checked, err := project.Repo.TreeOf(record.Head)
	failedBefore := record.Reason == state.RecheckFailed
	if err != nil || tree == checked && !failedBefore {
		return err
	}
	cfg, err := project.Config()
	if err != nil {
		return err
	}
	local, known, err := OptionsOf(project, view, record, cfg)
	opts := local.Options
	switch {
	case err != nil, opts.Verify == "" && opts.Holdout == "":
		return err
	case !known && !o.Recheck:
		return fault.Usage("nothing was changed: no check has seen the merged result, "+
			"and {1} began in another clone, so its commands do not run unasked. Add --recheck to run `{2}` on the "+
			"result, or --no-verify to skip that",
			record.ID, state.Brief(strings.TrimPrefix(*cmp.Or(opts.Setup, new(""))+"; ", "; ")+opts.Verify, 300))
	}
	if tree != checked {
		o.Say(fact.Of("No check has seen the merged result, so the run's checks judge it first."))
	}
	commit, err := project.Repo.WriteCommit(git.Commit{
		Tree: tree, Parents: []git.Hash{plan.Commit}, Message: "Check before apply\n",
	})
	if tree == plan.Tree {
		commit = plan.Commit
	}
	if err != nil {
		return err
	}
	judge, err := loop.OpenJudge(project, record, opts)
	if err != nil {
		return err
	}
	defer judge.Close()
	result, err := judge.RecheckResult(ctx, commit)
	if err != nil || result.Passed() {
		return err
	}

	if failedBefore {
		return fact.Error("nothing was changed: from a clean set-up, {1}. Have the agent fix it with `autosure "+
			"resume {2} --message TEXT`, or apply it anyway with --no-verify", result.Detail, record.ID)
	}

	why := fact.Of("nothing was changed: on the merged result, {1}. Have the agent fix it with `autosure rebase "+
		"{2}`, or apply it anyway with --no-verify", result.Detail, record.ID)
	return fact.Lines(why, fact.Text(result.Output)).Err()

}

// recordApplied leaves alone the record of a run that began elsewhere, which its own clone may still be writing.
func recordApplied(project *state.Project, record state.Run, plan *checkout.Plan) error {
	if _, known, err := project.Home.Local(record); err != nil || !known {
		return err
	}
	applied := state.Applied{Head: record.Head, Branch: plan.Branch, Commit: plan.Commit}
	for _, file := range plan.Files {
		if plan.How == checkout.FilesOnly && applied.Uncommitted == "" && project.EditedSince(plan.Commit, file) {
			applied.Uncommitted = file
		}
	}
	if last := record.Applied; plan.How == checkout.AlreadyApplied && last != nil && last.Commit == plan.Commit {
		applied.Uncommitted = last.Uncommitted
	}
	err := project.Journal.Append(func(tx *state.Tx) error {
		now, err := tx.Run(record.ID)
		if err == nil {
			_, _, err = run.Apply(tx, project.Home, run.State{Run: now}, time.Now(), run.Applied{Applied: applied})
		}
		return err
	})
	if err != nil {
		return fact.Error("the work is applied, but the journal could not record that: {1}", err)
	}
	return nil
}
