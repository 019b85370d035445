package loop

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/workspace/sandbox"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
)

// Judge runs a run's checks outside any loop, in workspaces of its own. It records nothing.
type Judge struct {
	suite     *check.Suite
	sandboxes *sandbox.Provider
	workspace *sandbox.Checks
	checks    check.List
	record    state.Run
	// names is as realNames gives it.
	names map[int]string
	// done names the finished tasks.
	done []string
}

// OpenJudge gives the judge of a run with these options. Close it after use.
func OpenJudge(project *state.Project, record state.Run, opts config.Options) (*Judge, error) {
	cfg, err := project.Config()
	if err != nil {
		return nil, err
	}
	suite, err := check.NewSuite(project.Repo, record.Base, opts)
	if err != nil {
		return nil, err
	}
	view, err := project.Journal.View()
	if err != nil {
		return nil, err
	}
	names, err := realNames(project, view, record, opts)
	if err != nil {
		return nil, err
	}
	// Under another name it leaves the run's own workspaces and logs alone.
	owner := state.Run{ID: record.ID, Started: time.UnixMilli(0)}
	opts.InPlace = false
	sandboxes := &sandbox.Provider{
		Project: project, Config: cfg, Options: opts, Run: owner, Machine: sandbox.NewMachine(),
		Say: func(string) {}, Show: func(int, string) {},
	}
	j := &Judge{suite: suite, sandboxes: sandboxes, workspace: sandboxes.ForChecks(), record: record, names: names}
	j.checks = suite.For(check.Tools{Workspace: j.workspace, Incumbent: sandboxes.ForChecks()})
	items, err := view.Items(record)
	for _, item := range items {
		if item.Status == state.ItemDone {
			j.done = append(j.done, cmp.Or(names[item.N], item.Name))
		}
	}
	return j, err
}

// Close gives the workspaces back.
func (j *Judge) Close() { j.sandboxes.Close() }

// Recheck says whether the last of these kept rounds passes from a clean set-up. The checks are told of the round
// and its task. A drop or a rebase answers for the tasks of the rounds before it.
func (j *Judge) Recheck(ctx context.Context, kept []state.Round) (check.Result, error) {
	record, round := j.record, kept[len(kept)-1]
	record.Head = round.Commit
	c, err := candidateAt(j.suite.Repo, check.Recheck, record)
	if err != nil {
		return check.Result{}, err
	}
	c.Round = round.N
	name := func(round state.Round) string { return cmp.Or(j.names[round.ItemN], round.Item) }
	rearranges := func(round state.Round) bool { return round.Amendment.Drop > 0 || round.Amendment.Merges() }
	items := []string{name(round)}
	if rearranges(round) && record.Batch.Total > 0 && checksEachItem(j.suite.Options) {
		items = nil
		for _, earlier := range kept {
			if earlier.ItemN > 0 && !rearranges(earlier) && !slices.Contains(record.Dropped, earlier.N) {
				items = append(items, name(earlier))
			}
		}
	}
	j.workspace.Reset()
	return judgeResult(ctx, j.checks, c, slices.Compact(items))
}

// RecheckResult says whether a commit that holds all the kept work passes from a clean set-up.
func (j *Judge) RecheckResult(ctx context.Context, commit git.Hash) (check.Result, error) {
	record := j.record
	record.Head = commit
	c, err := candidateAt(j.suite.Repo, check.Recheck, record)
	if err != nil {
		return check.Result{}, err
	}
	j.workspace.Reset()
	return judgeResult(ctx, j.checks, c, closingItems(j.done, j.suite.Options))
}

// Replay has the run's agent make a first round on the run's base, and reports whether that would be kept.
func (j *Judge) Replay(ctx context.Context, goal string) (outcome agent.Outcome, kept bool, err error) {
	record, repo := j.record, j.suite.Repo
	record.Head = record.Base
	c, err := candidateAt(repo, check.Rehearsal, record)
	if err != nil {
		return outcome, false, err
	}
	j.workspace.Reset()
	base, err := j.checks.Judge(ctx, c)
	if err != nil {
		return outcome, false, err
	}
	c.Run.Repair, c.Run.Metric, c.Run.Flaky = base.Reason == state.VerifyFailed, base.Metric, base.Flaky
	c.Run.Counts = base.Counts
	b := briefing{Round: 1, Goal: goal, Brief: true, Repair: c.Run.Repair, Failing: base.Output}
	outcome, tree, err := j.turn(ctx, c, b)
	if err != nil || outcome.Cause != "" || tree == c.Tree {
		return outcome, false, err
	}
	c.Occasion, c.Round, c.Tree = check.Round, 1, tree
	c.Commit, err = repo.WriteCommit(git.Commit{
		Tree: tree, Parents: []git.Hash{record.Base}, Message: "Replay a round\n",
	})
	if err != nil {
		return outcome, false, err
	}
	result, err := j.checks.Judge(ctx, c)
	return outcome, result.Passed() && (j.suite.Options.Until == "" || result.Reached == state.UntilPassed), err
}

// turn runs the agent once on the base, and gives the tree that it left.
func (j *Judge) turn(
	ctx context.Context, base check.Candidate, b briefing,
) (outcome agent.Outcome, _ git.Hash, err error) {
	checkout := j.suite.Repo.Root
	agents, err := Vet(checkout, j.sandboxes.Options)
	if err != nil {
		return outcome, "", err
	}
	prompts, err := loadPrompts(checkout, j.suite, false)
	if err != nil {
		return outcome, "", err
	}
	box, err := j.sandboxes.ForAgent(ctx, base.Commit, agents.Workers[:1])
	if err != nil {
		return outcome, "", err
	}
	// An earlier replay must leave this one nothing.
	if err := box.Clean(ctx, base.Tree); err != nil {
		return outcome, "", err
	}
	if err := box.Prepare(ctx, base.Tree); err != nil {
		return outcome, "", err
	}
	turn := box.Turn(1, "")
	b.NotesFile = box.NotesFile()
	turn.Prompt, err = prompts.render("round.md", b)
	if err != nil {
		return outcome, "", err
	}
	outcome = agents.Workers[0].Turn(ctx, turn)
	snapshot, err := box.Snapshot(ctx)
	return outcome, snapshot.Tree, err
}
