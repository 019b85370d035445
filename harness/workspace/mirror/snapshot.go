package mirror

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/harness/workspace/pattern"
	"github.com/autosure/autosure/state/git"
)

// Snapshot is the state of a folder's files.
type Snapshot struct {
	Tree    git.Hash
	Ignored []string // the topmost ignored paths that are new since the last snapshot or restore
	Undone  []string // patch files, one for each submodule whose edits no tree can hold and that was put back
}

// reading is what a snapshot found at a touched path. An empty hash means nothing.
type reading struct {
	path   string
	folder *folder
	file   *file
	content
}

func (m *Mirror) snapshot(ctx context.Context) (Snapshot, error) {
	m.before, m.unignored, m.hiders = m.tree, pathSet{}, pathSet{}
	now, err := m.clock()
	if err == nil {
		err = m.scan(ctx, true)
	}
	if err != nil {
		return Snapshot{}, err
	}
	forced := m.addForced()
	readings, err := m.readTouched(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	var changes []git.Change
	for _, r := range readings {
		if r.hash != r.file.Hash || r.mode != r.file.Mode {
			changes = append(changes, git.Change{Path: r.path, New: r.hash, NewMode: r.mode})
		}
	}
	if len(changes) > 0 {
		tree, err := m.repo.EditTree(m.tree, git.Edits(changes))
		if err != nil {
			return Snapshot{}, err
		}
		m.tree = tree
	}
	for _, r := range readings {
		r.file.Hash, r.file.Mode, r.file.Stamp, r.file.Racy = r.hash, r.mode, r.stamp, r.stamp.Changed >= now
		if r.hash == "" {
			r.folder.relist()
		}
	}
	m.touched = pathSet{}
	ignored := m.takeIgnored()
	if len(forced) > 0 {
		// An ignored folder that now holds a tracked file counts by its other entries.
		if err := m.scan(ctx, false); err != nil {
			return Snapshot{}, err
		}
		ignored = append(ignored, m.takeIgnored()...)
		slices.Sort(ignored)
	}
	undone, err := m.undoSubmoduleEdits(ctx)
	return Snapshot{Tree: m.tree, Ignored: slices.Compact(ignored), Undone: undone}, err
}

func (m *Mirror) readTouched(ctx context.Context) (readings []*reading, err error) {
	rules := m.conversions()
	var forGit []git.File
	for _, path := range m.touched.sorted() {
		f, e := m.top.lookup(path, false)
		if e == nil {
			continue
		}
		r := &reading{path: path, folder: f, file: e}
		readings = append(readings, r)
		if e.absent {
			continue
		}
		converted, err := m.take(r, rules)
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			return nil, err
		}
		if converted {
			before := git.File{Path: path, Mode: r.mode}
			if e.Mode.Regular() {
				before.Hash = e.Hash
			}
			forGit = append(forGit, before)
		}
	}
	if len(forGit) == 0 {
		return readings, nil
	}
	blobs, err := m.repo.Convert(ctx, m.dir, forGit)
	for _, r := range readings {
		r.hash = cmp.Or(blobs[r.path], r.hash)
	}
	return readings, err
}

// take stores a file's content if it is new, unless git has to convert it first.
func (m *Mirror) take(r *reading, rules *conversions) (converted bool, err error) {
	stamp, _ := statAt(m.fd, r.path)
	if kindOf(stamp) == unix.S_IFDIR {
		r.mode, r.hash = r.file.Mode, r.file.Hash // a submodule
		return false, nil
	}
	conversion := rules.of(r.folder, r.path)
	if r.file.tracked() || conversion != 0 {
		r.content, err = m.read(r.path, r.file, git.HashBlob)
		if err != nil || r.hash == r.file.Hash {
			return false, err
		}
		if r.mode.Regular() && (conversion&pattern.Filtered != 0 || conversion != 0 && r.hasCR) {
			return true, nil
		}
	}
	r.content, err = m.read(r.path, r.file, m.repo.WriteBlob)
	return false, err
}

// takeIgnored names a new folder that holds only ignored files instead of each of them.
func (m *Mirror) takeIgnored() []string {
	topmost := pathSet{}
	for name := range m.newIgnored {
		name = strings.TrimSuffix(name, "/")
		f := m.top.descend(name, false)
		if f != nil && path.Base(name) == ".gitignore" {
			m.hiders[name] = true
		}
		for ; f != nil && f.born == m.scans && !f.tracked(); f = f.parent {
			name = strings.TrimSuffix(f.Path, "/")
		}
		topmost[name] = true
	}
	m.newIgnored = pathSet{}
	return topmost.sorted()
}
