package process

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// policy is what a keeper confines itself to, and how it proves that. All paths
// are free of symbolic links, and the innermost entry that holds a path decides.
type policy struct {
	Write, Never []string

	// Isolated also takes away the network, and reads outside Write and Read.
	Isolated bool
	Read     []string

	Allowed   string   // a write here must succeed
	Forbidden []string // writes here must be denied

	pinned map[string]os.FileInfo
}

// pin remembers which folders Write names so far.
func (p *policy) pin() {
	p.pinned = map[string]os.FileInfo{}
	for _, path := range p.Write {
		if info, err := os.Stat(path); err == nil {
			p.pinned[path] = info
		}
	}
}

// current is false once a pinned folder has been replaced: Landlock grants a folder, not its name.
func (p *policy) current() bool {
	for path, was := range p.pinned {
		if now, err := os.Stat(path); err != nil || !os.SameFile(was, now) {
			return false
		}
	}
	return true
}

// enter confines this process and all that it starts, for good.
func (p *policy) enter() error {
	if err := p.confine(); err != nil {
		return err
	}
	return p.prove()
}

// realPaths makes paths absolute, resolves the links in the part that exists, and drops repeats and blanks.
func realPaths(paths []string) []string {
	var resolved []string
	for _, path := range paths {
		if path == "" {
			continue
		}
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		if path = realPath(path); !slices.Contains(resolved, path) {
			resolved = append(resolved, path)
		}
	}
	return resolved
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// within reports whether path is folder or lies below it.
func within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// holder returns the first of folders that path is within, or "".
func holder(folders []string, path string) string {
	for _, folder := range folders {
		if within(path, folder) {
			return folder
		}
	}
	return ""
}

// outside returns the paths that are within none of folders.
func outside(folders, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return holder(folders, path) != "" })
}
