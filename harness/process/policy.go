package process

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/autosure/autosure/state/fspath"
)

// policy is what a keeper confines itself to, and how it proves that. All paths
// are free of symbolic links, and the innermost entry that holds a path decides.
type policy struct {
	Write, Never []string
	Read, Hide   []string // with no Hide, and unless Isolated, everything is readable

	// Isolated also takes away the network, and reads outside Write and Read.
	Isolated bool

	ReadOnly []string // mounted over themselves
	Blank    []string // files that are made to read as empty

	Allowed   string   // a write here must succeed
	Forbidden []string // writes here must be denied
	Secret    []string // reads of these files must be denied

	pinned   map[string]os.FileInfo
	listings map[string]time.Time
}

func (p *policy) canRead(path string) bool {
	return len(p.Hide) == 0 || innermostAllows(path, p.Read, p.Hide)
}

func innermostAllows(path string, allowed, denied []string) bool {
	for ; !slices.Contains(allowed, path); path = filepath.Dir(path) {
		if slices.Contains(denied, path) || path == filepath.Dir(path) {
			return false
		}
	}
	return true
}

// pin remembers which files and folders these paths name.
func (p *policy) pin(paths []string) {
	if p.pinned == nil {
		p.pinned = map[string]os.FileInfo{}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			p.pinned[path] = info
		}
	}
}

// pinListings remembers when the readable folders above a hidden path last changed.
// Landlock opens those entry by entry, so a new or replaced entry needs new rules.
func (p *policy) pinListings() {
	p.listings = map[string]time.Time{}
	for _, hidden := range p.Hide {
		for _, folder := range ancestors(hidden) {
			info, err := os.Stat(folder)
			if err == nil && p.canRead(folder) {
				p.listings[folder] = info.ModTime()
			}
		}
	}
}

// current is false once the rules are out of date: Landlock grants a file or folder, not its name.
func (p *policy) current() bool {
	for path, was := range p.pinned {
		now, err := os.Stat(path)
		if err != nil || !os.SameFile(was, now) {
			return false
		}
	}
	for folder, was := range p.listings {
		now, err := os.Stat(folder)
		if err != nil || !now.ModTime().Equal(was) {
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
		path = fspath.Real(path)
		if !slices.Contains(resolved, path) {
			resolved = append(resolved, path)
		}
	}
	return resolved
}

// holder returns the first of folders that path is within, or "".
func holder(folders []string, path string) string {
	for _, folder := range folders {
		if fspath.Inside(path, folder) {
			return folder
		}
	}
	return ""
}

// outside returns the paths that are within none of folders.
func outside(folders, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return holder(folders, path) != "" })
}

// ancestors returns the folders above path, from the nearest to the root.
func ancestors(path string) []string {
	var folders []string
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		folders = append(folders, path)
	}
	return folders
}
