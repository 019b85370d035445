// Package workspace gives agents and checks folders outside the user's checkout, and turns
// their files into git trees and back.
//
// An agent may write anything in its folder, while autosure runs outside the fence.
// So what autosure knows of a workspace is kept beside it.
package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/workspace/mirror"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// Snapshot is the state of a workspace's files.
type Snapshot = mirror.Snapshot

// ErrGone reports that the workspace's folder was deleted. Restore, Present and Clean make it again.
var ErrGone = mirror.ErrGone

// scanner turns the files of a folder into trees and back. Package mirror describes each method.
type scanner interface {
	Snapshot(ctx context.Context) (Snapshot, error)
	Restore(ctx context.Context, tree git.Hash, thorough bool) error
	Reset(ctx context.Context, start mirror.Start) error
	Present(head git.Hash) error
	Reindex() error
	Remove(paths []string) error
	Tree() git.Hash
	Borrowed() []string
	Close()
}

// Workspace is a folder that one holder works in. It is not safe for concurrent use.
type Workspace struct {
	Dir     string
	Tmp     string // its private TMPDIR
	Note    string // what Mark last recorded
	Resumed bool   // the same owner had it last, and its ignored files are still there

	repo     *git.Repo
	files    scanner
	entry    *entry // nil in place
	head     git.Hash
	owner    string
	copies   []string
	withhold []string
	notices  []string
	movedTmp bool
	exposed  bool // marked, or in doubt, since the last whole scan: events alone will not do
}

// Snapshot gives the exact tree of the files, as `git add -A` would. It includes
// what `git add -f` has added, and a nested repository's files as plain ones.
func (w *Workspace) Snapshot(ctx context.Context) (Snapshot, error) {
	snapshot, err := w.files.Snapshot(ctx)
	w.exposed = err != nil
	if err == nil && w.entry != nil {
		err = w.entry.recordIgnored(snapshot.Ignored)
	}
	return snapshot, describe(w.Dir, err)
}

// Restore makes the files exactly those of tree. Ignored files stay.
// A file that changes gets a later modification time than it had, also in whole seconds.
func (w *Workspace) Restore(ctx context.Context, tree git.Hash) error {
	return w.do(ctx, func() error {
		err := w.files.Restore(ctx, tree, w.exposed)
		w.exposed = err != nil
		return err
	})
}

// Present gives the agent's repository head as its only branch, and a matching index. The files stay as they are.
func (w *Workspace) Present(ctx context.Context, head git.Hash) error {
	w.head = head
	return w.do(ctx, func() error { return w.files.Present(head) })
}

// Reindex does the slow part of a Present ahead of time, for a commit of the tree that the files now hold.
func (w *Workspace) Reindex() {
	_ = w.files.Reindex() // Present does whatever is left undone, and reports it
}

// Clean makes the workspace as a fresh one at tree would be: ignored files go, and copies are made again.
func (w *Workspace) Clean(ctx context.Context, tree git.Hash) error {
	return w.do(ctx, func() error { return w.prepare(ctx, tree, true) })
}

// prepare brings the files to tree, copies included, and gives them a repository.
func (w *Workspace) prepare(ctx context.Context, tree git.Hash, clean bool) error {
	if clean {
		if err := errors.Join(w.setIgnoredAside(), w.emptyTmp()); err != nil {
			return err
		}
	}
	if len(w.copies) > 0 {
		if err := checkout.RememberValues(ctx, w.repo, w.copies); err != nil {
			return err
		}
	}
	start := mirror.Start{Tree: tree, Clean: clean, Copy: w.copies, Withhold: w.withhold}
	if err := w.files.Reset(ctx, start); err != nil {
		return err
	}
	w.exposed = false
	return w.files.Present(w.head)
}

// Borrowed gives the folders of git objects that the workspace's repository reads, its submodules' included.
func (w *Workspace) Borrowed() []string { return w.files.Borrowed() }

// Gone reports whether the folder has been deleted. The next change makes it again, without its ignored files.
func (w *Workspace) Gone() bool { return !exists(w.Dir) }

// do runs work in the folder, after making it again if it was deleted.
func (w *Workspace) do(ctx context.Context, work func() error) error {
	err := work()
	if errors.Is(err, ErrGone) {
		err = w.rebuild(ctx, w.files.Tree())
		if err == nil {
			err = work()
		}
	}
	return describe(w.Dir, err)
}

func (w *Workspace) rebuild(ctx context.Context, tree git.Hash) error {
	w.files.Close()
	w.use(mirror.New(w.repo, w.entry.paths()))
	w.Resumed = false
	if err := w.setIgnoredAside(); err != nil {
		return err
	}
	if err := w.entry.reset(w.owner); err != nil {
		return err
	}
	return w.prepare(ctx, tree, true)
}

func (w *Workspace) use(files *mirror.Mirror) {
	files.Rescue = w.rescue
	w.files = files
}

// Remove deletes paths, such as those in Snapshot.Ignored. In place it does nothing: the files are the user's.
func (w *Workspace) Remove(paths []string) error {
	return describe(w.Dir, w.files.Remove(paths))
}

// Mark records that unsaved work is here, so that the workspace is neither reused nor pruned. "" clears the mark.
func (w *Workspace) Mark(note string) error {
	w.Note = note
	if w.entry == nil {
		return nil
	}
	w.exposed = w.exposed || note != ""
	return describe(w.Dir, w.entry.setMark(w.files.Tree(), note))
}

// Release gives the workspace back to its pool. A mark stays.
func (w *Workspace) Release() {
	if w.movedTmp {
		w.movedTmp = false
		_ = w.removeTmp() // the next holder tries again
	}
	if w.entry != nil && w.entry.lock != nil {
		w.files.Close()
		w.entry.release()
	}
}

func describe(dir string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, syscall.ENOSPC) {
		err = fact.Error("{1}; make room, then: autosure resume", err)
	}
	return fact.Error("cannot use the workspace {1}: {2}", dir, err)
}

func exists(parts ...string) bool {
	_, err := os.Lstat(filepath.Join(parts...))
	return err == nil
}
