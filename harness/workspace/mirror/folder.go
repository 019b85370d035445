// Package mirror keeps a folder and a git tree in step, faster than git's own commands would.
//
// It is an index that whoever works in the folder cannot reach. They may write anything there, its .git included,
// so no setting, hook or link in it is ever used.
package mirror

import (
	"cmp"
	"context"
	"errors"

	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// watchFrom is the number of files above which following events costs less than a second sweep.
const watchFrom = 500

// Paths says where a Mirror's files are.
type Paths struct {
	Dir     string
	Private string // for its own records: on Dir's file system, and not writable by whoever works in Dir
	Patches string // takes the edits of submodules; made when there is one
}

// Start is what Reset brings a folder to.
type Start struct {
	Tree     git.Hash
	Clean    bool     // ignored files go
	Copy     []string // untracked paths of the checkout to copy in; no snapshot ever holds them
	Withhold []string // paths that are never copied
}

// Load gives a Mirror that takes up what the last one recorded at Close, without touching the files.
func Load(repo *git.Repo, paths Paths) *Mirror {
	m := New(repo, paths)
	m.load()
	m.loadPins()
	return m
}

// Tree is the tree that the folder was last found or made to hold.
func (m *Mirror) Tree() git.Hash { return m.tree }

// Borrowed gives the folders of git objects that the presented repositories read.
func (m *Mirror) Borrowed() []string {
	folders := []string{m.repo.ObjectsDir()}
	for _, sub := range m.submodules {
		if sub.repo != nil {
			folders = append(folders, sub.Borrowed()...)
		}
	}
	return folders
}

// Assume makes tree the one that the next Snapshot starts from. The files stay as they are.
func (m *Mirror) Assume(tree git.Hash) error {
	_, err := m.track(tree)
	return err
}

// Snapshot gives the exact tree of the files, as `git add -A` would in the folder's own repository.
// A nested repository's files count as plain ones.
func (m *Mirror) Snapshot(ctx context.Context) (snapshot Snapshot, err error) {
	err = m.within(func() error {
		snapshot, err = m.snapshot(ctx)
		return err
	})
	return snapshot, err
}

// Restore makes the files exactly those of tree. Ignored files stay.
// Unless thorough is set, it may look only where the kernel has reported a write.
func (m *Mirror) Restore(ctx context.Context, tree git.Hash, thorough bool) error {
	return m.within(func() error { return m.restore(ctx, cmp.Or(tree, git.EmptyTree), thorough) })
}

// Reset is a thorough Restore that also makes the copies.
func (m *Mirror) Reset(ctx context.Context, start Start) error {
	return m.within(func() error {
		err := m.reset(ctx, start)
		lfs := m.checkLFS()
		if fault.IsUsage(lfs) {
			return lfs // it also explains a checkout that failed
		}
		return err
	})
}

func (m *Mirror) reset(ctx context.Context, start Start) error {
	if start.Clean {
		clear(m.pinned)
	}
	if err := m.fresh(ctx, cmp.Or(start.Tree, git.EmptyTree), start.Clean); err != nil {
		return err
	}
	m.watch()
	if len(start.Copy) > 0 {
		if err := m.copyIn(ctx, start.Copy, start.Withhold); err != nil {
			return err
		}
	}
	return m.savePins()
}

// watch starts following events in a large folder. Scans add the folders that they find later.
func (m *Mirror) watch() {
	files := 0
	m.top.walk(func(f *folder) { files += len(f.Files) })
	if m.events == nil && files > watchFrom {
		m.events = watchEvents(m.dir)
		m.top.walk(func(f *folder) { m.events.watch(f, m.dir+"/"+f.Path) })
	}
}

// Present gives the folder a repository with head as its only branch, and a matching index.
func (m *Mirror) Present(head git.Hash) error {
	return m.within(func() error { return m.present(head) })
}

// Reindex gives the folder's repository the index of Tree, which a Present of that tree then need not write.
func (m *Mirror) Reindex() error {
	return m.within(func() error {
		if err := m.trimFolder(".git"); err != nil {
			return err
		}
		return m.showIndex(m.tree)
	})
}

// Remove deletes paths in the folder.
func (m *Mirror) Remove(paths []string) error {
	return m.within(func() (err error) {
		for _, path := range paths {
			err = errors.Join(err, removeAll(m.root, path))
		}
		return err
	})
}

// Close records what the Mirror knows for the next Load.
func (m *Mirror) Close() {
	_ = m.save() // without it the next one only starts more slowly
	m.close()
}
