// Package workspace gives an agent a folder outside the user's checkout, turns its files into
// git trees and back, and brings finished work into the checkout.
//
// The agent may write anything in that folder, its .git included, while autosure runs outside the
// fence. So no setting, hook or link in it is ever used, and what autosure knows is kept beside it.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/autosure/autosure/state/git"
)

// watchFrom is the number of files above which following events costs less than a second sweep.
const watchFrom = 500

// Workspace is a folder that one holder works in. It is not safe for concurrent use.
type Workspace struct {
	Dir     string
	Tmp     string // its private TMPDIR
	Note    string // what Mark last recorded
	Resumed bool   // the same owner had it last, and its ignored files are still there

	slot     slot
	mirror   *mirror  // nil in place
	inPlace  *inPlace // nil otherwise
	head     git.Hash
	owner    string
	copies   []string
	movedTmp bool
	exposed  bool // marked, or in doubt, since the last whole scan: events alone will not do
}

// Snapshot gives the exact tree of the files, as `git add -A` would, but with a nested repository's files as plain ones.
func (w *Workspace) Snapshot(ctx context.Context) (snapshot Snapshot, err error) {
	if w.mirror == nil {
		return w.inPlace.snapshot(ctx)
	}
	err = w.mirror.within(func() (err error) {
		snapshot, err = w.mirror.snapshot(ctx)
		return err
	})
	w.exposed = err != nil
	return snapshot, describe("read", w.Dir, err)
}

// Restore makes the files exactly those of tree. Ignored files stay.
func (w *Workspace) Restore(ctx context.Context, tree git.Hash) error {
	return w.do(ctx, "restore", func() error { return w.restore(ctx, tree) })
}

func (w *Workspace) restore(ctx context.Context, tree git.Hash) error {
	err := w.mirror.restore(ctx, cmp.Or(tree, git.EmptyTree), w.exposed)
	w.exposed = err != nil
	return err
}

// Present gives the agent's repository head as its only branch, and a matching index. The files stay as they are.
func (w *Workspace) Present(ctx context.Context, head git.Hash) error {
	return w.do(ctx, "prepare", func() error {
		w.head = head
		return w.mirror.present(head)
	})
}

// Clean makes the workspace as a fresh one at tree would be: ignored files go, and copies are made again.
func (w *Workspace) Clean(ctx context.Context, tree git.Hash) error {
	return w.do(ctx, "clean", func() error { return w.prepare(ctx, tree, true) })
}

// prepare brings the files to tree, copies included, and gives them a repository.
func (w *Workspace) prepare(ctx context.Context, tree git.Hash, clean bool) error {
	m := w.mirror
	if clean {
		clear(m.pinned)
		if err := w.emptyTmp(); err != nil {
			return err
		}
	}
	if err := m.fresh(ctx, cmp.Or(tree, git.EmptyTree), clean); err != nil {
		return err
	}
	w.exposed = false
	w.watch()
	if len(w.copies) > 0 {
		if err := RememberValues(ctx, m.repo, w.copies); err != nil {
			return err
		}
		if err := m.copyIn(ctx, w.copies); err != nil {
			return err
		}
	}
	return errors.Join(w.slot.write(pinsName, strings.Join(m.pinned.sorted(), "\x00")), m.present(w.head))
}

// watch starts following events in a large workspace. Scans add the folders that they find later.
func (w *Workspace) watch() {
	m, files := w.mirror, 0
	if m.top.walk(func(f *folder) { files += len(f.Files) }); m.events == nil && files > watchFrom {
		m.events = watchEvents(m.dir)
		m.top.walk(func(f *folder) { m.events.watch(f, m.dir+"/"+f.Path) })
	}
}

// Gone reports whether the folder has been deleted. The next change makes it again, without its ignored files.
func (w *Workspace) Gone() bool { return !exists(w.Dir) }

// do runs work in the folder, after making it again if it was deleted.
func (w *Workspace) do(ctx context.Context, verb string, work func() error) error {
	if w.mirror == nil {
		return nil
	}
	err := w.mirror.within(work)
	if errors.Is(err, ErrGone) {
		if err = w.rebuild(ctx, w.mirror.tree); err == nil {
			err = w.mirror.within(work)
		}
	}
	return describe(verb, w.Dir, err)
}

func (w *Workspace) rebuild(ctx context.Context, tree git.Hash) error {
	w.mirror.close()
	w.mirror, w.Resumed = newMirror(w.mirror.repo, w.Dir, w.slot.dir), false
	if err := w.slot.reset(w.owner); err != nil {
		return err
	}
	return w.mirror.within(func() error { return w.prepare(ctx, tree, true) })
}

func describe(verb, dir string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, syscall.ENOSPC) {
		err = fmt.Errorf("%w; make room, then: autosure resume", err)
	}
	return fmt.Errorf("cannot %s the workspace %s: %w", verb, dir, err)
}

// Remove deletes paths, such as those in Snapshot.Ignored. In place it does nothing: the files are the user's.
func (w *Workspace) Remove(paths []string) error {
	if w.mirror == nil {
		return nil
	}
	return describe("tidy", w.Dir, w.mirror.within(func() (err error) {
		for _, path := range paths {
			err = errors.Join(err, removeAll(w.mirror.root, path))
		}
		return err
	}))
}

// Mark records that unsaved work is here, so that the workspace is neither reused nor pruned. "" clears the mark.
func (w *Workspace) Mark(note string) error {
	if w.Note = note; w.mirror == nil {
		return nil
	}
	w.exposed = w.exposed || note != ""
	return describe("mark", w.Dir, w.slot.setMark(w.mirror.tree, note))
}

// Release gives the workspace back to its pool. A mark stays.
func (w *Workspace) Release() {
	if w.movedTmp {
		w.movedTmp = false
		_ = w.removeTmp() // the next holder tries again
	}
	if w.mirror == nil || w.slot.lock == nil {
		return
	}
	_ = w.mirror.save() // without it the next holder only starts more slowly
	w.mirror.close()
	w.slot.release()
}
