package checkout

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/autosure/autosure/state/fact"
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
		matches, err := matching(repo.Root, glob)
		if err != nil {
			return nil, err
		}
		paths = append(paths, matches...)
	}
	return paths, nil
}

// ResolveCopy gives the --copy globs as they apply at the top of the checkout.
// One that matches nothing there is tried from folder, where the person stood.
func ResolveCopy(root, folder string, globs []string) []string {
	resolved := slices.Clone(globs)
	for i, glob := range globs {
		fromFolder := path.Join(globEscaper.Replace(folder), glob)
		if !path.IsAbs(glob) && VetCopy(root, []string{glob}) != nil && VetCopy(root, []string{fromFolder}) == nil {
			resolved[i] = fromFolder
		}
	}
	return resolved
}

// VetCopy refuses a --copy glob that matches nothing.
func VetCopy(root string, globs []string) error {
	for _, glob := range globs {
		matches, err := matching(root, glob)
		if err != nil {
			return err
		}
		if len(matches) == 0 {
			return fault.Usage("--copy {1} matches nothing in the checkout; correct it, "+
				"or list a file that not every checkout has in {2}", fact.Quoted(glob), IncludeFile)
		}
	}
	return nil
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)

func matching(root, glob string) ([]string, error) {
	relative := path.Clean(strings.TrimPrefix(glob, root+"/"))
	matches, err := doublestar.Glob(os.DirFS(root), relative, doublestar.WithNoFollow())
	if err != nil || !filepath.IsLocal(relative) {
		return nil, fault.Usage("--copy {1} is not a glob within the checkout; write it like .env or 'config/*.local'",
			fact.Quoted(glob))
	}
	return matches, nil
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
