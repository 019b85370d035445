package checkout

import (
	"cmp"
	"context"
	"os"

	"github.com/autosure/autosure/state/config"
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
		if why != "" {
			return fault.Usage("--hide {1}: {2}", text.ShellWord(path), why)
		}
	}
	return nil
}

func whyVisible(ctx context.Context, repo *git.Repo, opts config.Options, path string) (string, error) {
	_, err := os.Stat(path)
	switch {
	case opts.NoSandbox:
		return "it is the fence that hides it, so drop --no-sandbox", nil
	case err != nil:
		return "there is no such file or folder; give a path, not a glob", nil
	case fspath.Inside(repo.Root, path) || fspath.Inside(repo.CommonDir, path) || fspath.Inside(path, repo.CommonDir):
		return "an agent needs the repository; hide only the files that it must not see", nil
	case opts.InPlace && fspath.Inside(path, repo.Root):
		return "with --in-place the agent has the whole checkout; move it outside", nil
	}
	for _, top := range repo.Checkouts() {
		if inner, inside := fspath.Rel(path, top); inside {
			return whyInGit(ctx, repo, opts.From, top, inner)
		}
	}
	return "", nil
}

// whyInGit takes a path below the top of one of the repository's checkouts.
func whyInGit(ctx context.Context, repo *git.Repo, from, top, path string) (string, error) {
	const advice = "; keep what must stay hidden in files that were never committed"
	tracked, err := repo.Tracked(ctx, path)
	if err != nil || len(tracked) > 0 {
		return "git tracks it, and a workspace holds every tracked file" + advice, err
	}
	start, _ := repo.Resolve(cmp.Or(from, "HEAD")) // an unborn branch has no history, and Base reports a bad --from
	commit, err := repo.LastCommitOf(ctx, start, path)
	if err != nil || commit != "" {
		return "git once tracked it (see commit " + commit.Short() + "), and a workspace holds that history" + advice,
			err
	}
	if top != repo.Root {
		return "", nil
	}
	ignored, err := repo.WouldIgnore(ctx, path)
	if err != nil || len(ignored) == 0 {
		return "git does not ignore it, so it would enter the run's base commit; " +
			"add it to .git/info/exclude, or move it out of the checkout", err
	}
	return "", nil
}
