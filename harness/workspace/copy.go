package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
func (m *mirror) copyIn(ctx context.Context, sources []string) error {
	for _, source := range sources {
		err := filepath.WalkDir(filepath.Join(m.repo.Root, source), func(from string, entry fs.DirEntry, err error) error {
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			name, _ := filepath.Rel(m.repo.Root, from)
			if _, e := m.top.lookup(name, false); name == "." || git.ValidPath(name) && (e == nil || !e.tracked()) {
				return m.copyEntry(from, name, entry)
			}
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
		if err != nil {
			return fault.AsUsage(fmt.Errorf("cannot copy %s into the workspace; check --copy and %s: %w", source, checkout.IncludeFile, err))
		}
	}
	if err := m.scan(ctx, !m.events.working()); err != nil {
		return err
	}
	for name := range m.newIgnored {
		m.pinned[strings.TrimSuffix(name, "/")] = true
	}
	for name := range m.touched {
		if f, e := m.top.lookup(name, false); e != nil && !e.tracked() {
			m.pinned[name] = true
			f.relist()
		}
	}
	err := m.scan(ctx, false)
	m.newIgnored = pathSet{}
	return err
}

func (m *mirror) copyEntry(from, name string, entry fs.DirEntry) error {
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
		if old.IsDir() || old.Mode() == info.Mode() && old.Size() == info.Size() && old.ModTime().Equal(info.ModTime()) {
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

func (m *mirror) copyFile(from, name string, info fs.FileInfo) error {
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
	return errors.Join(err, out.Chmod(info.Mode().Perm()), out.Close(), m.root.Chtimes(name, info.ModTime(), info.ModTime()))
}
