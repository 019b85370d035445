package mirror

import (
	"context"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// restore makes the files equal tree. Tracked files come first, so that it is the
// tree's own ignore rules that decide which of the others stay.
func (m *Mirror) restore(ctx context.Context, tree git.Hash, whole bool) error {
	exposed, same := m.unignored, tree == m.tree
	m.unignored = pathSet{}
	if err := m.scan(ctx, whole || !m.events.working()); err != nil {
		return err
	}
	dropped, err := m.track(tree)
	if err != nil {
		return err
	}
	dropped = slices.DeleteFunc(dropped, func(path string) bool { return under(exposed, path) })
	if err := m.remove(append(dropped, m.takeHiders(!same && tree == m.before)...)); err != nil {
		return err
	}
	if err := m.writeTouched(ctx); err != nil {
		return err
	}
	if err := m.removeUntracked(ctx); err != nil {
		return err
	}
	m.newIgnored = pathSet{}
	if same {
		m.unignored = exposed // the attempt that exposed them may still be reverted
	}
	return m.restoreSubmodules(ctx, whole)
}

// takeHiders gives the self-ignoring .gitignore files that must go: all of them in a revert, otherwise
// only those among tracked files. The others mark folders such as a .venv or a tool's cache.
func (m *Mirror) takeHiders(revert bool) (paths []string) {
	for name := range m.hiders {
		f := m.top.descend(name, false)
		if revert || f != nil && f.tracked() {
			paths = append(paths, name)
			delete(m.hiders, name)
		}
	}
	return paths
}

// under reports whether the set holds the path or a folder above it.
func under(set pathSet, name string) bool {
	for found := len(set) == 0; !found; found = name == "" {
		if set[name] {
			return true
		}
		name, _ = path.Split(strings.TrimSuffix(name, "/"))
	}
	return false
}

// track makes tree the one that the mirror holds, and gives the files on disk that it no longer has.
func (m *Mirror) track(tree git.Hash) (dropped []string, err error) {
	changes, err := m.repo.DiffTrees(m.tree, tree)
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		if !git.ValidPath(c.Path) {
			return nil, fact.Error("tree {1} holds {2}, which git refuses to check out; start from another commit",
				tree.Short(), fact.Quoted(c.Path))
		}
	}
	for _, c := range changes {
		f, e := m.top.lookup(c.Path, true)
		if c.New == "" && !e.absent {
			dropped = append(dropped, c.Path)
		}
		if c.NewMode == git.ModeSubmodule {
			m.addSubmodule(c.Path)
		}
		if c.New == "" || c.Old == "" {
			f.relist()
		}
		e.Hash, e.Mode, e.Stamp, m.touched[c.Path] = c.New, c.NewMode, git.Stamp{}, true
	}
	m.tree = tree
	return dropped, nil
}

// remove deletes paths, and has the next scan look where they were.
func (m *Mirror) remove(paths []string) error {
	for _, name := range paths {
		f := m.top.descend(strings.TrimSuffix(name, "/"), false)
		if f == nil || f.absent {
			continue // what stands there now may be a link
		}
		m.retire(name)
		if err := removeAll(m.root, name); err != nil {
			return err
		}
		f.relist()
	}
	return nil
}

// removeUntracked deletes what is neither tracked nor ignored. Each deletion can reveal more:
// a .gitignore hid files, or a folder is now empty.
func (m *Mirror) removeUntracked(ctx context.Context) error {
	for range 2 * longestPath {
		if m.top.dirtyBelow {
			if err := m.scan(ctx, false); err != nil {
				return err
			}
		}
		var doomed, ruleFiles []string
		for name := range m.touched {
			_, e := m.top.lookup(name, false)
			switch {
			case e == nil || !e.tracked() && e.absent || e.tracked() && e.Stamp.Mode != 0:
				delete(m.touched, name)
			case !e.tracked() && e.Name == ".gitignore":
				ruleFiles = append(ruleFiles, name)
			case !e.tracked():
				doomed = append(doomed, name)
			}
		}
		if ruleFiles != nil {
			doomed = ruleFiles
		} else {
			doomed = append(doomed, m.takeStray()...)
		}
		if len(doomed) == 0 {
			return nil
		}
		if m.Rescue != nil {
			if err := m.Rescue(doomed); err != nil {
				return err
			}
		}
		if err := m.remove(doomed); err != nil {
			return err
		}
	}
	return fact.Error("files keep appearing in {1}; stop the process that writes them", m.dir)
}

// takeStray gives the stray paths that still are: a folder may have been filled since, a socket replaced.
func (m *Mirror) takeStray() (paths []string) {
	for name := range m.stray {
		f, e := m.top.lookup(name, false)
		if f == nil || f.absent {
			continue
		}
		if name == f.Path {
			if unix.Unlinkat(m.fd, strings.TrimSuffix(name, "/"), unix.AT_REMOVEDIR) == nil {
				f.parent.relist()
				paths = append(paths, name)
			}
			continue
		}
		_, isFolder := f.findSub(name + "/")
		isIgnored := slices.Contains(f.ignored, path.Base(name)) || slices.Contains(f.ignored, path.Base(name)+"/")
		if e == nil && !isFolder && !isIgnored {
			paths = append(paths, name)
		}
	}
	clear(m.stray)
	return paths
}

// removeIgnored deletes every ignored path that the last scan saw.
func (m *Mirror) removeIgnored() error {
	var paths []string
	m.top.walk(func(f *folder) {
		for _, name := range f.ignored {
			paths = append(paths, f.Path+name)
		}
	})
	return m.remove(paths)
}
