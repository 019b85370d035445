package checkout

import (
	"context"
	"slices"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// Unfinished reports whether a change to the checkout was cut short, and waits for Finish.
func Unfinished(project *state.Project) (bool, error) {
	ref, _, err := pending(project)
	if err != nil || ref == "" {
		return false, err
	}
	file := lockFile(project.Repo)
	defer file.Close()
	return file.TryLock() // its holder is still at work
}

// Finish completes an apply, approval or rollback that was cut short, and reports whether that
// changed the checkout. When there is none, it only reads two refs.
func Finish(ctx context.Context, project *state.Project, record Recorder) (changed bool, err error) {
	if ref, _, err := pending(project); err != nil || ref == "" {
		return false, err
	}
	file := lockFile(project.Repo)
	defer file.Close()
	if held, err := file.TryLock(); !held {
		return false, err // its holder is still at work
	}
	ref, hash, err := pending(project)
	if err != nil || ref == "" {
		return false, err
	}
	if ref == intentRef(project.Repo) {
		changed, err = finishIntent(ctx, project.Repo, hash, record)
	} else {
		changed, err = finishDecision(ctx, project.Repo, hash, record)
	}
	if err != nil {
		return false, cannotFinish(ref, err)
	}
	return changed, deleteRef(project.Repo, ref)
}

// pending gives the ref that holds an unfinished change, if there is one, and its value.
func pending(project *state.Project) (string, git.Hash, error) {
	for _, ref := range []string{intentRef(project.Repo), "refs/autosure/deciding/" + project.Home.Machine} {
		if hash, err := project.Repo.Ref(ref); err != nil || hash != "" {
			return ref, hash, err
		}
	}
	return "", "", nil
}

func cannotFinish(ref string, cause error) error {
	return fact.Error("a change to the checkout was cut short and cannot be finished: {1}; once that is fixed, "+
		"any autosure command finishes it, or give it up with `git update-ref -d {2}`", cause, ref)
}

// finishIntent does what is left of a move, unless nothing had changed yet or a person has moved the branch on.
func finishIntent(ctx context.Context, repo *git.Repo, hash git.Hash, record Recorder) (bool, error) {
	m, err := loadIntent(repo, hash)
	if err != nil {
		return false, err
	}
	branch, err := repo.Branch(ctx)
	if err != nil || branch != m.branch || repo.Unfinished() != "" {
		return false, err
	}
	head, err := repo.Ref("HEAD")
	if err != nil {
		return false, err
	}
	if head != m.from {
		if arrived, err := repo.IsAncestor(m.to, head); err != nil || !arrived {
			return false, err
		}
		return false, m.conclude(record)
	}
	now, err := m.look(ctx)
	if err != nil {
		return false, err
	}
	defer now.close()
	if !now.files.begun() && !now.index.begun() {
		return false, nil
	}
	if err := m.forward(ctx, now); err != nil {
		return false, err
	}
	return true, m.conclude(record)
}

// finishDecision finishes an approval or rollback that the first release left. That moved the branch
// first, and with it a ref under refs/autosure/deciding. The index and the files follow here, at
// those paths where HEAD still has what the commit made.
func finishDecision(ctx context.Context, repo *git.Repo, hash git.Hash, record Recorder) (bool, error) {
	head, tree, err := headAndTree(repo)
	if err != nil {
		return false, err
	}
	if arrived, err := repo.IsAncestor(hash, head); err != nil || !arrived {
		return false, err
	}
	commit, err := repo.ReadCommit(hash)
	if err != nil {
		return false, err
	}
	before, err := repo.TreeOf(firstParent(commit))
	if err != nil {
		return false, err
	}
	changes, err := repo.DiffTrees(before, commit.Tree)
	if err != nil {
		return false, err
	}
	changes = slices.DeleteFunc(changes, func(change git.Change) bool {
		now, _ := repo.Lookup(tree, change.Path) // a missing path has no hash, as a deleted one has none
		return now.Hash != change.New
	})
	m := &move{repo: repo, from: head, to: head, index: changes, files: changes}
	now, err := m.look(ctx)
	if err != nil {
		return false, err
	}
	defer now.close()
	if err := m.forward(ctx, now); err != nil {
		return false, err
	}
	return true, record(hash)
}

func firstParent(commit git.Commit) git.Hash {
	if len(commit.Parents) == 0 {
		return ""
	}
	return commit.Parents[0]
}
