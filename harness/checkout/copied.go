package checkout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// IncludeFile lists, as gitignore patterns, the untracked files that every workspace gets a copy of.
const IncludeFile = ".worktreeinclude"

// CopySources gives the files and folders in the checkout that the --copy globs or IncludeFile ask for.
func CopySources(ctx context.Context, repo *git.Repo, globs []string) ([]string, error) {
	paths, err := included(ctx, repo)
	if err != nil {
		return nil, err
	}
	for _, glob := range globs {
		relative := path.Clean(strings.TrimPrefix(glob, repo.Root+"/"))
		matches, err := doublestar.Glob(os.DirFS(repo.Root), relative, doublestar.WithNoFollow())
		if err != nil || !filepath.IsLocal(relative) {
			return nil, fault.Usage(fmt.Sprintf(
				"--copy %q is not a glob within the checkout; write it like .env or 'config/*.local'", glob))
		}
		paths = append(paths, matches...)
	}
	return paths, nil
}

// included gives what IncludeFile matches and is untracked, or staged but not yet committed.
func included(ctx context.Context, repo *git.Repo) ([]string, error) {
	if _, err := os.Stat(filepath.Join(repo.Root, IncludeFile)); err != nil {
		return nil, nil //nolint:nilerr // most checkouts have none
	}
	untracked, untrackedErr := repo.Matching(ctx, IncludeFile)
	staged, stagedErr := repo.MatchingInIndex(ctx, IncludeFile)
	_, committed, headErr := headAndTree(repo)
	if err := errors.Join(untrackedErr, stagedErr, headErr); err != nil {
		return nil, err
	}
	return append(untracked, slices.DeleteFunc(staged, func(name string) bool {
		_, err := repo.Lookup(committed, name)
		return err == nil || !exists(filepath.Join(repo.Root, name))
	})...), nil
}

// pathSet holds paths of files and folders, relative to the top of the checkout.
type pathSet map[string]bool

func newPathSet(paths []string) pathSet {
	set := pathSet{}
	for _, name := range paths {
		set[path.Clean(name)] = true
	}
	return set
}

// covers reports whether the set holds a path, or a folder above it.
func (s pathSet) covers(name string) bool {
	for name = path.Clean(name); !s[name]; name = path.Dir(name) {
		if name == "." {
			return false
		}
	}
	return true
}
