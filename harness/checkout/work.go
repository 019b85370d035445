package checkout

import (
	"context"
	"slices"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// commit is a commit with its hash.
type commit struct {
	git.Commit
	hash git.Hash
}

// uncommitted reports whether Base made the commit of a person's uncommitted changes.
func (c commit) uncommitted() bool { return strings.HasSuffix(c.Message, "\n"+uncommittedTrailer+"\n") }

// work is what apply brings: a line of commits that runs kept, and never the base or anything below it.
type work struct {
	base commit
	kept []commit // oldest first
	// inherited counts the first of kept that are an earlier run's, from whose result this one started.
	inherited int
}

func (w work) tip() commit { return w.kept[len(w.kept)-1] }

// after gives the work that is left once its first n commits are done.
func (w work) after(n int) work {
	if n == 0 {
		return w
	}
	return work{base: w.kept[n-1], kept: w.kept[n:], inherited: max(0, w.inherited-n)}
}

// above gives the work that is left above one of its commits, and all of it for any other.
func (w work) above(hash git.Hash) work {
	return w.after(slices.IndexFunc(w.kept, func(c commit) bool { return c.hash == hash }) + 1)
}

// readWork reads the commits from base to head. If base is itself the result of other runs, their
// commits belong to the work, unless the user has had them on a branch: from then on they are
// theirs to merge or to drop.
func readWork(ctx context.Context, repo *git.Repo, base, head git.Hash) (work, error) {
	line, err := repo.Line(ctx, head, base)
	if err != nil {
		return work{}, err
	}
	var newestFirst []commit
	slices.Reverse(line)
	below := head
	err = repo.EachCommit(line, func(hash git.Hash, content git.Commit) {
		newestFirst, below = append(newestFirst, commit{content, hash}), firstParent(content)
	})
	if err != nil {
		return work{}, err
	}
	if below != base {
		return work{}, fact.Error("commit {1} does not descend from the run's base {2}; run `autosure audit`",
			head.Short(), base.Short())
	}
	at, err := readCommit(repo, base)
	own := len(newestFirst)
	var unclaimed map[git.Hash]bool
	if err == nil && madeByRound(at) {
		unclaimed, err = repo.NeverOnBranch(ctx, base)
	}
	for err == nil && madeByRound(at) && unclaimed[at.hash] {
		newestFirst = append(newestFirst, at)
		at, err = readCommit(repo, at.Parents[0])
	}
	slices.Reverse(newestFirst)
	return work{base: at, kept: newestFirst, inherited: len(newestFirst) - own}, err
}

// WorkBase gives the commit whose difference to the kept work is what onto lacks. Like an apply, it leaves out
// what was merged, replayed or squashed before.
func WorkBase(ctx context.Context, repo *git.Repo, o ApplyOptions, onto git.Hash) (git.Hash, error) {
	tree, err := repo.TreeOf(onto)
	if err != nil {
		return "", err
	}
	p := &planner{repo: repo, options: o, now: position{head: onto, committed: tree}}
	if wanted, err := p.findWork(ctx); err != nil || !wanted {
		return o.Head, err
	}
	_, applied, err := p.addWork(ctx, tree)
	if isConflict(err) {
		err = nil
	}
	return p.work.after(applied).base.hash, err
}

// StillUncommitted lists the files that were uncommitted when the work began, that onto has no version of since,
// and in which the work cannot be told from those changes.
func StillUncommitted(ctx context.Context, repo *git.Repo, base, head, onto git.Hash) ([]string, error) {
	w, err := readWork(ctx, repo, base, head)
	if err != nil || !w.base.uncommitted() || len(w.kept) == 0 {
		return nil, err
	}
	below, err := repo.TreeOf(firstParent(w.base.Commit))
	if err != nil {
		return nil, err
	}
	now, err := repo.TreeOf(onto)
	if err != nil {
		return nil, err
	}
	committed, err := repo.DiffTrees(below, now)
	if err != nil {
		return nil, err
	}
	_, entangled, err := repo.MergeTrees(ctx, w.base.Tree, below, w.tip().Tree)
	since := pathsOf(committed)
	return slices.DeleteFunc(entangled, func(file string) bool { return slices.Contains(since, file) }), err
}

func madeByRound(c commit) bool { return len(c.Parents) == 1 && state.ParseEvent(c.Message).Round > 0 }

func readCommit(repo *git.Repo, hash git.Hash) (commit, error) {
	content, err := repo.ReadCommit(hash)
	return commit{Commit: content, hash: hash}, err
}
