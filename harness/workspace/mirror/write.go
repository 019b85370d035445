package mirror

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/harness/workspace/pattern"
	"github.com/autosure/autosure/state/git"
)

// manyFiles is where git's parallel checkout repays its start.
const manyFiles = 200

// writeTouched puts back every tracked file that differs. Attributes go first, since they shape the rest.
func (m *Mirror) writeTouched(ctx context.Context) error {
	var attributes, others []*reading
	for _, name := range m.touched.sorted() {
		f, e := m.top.lookup(name, false)
		switch {
		case e == nil:
		case e.Name == ".gitattributes" && e.tracked():
			attributes = append(attributes, &reading{path: name, folder: f, file: e})
		case e.Name == ".gitattributes" && !e.absent:
			if err := m.remove([]string{name}); err != nil {
				return err
			}
		case e.tracked():
			others = append(others, &reading{path: name, folder: f, file: e})
		}
	}
	if err := m.write(ctx, attributes); err != nil {
		return err
	}
	return m.write(ctx, others)
}

func (m *Mirror) write(ctx context.Context, files []*reading) error {
	if len(files) == 0 {
		return nil
	}
	// What a command built before this scan must be older than these files, also on a clock with coarse ticks.
	if _, err := m.clockAfter(m.scanned); err != nil {
		return err
	}
	rules, made := m.conversions(), map[*folder]bool{}
	// A partial clone fetches missing blobs in one request only when git writes them.
	partial := m.repo.Config("remote.origin.promisor") != ""
	bulk := len(files) > manyFiles || partial || !m.repo.Enabled("core.symlinks", true)
	var forGit []git.File
	var written []string
	for _, r := range files {
		if err := cmp.Or(ctx.Err(), m.makeFolder(r.folder, made)); err != nil {
			return err
		}
		conversion := rules.of(r.folder, r.path) &^ pattern.ToLF
		if m.intact(r, conversion) {
			continue
		}
		var err error
		if !made[r.folder] {
			m.retire(r.path)
			err = removeAll(m.root, r.path) // never write through a link, soft or hard
		}
		written = append(written, r.path)
		r.folder.markDirty()
		if r.file.Mode != git.ModeSubmodule && (bulk || conversion != 0) {
			forGit = append(forGit, git.File{Path: r.path, Mode: r.file.Mode, Hash: r.file.Hash})
		} else if err == nil {
			err = m.create(r.path, r.file)
		}
		if err != nil {
			return err
		}
	}
	if len(forGit) > 0 {
		if err := m.repo.Checkout(ctx, m.dir, forGit); err != nil {
			return err
		}
	}
	if err := m.advance(written); err != nil {
		return err
	}
	return m.stamp(files, len(forGit) > 0)
}

// intact reports whether a touched file is right after all. Leaving it alone keeps build caches valid.
func (m *Mirror) intact(r *reading, conversion pattern.Conversion) bool {
	stamp, _ := statAt(m.fd, r.path)
	kind := kindOf(stamp)
	switch {
	case r.file.Mode == git.ModeSubmodule:
		return kind == unix.S_IFDIR
	case conversion != 0 || kind != unix.S_IFREG && kind != unix.S_IFLNK || stamp.Mode&0o600 != 0o600:
		return false
	}
	if stamp.Size > 1<<20 {
		size, err := m.repo.BlobSize(r.file.Hash)
		if err != nil || size != stamp.Size {
			return false
		}
	}
	found, err := m.read(r.path, r.file, git.HashBlob)
	return err == nil && found.hash == r.file.Hash && found.mode == r.file.Mode
}

// makeFolder makes sure that a real folder stands at f and above it, and notes in made those that are new.
func (m *Mirror) makeFolder(f *folder, made map[*folder]bool) error {
	_, seen := made[f]
	if seen || f.parent == nil {
		return nil
	}
	if err := m.makeFolder(f.parent, made); err != nil {
		return err
	}
	name := strings.TrimSuffix(f.Path, "/")
	stamp, err := statAt(m.fd, name)
	made[f] = kindOf(stamp) != unix.S_IFDIR
	if err != nil || !made[f] {
		if stamp.Mode&0o700 != 0o700 && err == nil { // it was ignored, so no scan has opened it up
			return m.root.Chmod(name, fs.FileMode(stamp.Mode&0o777|0o700))
		}
		return err
	}
	if stamp.Mode != 0 {
		err = m.root.Remove(name)
	}
	f.parent.relist()
	return errors.Join(err, m.root.Mkdir(name, 0o777))
}

func (m *Mirror) create(name string, e *file) error {
	switch e.Mode {
	case git.ModeSubmodule:
		return m.root.Mkdir(name, 0o777)
	case git.ModeSymlink:
		target, err := m.repo.ReadBlob(e.Hash)
		if err != nil {
			return err
		}
		return m.root.Symlink(string(target), name)
	}
	out, err := m.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(0o666|e.Mode&0o111))
	if err != nil {
		return err
	}
	return errors.Join(m.repo.CopyBlob(out, e.Hash), out.Close())
}

// stamp records files as matching the tree. With wait it lets the clock pass them, which
// costs less than the git process that would otherwise check them next time.
func (m *Mirror) stamp(files []*reading, wait bool) (err error) {
	var latest int64
	for _, r := range files {
		r.stamp, err = statAt(m.fd, r.path)
		if err != nil {
			return err
		}
		latest = max(latest, r.stamp.Changed)
	}
	if !wait {
		latest = 0
	}
	now, err := m.clockAfter(latest)
	for _, r := range files {
		r.file.Stamp, r.file.Racy, r.file.absent = r.stamp, r.stamp.Changed >= now, false
	}
	return err
}
