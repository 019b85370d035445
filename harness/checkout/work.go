package checkout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/state"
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
	at, err := readCommit(repo, head)
	var newestFirst []commit
	for err == nil && at.hash != base {
		if len(at.Parents) == 0 {
			return work{}, fmt.Errorf("commit %s does not descend from the run's base %s; run `autosure audit`",
				head.Short(), base.Short())
		}
		newestFirst = append(newestFirst, at)
		at, err = readCommit(repo, at.Parents[0])
	}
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

// WorkBase gives the commit whose difference to head is the kept work that onto lacks.
func WorkBase(ctx context.Context, repo *git.Repo, base, head, onto git.Hash) (git.Hash, error) {
	w, err := readWork(ctx, repo, base, head)
	if err != nil {
		return "", err
	}
	common, err := repo.MergeBase(ctx, onto, head)
	return w.above(common).base.hash, err
}

func madeByRound(c commit) bool { return len(c.Parents) == 1 && state.ParseEvent(c.Message).Round > 0 }

func readCommit(repo *git.Repo, hash git.Hash) (commit, error) {
	content, err := repo.ReadCommit(hash)
	return commit{Commit: content, hash: hash}, err
}
