package sandbox

import (
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state/git"
)

// The files that say which packages a project needs. A manifest holds much else, so a lock file speaks for it.
const (
	lockFiles = "*.lock *.lockb *-lock.* npm-shrinkwrap.json"
	manifests = "pyproject.toml setup.py setup.cfg pipfile environment.y*ml package.json gemfile composer.json mix.exs"
)

// DeclaresDependencies reports whether a change to a file means that a project's packages must be installed again.
func DeclaresDependencies(file string) bool {
	return hasName(file, lockFiles) || hasName(file, "requirements*.txt") ||
		hasName(path.Dir(file), "requirements") && hasName(file, "*.txt")
}

// hasName reports whether a path's last name, in any letter case, matches one of the space-separated patterns.
func hasName(file, patterns string) bool {
	name := strings.ToLower(path.Base(file))
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// needsSetup reports whether the set-up has yet to run, or last ran on other versions of the files that it reads.
func (s *sandbox) needsSetup(tree git.Hash) (bool, error) {
	if s.setup == "" || s.installed == "" {
		return s.setup != "", nil
	}
	changes, err := s.provider.Project.Repo.DiffTrees(s.installed, tree)
	words := shell.Mentions(s.setup) // such as its script, or its list of packages
	return slices.ContainsFunc(changes, func(c git.Change) bool {
		named := slices.Contains(words, c.Path) || slices.Contains(words, "./"+c.Path)
		return named || DeclaresDependencies(c.Path) || s.isUnlockedManifest(tree, c.Path)
	}), err
}

func (s *sandbox) isUnlockedManifest(tree git.Hash, file string) bool {
	dir, _ := path.Split(file)
	if s.provider.Options.Setup == nil || !hasName(file, manifests) {
		return false // a set-up that was detected installs from lock files alone
	}
	beside, _ := s.provider.Project.Repo.ReadDir(tree, strings.TrimSuffix(dir, "/")) // the folder may be gone
	return !slices.ContainsFunc(beside, func(e git.Entry) bool { return hasName(e.Name, lockFiles) })
}
