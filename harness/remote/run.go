package remote

import (
	"context"
	"errors"

	"github.com/autosure/autosure/harness/remote/host"
	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// PushedError says that nothing was pushed, because people have pushed commits that the run's work lacks.
type PushedError struct {
	Run state.ID
	// Adoption takes them in.
	Adoption state.Amendment
}

func (e *PushedError) Error() string { return e.Words().String() }

// Words gives the message.
func (e *PushedError) Words() *fact.Fact {
	return fact.Of("nothing was pushed: people have pushed to {1}, and autosure never overwrites that. "+
		"Take their commits in with: autosure pr {2}", e.Run.Branch(), e.Run)
}

// PublishRun pushes a run's kept work, and opens or updates its pull request.
func PublishRun(ctx context.Context, project *state.Project, typed string, options Options) error {
	view, run, err := project.Find(typed)
	if err == nil {
		err = needSomethingKept(run)
	}
	if err != nil {
		return err
	}
	l, h, err := connectForPull(ctx, project, options)
	if err == nil {
		_, err = l.publishRun(ctx, h, view, run)
	}
	return err
}

func needSomethingKept(run state.Run) error {
	if run.Head == run.Base {
		return fact.Error("run {1} has kept nothing, so there is nothing to review; see why with: autosure report {1}",
			run.ID)
	}
	return nil
}

// publishRun gives no pull request if the work is merged already, or the remote has no API.
func (l *link) publishRun(ctx context.Context, h *host.Host, view state.View, run state.Run) (host.Pull, error) {
	if err := errors.Join(l.upstream.needBase(), l.needKeptWork(run)); err != nil {
		return host.Pull{}, err
	}
	into := l.upstream
	if !l.within(run.Base, l.baseTip()) && l.within(run.Base, into.refs[branchPrefix+into.near]) {
		into.Base = into.near
	}
	merged, err := l.holdsRun(ctx, l.baseTip(), run)
	if merged {
		l.say(fact.Of("{1} on {2} already holds all the kept work of {3}.", into.Base, into.remote.Name, run.ID))
	}
	if merged || err != nil {
		return host.Pull{}, err
	}
	own, err := l.unpublished(ctx, run.Base)
	if err == nil {
		err = l.pushRun(ctx, view, run, l.Squash)
	}
	if err != nil {
		return host.Pull{}, err
	}
	if len(own) > 0 {
		l.say(fact.Of("The run's base brings along {1} that {2} did not have.",
			fact.Of("{1} commits", len(own)), l.remote.Name))
	}
	return l.openRun(ctx, h, view, run)
}

func (l *link) openRun(ctx context.Context, h *host.Host, view state.View, run state.Run) (host.Pull, error) {
	body, err := l.describeRun(h, view, run)
	if err != nil {
		return host.Pull{}, err
	}
	return l.open(ctx, h, host.Request{Head: run.ID.Branch(), Base: l.upstream.Base, Title: run.Title, Body: body})
}

// describeRun gives the body of a run's pull request. Only the words that close its issue are live.
func (l *link) describeRun(h *host.Host, view state.View, run state.Run) (string, error) {
	summary, err := report.Of(l.Project, view, run)
	if err != nil {
		return "", err
	}
	options, err := view.Options(run.ID)
	if options.Issue != "" {
		summary.Goal = run.Title // Not everybody who can read the pull request may be able to read the issue.
	}
	if h != nil && h.Reference(string(options.Issue)) != "" {
		return "Closes " + h.Reference(string(options.Issue)) + "\n\n" + summary.Markdown(), err
	}
	return summary.Markdown(), err
}

// pushRun brings the remote's copy of a run's branch up to the kept work.
func (l *link) pushRun(ctx context.Context, view state.View, run state.Run, squash bool) error {
	return l.push(ctx, func() ([]git.RefUpdate, error) {
		branch := l.branchOf(view, run)
		tip, err := branch.next(squash)
		if err != nil || tip != "" {
			return []git.RefUpdate{l.update(run.ID.RemoteRef(), tip)}, err
		}
		adoption, err := branch.adoption(ctx)
		switch {
		case err != nil:
			return nil, err
		case adoption.Set():
			return nil, fault.AsUsage(&PushedError{run.ID, adoption})
		}
		return nil, fault.Usage("nothing was pushed: {1} on {2} has rounds that this clone does not know, "+
			"and autosure never overwrites those.\nIf another clone continued the run, use `autosure sync`. "+
			"Otherwise merge your {1} with it on a branch of your own", run.ID.Branch(), l.remote.Name)
	})
}

func (l *link) needKeptWork(run state.Run) error {
	if !l.Repo.HasCommit(run.Head) {
		return fault.Usage("this clone has the record of {1} but not its commits; "+
			"use `autosure sync --push {1}` where it ran, then `autosure sync` here", run.ID)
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
