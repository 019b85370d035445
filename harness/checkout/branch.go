package checkout

import (
	"context"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// Branch is the user's branch that is checked out, as it stood when it was opened.
type Branch struct {
	Head, Tree git.Hash

	repo *git.Repo
	name string
}

// OpenBranch gives the checkout's branch, if a commit could be made on it now.
func OpenBranch(ctx context.Context, repo *git.Repo) (Branch, error) {
	repo.Refresh()
	name, err := writableBranch(ctx, repo)
	if err != nil {
		return Branch{}, err
	}
	if name == "" {
		return Branch{}, fact.Error("the checkout is on no branch; switch to the one that should get the commit")
	}
	head, tree, err := headAndTree(repo)
	return Branch{Head: head, Tree: tree, repo: repo, name: name}, err
}

// Commit is a commit to make on the user's branch.
type Commit struct {
	Tree    git.Hash
	Message string
	Reflog  string   // one line
	Record  Recorder // may be nil
}

// Commit makes the branch's next commit, and changes only its paths in the index and on disk.
// It refuses with an InTheWayError if one of them holds uncommitted work.
func (b Branch) Commit(ctx context.Context, c Commit) (git.Hash, error) {
	changes, err := b.repo.DiffTrees(b.Tree, c.Tree)
	if err != nil {
		return "", err
	}
	commit, err := b.repo.WriteCommit(git.Commit{
		Tree: c.Tree, Parents: parents(b.Head), Message: c.Message, Sign: true,
	})
	if err != nil {
		return "", err
	}
	m := &move{repo: b.repo, branch: b.name, from: b.Head, to: commit, why: c.Reflog, index: changes, files: changes}
	if err := m.leaveSparseAlone(ctx); err != nil {
		return "", err
	}
	return commit, m.carryOut(ctx, c.Record)
}

// UsersBranch reports whether a full ref name is a branch, and none of autosure's own.
func UsersBranch(ref string) bool {
	return ref != "" && !strings.HasPrefix(ref, "refs/heads/autosure/")
}

// writableBranch gives the full name of the checkout's branch, or "" for a detached HEAD.
// It fails if the checkout must not be changed now.
func writableBranch(ctx context.Context, repo *git.Repo) (string, error) {
	if operation := repo.Unfinished(); operation != "" {
		return "", fact.Error("nothing was changed: the checkout is in the middle of a {1}; finish or abort it, "+
			"then try again", operation)
	}
	if exists(repo.IndexLock()) {
		return "", fact.Error("nothing was changed: a git command is running in the checkout; let it finish, "+
			"or delete {1} if it crashed, then try again", repo.IndexLock())
	}
	branch, err := repo.Branch(ctx)
	if err == nil && branch != "" && !UsersBranch(branch) {
		err = fact.Error("nothing was changed: {1} is autosure's own branch; switch to one of yours, then try again",
			state.ShortRef(branch))
	}
	return branch, err
}
