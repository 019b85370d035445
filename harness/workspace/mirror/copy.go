package mirror

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// copyIn copies untracked paths from the checkout, and pins them so that no snapshot ever holds them.
// The files must equal the tree, so that whatever a scan then finds is a copy.
func (m *Mirror) copyIn(ctx context.Context, sources, withheld []string) error {
	for _, name := range withheld {
		if !m.pinned.covers(name) {
			continue
		}
		if err := removeAll(m.root, name); err != nil { // it was copied before it was withheld
			return err
		}
	}
	skipped := pathSet{}
	for _, name := range withheld {
		skipped[name] = true
	}
	for _, source := range sources {
		top := filepath.Join(m.repo.Root, source)
		err := filepath.WalkDir(top, func(from string, entry fs.DirEntry, err error) error {
			err = cmp.Or(err, ctx.Err())
			if err != nil {
				return err
			}
			name, _ := filepath.Rel(m.repo.Root, from)
			_, e := m.top.lookup(name, false)
			if name == "." || git.ValidPath(name) && (e == nil || !e.tracked()) && !skipped.covers(name) {
				return m.copyEntry(from, name, entry)
			}
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
		if err != nil {
			return fault.Usage("cannot copy {1} into the workspace; check --copy and {2}: {3}",
				source, checkout.IncludeFile, err)
		}
	}
	if err := m.scan(ctx, !m.events.working()); err != nil {
		return err
	}
	for name := range m.newIgnored {
		m.pinned[strings.TrimSuffix(name, "/")] = true
	}
	for name := range m.touched {
		f, e := m.top.lookup(name, false)
		if e != nil && !e.tracked() {
			m.pinned[name] = true
			f.relist()
		}
	}
	err := m.scan(ctx, false)
	m.newIgnored = pathSet{}
	return err
}

func (m *Mirror) copyEntry(from, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err == nil {
		err = m.root.MkdirAll(path.Dir(name), 0o777)
	}
	if err != nil {
		return err
	}
	if info.IsDir() {
		return m.root.MkdirAll(name, info.Mode().Perm()|0o700)
	}
	if old, err := m.root.Lstat(name); err == nil {
		if old.IsDir() || old.Mode() == info.Mode() && old.Size() == info.Size() &&
			old.ModTime().Equal(info.ModTime()) {
			return nil
		}
		if err := m.root.Remove(name); err != nil {
			return err
		}
	}
	switch {
	case info.Mode().IsRegular():
		return m.copyFile(from, name, info)
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(from)
		if !filepath.IsAbs(target) && !filepath.IsLocal(path.Join(path.Dir(name), target)) {
			target = filepath.Join(filepath.Dir(from), target) // it leaves the checkout, so it would dangle here
		}
		return errors.Join(err, m.root.Symlink(target, name))
	}
	return nil
}

func (m *Mirror) copyFile(from, name string, info fs.FileInfo) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	out, err := m.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, source)
	err = errors.Join(err, out.Chmod(info.Mode().Perm()), out.Close())
	return errors.Join(err, m.root.Chtimes(name, info.ModTime(), info.ModTime()))
}
