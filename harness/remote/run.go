package remote

import (
	"context"
	"fmt"

	"github.com/autosure/autosure/harness/remote/host"
	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// PublishRun pushes a run's kept work, and opens or updates its pull request.
func PublishRun(ctx context.Context, project *state.Project, typed string, options Options) error {
	view, run, err := project.Find(typed)
	if err != nil {
		return err
	}
	if run.Head == run.Base {
		return fmt.Errorf("run %s has kept nothing, so there is nothing to review; see why with: autosure report %[1]s",
			run.ID)
	}
	l, err := connect(ctx, project, options)
	if err != nil {
		return err
	}
	h, err := hostOf(ctx, l.remote)
	if err != nil {
		return err
	}
	return l.publishRun(ctx, h, view, run)
}

func (l *link) publishRun(ctx context.Context, h *host.Host, view state.View, run state.Run) error {
	if err := l.needBase(); err != nil {
		return err
	}
	if err := l.needKeptWork(run); err != nil {
		return err
	}
	base := l.Base
	if !l.within(run.Base, l.refs[branchPrefix+base]) && l.within(run.Base, l.refs[branchPrefix+l.near]) {
		base = l.near
	}
	if merged, err := l.holdsRun(ctx, l.refs[branchPrefix+base], run); merged || err != nil {
		if merged {
			l.say(fmt.Sprintf("%s on %s already holds all the kept work of %s.", base, l.remote.Name, run.ID))
		}
		return err
	}
	summary, err := report.Of(l.Project, view, run)
	if err != nil {
		return err
	}
	own, err := l.remote.Outgoing(ctx, run.Base)
	if err != nil {
		return err
	}
	err = l.push(ctx, func() ([]git.RefUpdate, error) {
		tip, err := l.runTip(run, l.Squash)
		if err == nil && tip == "" {
			err = fault.Usage(fmt.Sprintf("nothing was pushed: %s on %s has commits that this run did not make, "+
				"and autosure never overwrites those.\n"+
				"If another clone continued the run, use `autosure sync`. "+
				"Otherwise merge your %[1]s with it on a branch of your own", run.ID.Branch(), l.remote.Name))
		}
		return []git.RefUpdate{l.update(run.ID.RemoteRef(), tip)}, err
	})
	if err != nil {
		return err
	}
	if len(own) > 0 {
		l.say(fmt.Sprintf("The run's base brings along %s that %s did not have.",
			state.Count(len(own), "commit"), l.remote.Name))
	}
	_, err = l.open(ctx, h, host.Request{Head: run.ID.Branch(), Base: base, Title: run.Title, Body: summary.Markdown()})
	return err
}

func (l *link) needKeptWork(run state.Run) error {
	if !l.Repo.HasCommit(run.Head) {
		return fault.Usage(fmt.Sprintf("this clone has the record of %s but not its commits; "+
			"use `autosure sync --push %[1]s` where it ran, then `autosure sync` here", run.ID))
	}
	return nil
}

// holdsRun reports whether merging the run into tip would change nothing, as after any kind of merge.
func (l *link) holdsRun(ctx context.Context, tip git.Hash, run state.Run) (bool, error) {
	fork, err := l.Repo.MergeBase(ctx, tip, run.Head)
	if err != nil || fork == "" {
		return false, err
	}
	merged, current, err := l.merge(ctx, fork, tip, run.Head)
	return merged == current && err == nil, err
}

// merge gives the tree that merging theirs into ours would make, which is empty after a conflict, and the tree of ours.
func (l *link) merge(ctx context.Context, base, ours, theirs git.Hash) (merged, before git.Hash, err error) {
	trees := []git.Hash{base, ours, theirs}
	for i, commit := range trees {
		trees[i], err = l.Repo.TreeOf(commit)
		if err != nil {
			return "", "", err
		}
	}
	merged, _, err = l.Repo.MergeTrees(ctx, trees[0], trees[1], trees[2])
	return merged, trees[1], err
}

// runTip gives the commit that the remote's copy of a run's branch should move to. It is empty
// when moving it would drop a commit that this run did not make.
func (l *link) runTip(run state.Run, squash bool) (git.Hash, error) {
	there := l.refs[run.ID.RemoteRef()]
	stands := there
	if of := l.squashedFrom(run, there); of == run.Head && squash {
		return there, nil
	} else if of != "" {
		stands = of
	}
	switch {
	case there == "" || l.within(stands, run.Head):
	case !squash && l.within(run.Head, there):
		return there, nil // A reviewer has built on all that was kept.
	default:
		return "", nil
	}
	if !squash || run.Head == run.Base {
		return run.Head, nil
	}
	commit, err := l.squashOf(run, run.Head)
	if err != nil {
		return "", err
	}
	return l.Repo.WriteCommit(commit)
}

// squashOf gives the one commit that stands for a run up to head.
func (l *link) squashOf(run state.Run, head git.Hash) (git.Commit, error) {
	tree, err := l.Repo.TreeOf(head)
	message := state.Event{Subject: run.Title, Run: run.ID, Attempt: head}.Message()
	return git.Commit{Tree: tree, Parents: []git.Hash{run.Base}, Message: message, Sign: true}, err
}

// squashedFrom gives the kept commit that a squash stands for. A commit that a person has amended
// keeps its trailers, so only the same tree, parent and message count.
func (l *link) squashedFrom(run state.Run, squash git.Hash) git.Hash {
	found, err := l.Repo.ReadCommit(squash)
	if err != nil {
		return ""
	}
	head := state.ParseEvent(found.Message).Attempt
	if made, err := l.squashOf(run, head); err != nil || !sameContent(found, made) {
		return ""
	}
	return head
}

func sameContent(a, b git.Commit) bool {
	return a.Tree == b.Tree && a.Message == b.Message && len(a.Parents) == 1 && len(b.Parents) == 1 &&
		a.Parents[0] == b.Parents[0]
}
