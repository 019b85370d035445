// Package redirect points a command at a workspace's code wherever its environment points at the checkout's.
package redirect

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fspath"
)

//go:embed sitecustomize.py
var sitecustomize []byte

// Redirection says what leads where. No path holds a symbolic link.
type Redirection struct {
	Checkouts []string // the first one that holds a path counts
	Ignored   []string // folders in them that are used where they are, such as a .venv
	Workspace string
	Hooks     string // a folder for Python's start-up file and for stubs, which commands must be able to read
	// Lacking are programs for which no other on PATH may stand in.
	Lacking []Program
}

// Install writes the start-up file and the stubs.
func (r Redirection) Install() error {
	if err := os.MkdirAll(r.Hooks, 0o700); err != nil {
		return err
	}
	roots := append([]string{r.Workspace}, r.Checkouts...)
	paths := strings.Join(roots, "\x00") + "\x00\x00" + strings.Join(r.Ignored, "\x00")
	return errors.Join(r.installStubs(),
		state.WriteFile(filepath.Join(r.Hooks, "paths"), []byte(paths), false),
		state.WriteFile(filepath.Join(r.Hooks, "sitecustomize.py"), sitecustomize, false))
}

// Environ gives the NAME=value entries that redirect commands which would otherwise get env.
func (r Redirection) Environ(env []string) (changed []string) {
	pythonPath := r.Hooks
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if !isSearchPath(name) || value == "" {
			continue
		}
		var paths []string
		for i, path := range strings.Split(value, ":") {
			paths = append(paths, r.counterpart(path))
			if name == "PATH" {
				paths = append(paths, r.fallback(i, path)...)
			}
		}
		moved := strings.Join(paths, ":")
		if name == "PYTHONPATH" {
			pythonPath = r.Hooks + ":" + moved
		} else if moved != value {
			changed = append(changed, name+"="+moved)
		}
	}
	return append(changed, "PYTHONPATH="+pythonPath)
}

// isSearchPath reports whether a variable says where to look for code. All but a few end in PATH.
func isSearchPath(name string) bool {
	return strings.HasSuffix(name, "PATH") || slices.Contains([]string{"RUBYLIB", "PERL5LIB", "GOWORK"}, name)
}

// counterpart gives the workspace's version of a path in a checkout, and any other path as it is.
func (r Redirection) counterpart(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	resolved := fspath.Real(path)
	if fspath.Inside(resolved, r.Workspace) || r.usedInPlace(resolved) {
		return path
	}
	for _, checkout := range r.Checkouts {
		if inner, inside := fspath.Rel(resolved, checkout); inside {
			return filepath.Join(r.Workspace, inner)
		}
	}
	return path
}

func (r Redirection) usedInPlace(resolved string) bool {
	return slices.ContainsFunc(r.Ignored, func(folder string) bool { return fspath.Inside(resolved, folder) })
}
