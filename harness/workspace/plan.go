package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/autosure/autosure/state/git"
)

// lookBack bounds the search for the kept commit at which an earlier apply stopped.
const lookBack = 200

// position is the state of a checkout: its commit, and the trees of that commit, its index and its files.
type position struct{ head, committed, staged, files git.Hash }

// applier works out where Apply takes the checkout.
type applier struct {
	ApplyOptions
	ctx  context.Context
	repo *git.Repo
	now  position
	base git.Commit
	kept []git.Commit // oldest first

	replayed int
}

func (a *applier) plan() (next position, how How, err error) {
	if done, err := a.repo.IsAncestor(a.Head, a.now.head); done || err != nil || a.Head == a.Base || a.Head == "" {
		return a.now, AlreadyApplied, err
	}
	if err := a.readKept(); err != nil {
		return next, how, err
	}
	next, how, err = a.commit()
	if err == nil {
		next.staged, err = a.merge(a.now.committed, a.now.staged, next.committed, "commit or stash your changes to them, then apply again")
	}
	if _, conflict := errors.AsType[*ConflictError](err); conflict && a.BaseUncommitted && a.now.files != a.now.committed {
		next, how, err = a.now, FilesOnly, nil
	}
	switch {
	case err != nil:
	case a.BaseUncommitted && a.now.files != a.now.committed:
		next.files, _, err = a.remainder(a.now.files)
	default:
		next.files, err = a.merge(a.now.committed, a.now.files, next.committed, "commit or stash your changes to them, then apply again")
	}
	return next, how, err
}

func (a *applier) readKept() (err error) {
	for at := a.Head; at != a.Base; {
		commit, err := a.repo.ReadCommit(at)
		if err != nil {
			return err
		}
		if len(commit.Parents) == 0 {
			return fmt.Errorf("commit %s does not descend from the run's base %s; run `autosure audit`", a.Head.Short(), a.Base.Short())
		}
		a.kept, at = append(a.kept, commit), commit.Parents[0]
	}
	slices.Reverse(a.kept)
	a.base, err = a.repo.ReadCommit(a.Base)
	return err
}

// commit gives the branch's new tip.
func (a *applier) commit() (next position, how How, err error) {
	behind, err := a.repo.IsAncestor(a.now.head, a.Head)
	if err != nil {
		return next, how, err
	}
	shared, err := a.repo.IsAncestor(a.Base, a.now.head)
	if err != nil {
		return next, how, err
	}
	// The base of uncommitted changes must never become part of the user's history.
	if (behind || a.now.head == "") && (shared || !a.BaseUncommitted) && !a.Squash {
		if at := slices.IndexFunc(a.kept, func(c git.Commit) bool { return c.Parents[0] == a.now.head }); at > 0 {
			a.kept = a.kept[at:]
		}
		return position{head: a.Head, committed: a.kept[len(a.kept)-1].Tree}, FastForward, nil
	}
	if shared {
		if err := a.skipMerged(); err != nil {
			return next, how, err
		}
	}
	tree, applied, err := a.remainder(a.now.committed)
	if err != nil || tree == a.now.committed {
		return a.now, FilesOnly, err
	}
	commit := git.Commit{Tree: tree, Parents: parents(a.now.head), Message: cmp.Or(a.Message, "Apply the work of an autosure run"), Sign: true}
	switch how = Squashed; {
	case a.Squash:
	case shared:
		commit.Parents, how = append(commit.Parents, a.Head), Merged
	default:
		// Where only the sum of the commits applies cleanly, it goes in as one.
		if next, err = a.replay(applied); err == nil && next.committed == tree {
			return next, Replayed, nil
		}
	}
	next.committed = tree
	next.head, err = a.repo.WriteCommit(commit)
	return next, how, err
}

// skipMerged leaves out the kept commits that the branch already holds.
func (a *applier) skipMerged() error {
	common, err := a.repo.MergeBase(a.ctx, a.now.head, a.Head)
	if at := slices.IndexFunc(a.kept, func(c git.Commit) bool { return c.Parents[0] == common }); at > 0 {
		a.base, a.kept = a.kept[at-1], a.kept[at:]
	}
	return err
}

// remainder adds the work to a tree. After a conflict it checks whether an earlier apply
// put in the first few commits, and if so adds only the rest.
func (a *applier) remainder(tree git.Hash) (result git.Hash, applied int, err error) {
	next, last := fmt.Sprintf("resolve it by hand after `git merge %s`", a.Head.Short()), len(a.kept)-1
	if a.BaseUncommitted {
		next = fmt.Sprintf("commit your changes, then resolve it by hand after `git cherry-pick %s..%s`", a.Base.Short(), a.Head.Short())
	}
	result, err = a.merge(a.base.Tree, tree, a.kept[last].Tree, next)
	for i := last - 1; err != nil && i >= max(0, last-lookBack) && a.ctx.Err() == nil; i-- {
		if same, _ := a.merge(a.base.Tree, tree, a.kept[i].Tree, next); same == tree {
			result, err = a.merge(a.kept[i].Tree, tree, a.kept[last].Tree, next)
			return result, i + 1, err
		}
	}
	return result, 0, err
}

// replay repeats the kept commits, from the given one on, on top of HEAD.
func (a *applier) replay(from int) (position, error) {
	next, replayed := a.now, 0
	for i, commit := range a.kept[from:] {
		before := a.base.Tree
		if from+i > 0 {
			before = a.kept[from+i-1].Tree
		}
		tree, err := a.merge(before, next.committed, commit.Tree, "")
		if err == nil && tree != next.committed {
			replayed, next.committed = replayed+1, tree
			next.head, err = a.repo.WriteCommit(git.Commit{Tree: tree, Parents: parents(next.head), Message: commit.Message, Sign: true})
		}
		if err != nil {
			return next, err
		}
	}
	a.replayed = replayed
	return next, nil
}

func (a *applier) merge(base, ours, theirs git.Hash, next string) (git.Hash, error) {
	tree, conflicts, err := a.repo.MergeTrees(a.ctx, base, ours, theirs)
	if len(conflicts) > 0 {
		return "", &ConflictError{conflicts, next}
	}
	return tree, err
}
