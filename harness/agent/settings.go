package agent

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/autosure/autosure/state/fspath"
)

// settings says where an agent's permission rules and hooks lie. Each entry is a file or a folder.
type settings struct {
	// project is relative to the top of a project.
	project []string
	// user is absolute.
	user []string
	// userInstructions is absolute too. An agent may be asked to write there, so a change is only shown.
	userInstructions []string
	// remembered gives the rules within a file that the agent also keeps its state in, and rewrites all the time.
	remembered func(checkout string) (path, rules string)
}

// IsSettings reports whether a path within a project holds permission rules or hooks of any known agent.
func IsSettings(path string) bool {
	return slices.ContainsFunc(products(), func(p product) bool {
		return slices.ContainsFunc(p.settings.project, func(entry string) bool { return fspath.Inside(path, entry) })
	})
}

// ProjectFiles lists what the known agents read from a project: rules, hooks, instructions and skills.
// People often have git ignore these, so a workspace needs copies of them.
func ProjectFiles() []string {
	var paths []string
	for _, p := range products() {
		paths = slices.Concat(paths, p.settings.project, p.instructions)
	}
	return paths
}

// watchUser gives a function that lists the user's own settings files that have changed since this call.
func (s settings) watchUser(checkout string) (changed func() []string) {
	read := func() fileSet {
		relative := slices.Concat(s.user, s.userInstructions)
		for i, path := range relative {
			relative[i], _ = filepath.Rel("/", path) // both are absolute
		}
		files, _ := readFiles("/", relative) // what is too large to read cannot be compared
		if s.remembered != nil {
			path, rules := s.remembered(checkout)
			files[path[1:]] = file{content: rules}
		}
		return files
	}
	before := read()
	return func() []string {
		var paths []string
		for _, name := range differing(before, read()) {
			if inHome, ok := fspath.Rel("/"+name, homePath("")); ok {
				paths = append(paths, "~/"+inHome)
			} else {
				paths = append(paths, "/"+name)
			}
		}
		return paths
	}
}

// impose makes the project's settings in a workspace equal to the checkout's, so that no round can loosen
// them for a later one. lift puts back what the workspace held, except in files that the turn has changed.
func (s settings) impose(o Options, workspace string) (lift func() error, err error) {
	checkout := o.Checkout
	if checkout == "" || fspath.Real(checkout) == fspath.Real(workspace) {
		return func() error { return nil }, nil
	}
	owners, err := readFiles(checkout, s.project)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(owners, func(name string, _ file) bool {
		path := fspath.Real(filepath.Join(checkout, name))
		return slices.ContainsFunc(o.Hidden, func(hidden string) bool {
			return fspath.Inside(path, fspath.Real(hidden))
		})
	})
	found, err := readFiles(workspace, s.project)
	if err != nil {
		return nil, err
	}
	replaced := differing(owners, found)
	lift = func() error {
		if len(replaced) == 0 {
			return nil
		}
		now, err := readFiles(workspace, s.project)
		if err != nil {
			return err
		}
		edited := differing(owners, now)
		untouched := slices.DeleteFunc(replaced, func(name string) bool { return slices.Contains(edited, name) })
		return found.write(workspace, untouched)
	}
	// A link of the checkout's may lead somewhere else in a workspace, so its content goes in its place.
	contents := maps.Clone(owners)
	for name, f := range contents {
		contents[name] = file{content: f.content, mode: f.mode}
	}
	if err := contents.write(workspace, replaced); err != nil {
		_ = lift() // the first error says more
		return nil, err
	}
	return lift, nil
}

// mainCheckout gives the folder under which Claude Code and Codex remember a checkout. For a linked
// worktree, that is its repository's main one.
func mainCheckout(checkout string) string {
	gitDir := readLine(filepath.Join(checkout, ".git"), "gitdir: ")
	if !filepath.IsAbs(gitDir) {
		gitDir = filepath.Join(checkout, gitDir)
	}
	common := filepath.Join(gitDir, readLine(filepath.Join(gitDir, "commondir"), ""))
	if _, err := os.Stat(filepath.Join(gitDir, "commondir")); err != nil || filepath.Base(common) != ".git" {
		return checkout
	}
	return filepath.Dir(common)
}
