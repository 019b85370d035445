package checkout

import (
	"cmp"
	"context"
	"os"

	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/fspath"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// VetHidden refuses a --hide path that the fence could not keep from an agent. The paths are absolute.
// Call it before Base, which would store an untracked one in git.
func VetHidden(ctx context.Context, repo *git.Repo, opts config.Options) error {
	for _, path := range opts.Hide {
		why, err := whyVisible(ctx, repo, opts, fspath.Real(path))
		if err != nil {
			return err
		}
		if why != nil {
			return fault.Usage("--hide {1}: {2}", text.ShellWord(path), why)
		}
	}
	return nil
}

func whyVisible(ctx context.Context, repo *git.Repo, opts config.Options, path string) (*fact.Fact, error) {
	_, err := os.Stat(path)
	switch {
	case opts.NoSandbox:
		return fact.Of("it is the fence that hides it, so drop --no-sandbox"), nil
	case err != nil:
		return fact.Of("there is no such file or folder; give a path, not a glob"), nil
	case fspath.Inside(repo.Root, path) || fspath.Inside(repo.CommonDir, path) || fspath.Inside(path, repo.CommonDir):
		return fact.Of("an agent needs the repository; hide only the files that it must not see"), nil
	case opts.InPlace && fspath.Inside(path, repo.Root):
		return fact.Of("with --in-place the agent has the whole checkout; move it outside"), nil
	}
	for _, top := range repo.Checkouts() {
		if inner, inside := fspath.Rel(path, top); inside {
			return whyInGit(ctx, repo, opts.From, top, inner)
		}
	}
	return nil, nil
}

// whyInGit takes a path below the top of one of the repository's checkouts.
func whyInGit(ctx context.Context, repo *git.Repo, from, top, path string) (*fact.Fact, error) {
	advice := fact.Of("keep what must stay hidden in files that were never committed")
	tracked, err := repo.Tracked(ctx, path)
	if err != nil || len(tracked) > 0 {
		return fact.Of("git tracks it, and a workspace holds every tracked file; {1}", advice), err
	}
	start, _ := repo.Resolve(cmp.Or(from, "HEAD")) // an unborn branch has no history, and Base reports a bad --from
	commit, err := repo.LastCommitOf(ctx, start, path)
	if err != nil || commit != "" {
		return fact.Of("git once tracked it (see commit {1}), and a workspace holds that history; {2}",
				commit.Short(), advice),
			err
	}
	if top != repo.Root {
		return nil, nil
	}
	ignored, err := repo.WouldIgnore(ctx, path)
	if err != nil || len(ignored) == 0 {
		return fact.Of("git does not ignore it, so it would enter the run's base commit; " +
			"add it to .git/info/exclude, or move it out of the checkout"), err
	}
	return nil, nil
}
