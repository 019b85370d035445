package satellite

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/autosure/autosure/harness/satellite/registry"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// A decision that changes the user's branch is written in this order:
//
//  1. one ref transaction moves the branch to the new commit and points a marker at it;
//  2. the commit's files enter the index and the checkout;
//  3. the journal records the decision;
//  4. the marker is deleted.
//
// Before step 1 nothing has changed. After it, finish can redo steps 2 to 4 from the marker alone.

const (
	proposalTrailer = "Autosure-Proposal: "
	lockPatience    = time.Minute
)

func marker(project *state.Project) string { return "refs/autosure/deciding/" + project.Home.Machine }

// Recover finishes an approval or a rollback that was cut short. When there is none, it only reads one ref.
func Recover(ctx context.Context, project *state.Project) error {
	if commit, err := project.Repo.Ref(marker(project)); err != nil || commit == "" {
		return err
	}
	unlock, err := lock(ctx, project)
	if err == nil {
		unlock()
	}
	return err
}

// lock takes the one lock of all decisions, and finishes what its last holder left.
func lock(ctx context.Context, project *state.Project) (unlock func(), err error) {
	file := flock.New(filepath.Join(project.Repo.CommonDir, "autosure-approval.flock"))
	patience, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	if _, err := file.TryLockContext(patience, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("another approval holds %s; try again when it has ended: %w", file.Path(), err)
	}
	unlock = func() { _ = file.Unlock() }
	if err := finish(ctx, project); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// checkout is the user's branch as it stands.
type checkout struct {
	*state.Project
	branch     string
	head, tree git.Hash
}

func openCheckout(ctx context.Context, project *state.Project) (c checkout, err error) {
	c.Project = project
	if c.branch, err = project.Repo.BranchToCommitOn(ctx); err != nil {
		return c, err
	}
	if c.head, err = project.Repo.Ref(c.branch); err != nil {
		return c, err
	}
	c.tree, err = project.Repo.TreeOf(c.head)
	return c, err
}

// commit makes tree the branch's next commit, unless uncommitted work is in its way or in one of the folders.
func (c checkout) commit(ctx context.Context, tree git.Hash, event state.Event, proposal string, folders []string) (git.Hash, error) {
	changes, err := c.Repo.DiffTrees(c.tree, tree)
	if err != nil {
		return "", err
	}
	if overlap, err := c.Repo.InTheWay(ctx, changes, folders); err != nil {
		return "", err
	} else if len(overlap) > 0 {
		return "", fmt.Errorf("uncommitted changes are in the way: %s; commit or stash them, then try again", strings.Join(overlap, ", "))
	}
	next := git.Commit{Tree: tree, Message: message(event, proposal), Sign: true}
	if c.head != "" {
		next.Parents = []git.Hash{c.head}
	}
	commit, err := c.Repo.WriteCommit(next)
	if err != nil {
		return "", err
	}
	err = c.Repo.AdvanceBranch("autosure: "+string(event.Kind),
		git.RefUpdate{Name: marker(c.Project), New: commit}, git.RefUpdate{Name: c.branch, Old: c.head, New: commit})
	if err != nil {
		return "", err
	}
	return commit, finish(context.WithoutCancel(ctx), c.Project)
}

func message(event state.Event, proposal string) string {
	if proposal == "" {
		return event.Message()
	}
	return event.Message() + proposalTrailer + proposal + "\n"
}

func finish(ctx context.Context, project *state.Project) error {
	commit, err := project.Repo.Ref(marker(project))
	if err != nil || commit == "" {
		return err
	}
	if err = carryOut(ctx, project, commit); err == nil {
		err = project.Repo.UpdateRefs(git.RefUpdate{Name: marker(project), Old: commit})
	}
	if err != nil {
		return fmt.Errorf("the decision is committed as %s, but not finished: %w; once that is fixed, any autosure command finishes it", commit.Short(), err)
	}
	return nil
}

// carryOut publishes and records a decision's commit, as far as the checkout still has it.
func carryOut(ctx context.Context, project *state.Project, hash git.Hash) error {
	repo := project.Repo
	commit, err := repo.ReadCommit(hash)
	if err != nil {
		return err
	}
	changes, err := stillInHead(repo, commit)
	if err != nil || !slices.ContainsFunc(changes, func(c git.Change) bool { return strings.HasPrefix(c.Path, registry.Dir+"/") }) {
		return err // the branch never moved, or a person has moved it on without this decision
	}
	if err := repo.CatchUp(ctx, changes); err != nil {
		return err
	}
	lines := strings.Split(strings.TrimSpace(commit.Message), "\n")
	id, ok := strings.CutPrefix(lines[len(lines)-1], proposalTrailer)
	if !ok {
		return nil
	}
	return record(project, id, state.ParseEvent(commit.Message).Kind, state.Decided{Commit: string(hash)})
}

// stillInHead gives those changes of a commit that HEAD has unaltered.
func stillInHead(repo *git.Repo, commit git.Commit) ([]git.Change, error) {
	before, err := repo.TreeOf(append(commit.Parents, "")[0])
	if err != nil {
		return nil, err
	}
	_, head, err := headOf(repo)
	if err != nil {
		return nil, err
	}
	changes, err := repo.DiffTrees(before, commit.Tree)
	return slices.DeleteFunc(changes, func(c git.Change) bool {
		now, _ := repo.Lookup(head, c.Path) // a missing path has no hash, as a deleted one has none
		return now.Hash != c.New
	}), err
}

func headOf(repo *git.Repo) (commit, tree git.Hash, err error) {
	if commit, err = repo.Resolve("HEAD"); err != nil {
		return "", "", fault.AsUsage(fmt.Errorf("the checkout has no commit to build on; make one first: %w", err))
	}
	tree, err = repo.TreeOf(commit)
	return commit, tree, err
}
