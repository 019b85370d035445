package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/workspace/mirror"
	"github.com/autosure/autosure/state/fspath"
	"github.com/autosure/autosure/state/text"
)

// No commit holds the ignored files that an agent makes, and one may be a result that somebody wants. So before a
// workspace is cleared they move to a folder of the pool, and the person is told.
const (
	asideDir = "ignored"
	// maxAside is how many clearings' files are kept there. They can be as large as a node_modules.
	maxAside = 10
)

// Notices gives, once, what the person should be told about files that were moved or deleted.
func (w *Workspace) Notices() []string {
	notices := w.notices
	w.notices = nil
	return notices
}

func (w *Workspace) setIgnoredAside() error {
	if w.entry == nil {
		return nil
	}
	return w.tellMoved(w.entry.setIgnoredAside())
}

// rescue sets aside those of the paths that were ignored, as only a rejected attempt's .gitignore may have had them.
func (w *Workspace) rescue(paths []string) error {
	recorded := slices.DeleteFunc(w.entry.ignored(), func(top string) bool {
		return IsCache(filepath.Join(w.Dir, top))
	})
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		wasIgnored := slices.ContainsFunc(recorded, func(top string) bool { return fspath.Inside(path, top) })
		return !wasIgnored || strings.HasSuffix(path, "/") // an empty folder
	})
	return w.tellMoved(w.entry.setAside(paths))
}

func (w *Workspace) tellMoved(moved []string, to string, err error) error {
	if len(moved) == 0 {
		return err
	}
	w.notices = append(w.notices, fmt.Sprintf(
		"An agent left ignored files in this workspace, and no commit holds them: %s. They were moved to %s.",
		text.List(moved), to))
	deleted, failure := deleteAside(filepath.Dir(w.entry.dir), maxAside)
	if len(deleted) > 0 {
		w.notices = append(w.notices, "Deleted older ones: "+text.List(deleted)+".")
	}
	return errors.Join(err, failure)
}

// recordIgnored adds to the list of ignored paths that an agent made.
func (e *entry) recordIgnored(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	all := slices.Concat(e.ignored(), paths)
	slices.Sort(all)
	all = slices.DeleteFunc(slices.Compact(all), func(path string) bool { return !exists(e.workDir(), path) })
	return e.write(ignoredName, strings.Join(all, "\x00"))
}

func (e *entry) ignored() []string {
	return strings.FieldsFunc(e.read(ignoredName), func(r rune) bool { return r == 0 })
}

// setIgnoredAside sets all that is listed aside, and empties the list.
func (e *entry) setIgnoredAside() (moved []string, to string, err error) {
	moved, to, err = e.setAside(e.ignored())
	if err == nil {
		err = e.write(ignoredName, "")
	}
	return moved, to, err
}

// setAside moves paths out of the workspace, apart from caches.
func (e *entry) setAside(paths []string) (moved []string, to string, err error) {
	for _, path := range paths {
		from := filepath.Join(e.workDir(), path)
		if !existsWithoutLinks(e.workDir(), path) || IsCache(from) {
			continue
		}
		if to == "" {
			to, err = makeAside(filepath.Dir(e.dir))
		}
		if err == nil {
			err = moveOut(from, filepath.Join(to, path))
		}
		if err != nil {
			return moved, to, err
		}
		moved = append(moved, path)
	}
	return moved, to, nil
}

// existsWithoutLinks reports whether path lies in dir by way of real folders. A link could lead to the user's files.
func existsWithoutLinks(dir, path string) bool {
	for folder := filepath.Dir(path); ; folder = filepath.Dir(folder) {
		if !isFolder(filepath.Join(dir, folder)) {
			return false
		}
		if folder == "." {
			return exists(dir, path)
		}
	}
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// IsCache reports whether a folder says that it can be made again: by the tag of https://bford.info/cachedir/,
// which Cargo, pytest and uv among others write, or by the name that Python gives its own.
func IsCache(path string) bool {
	return filepath.Base(path) == "__pycache__" || isFolder(path) && exists(path, "CACHEDIR.TAG")
}

// makeAside makes a folder whose name sorts after the earlier ones.
func makeAside(pool string) (string, error) {
	dir := filepath.Join(pool, asideDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(dir, time.Now().UTC().Format("20060102-150405.000-"))
}

func moveOut(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	err := os.Rename(from, to)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	for _, path := range []string{filepath.Dir(from), from} {
		if isFolder(path) {
			_ = os.Chmod(path, 0o700) // if it fails, so does the second try
		}
	}
	return os.Rename(from, to)
}

// DeleteIgnored deletes the ignored files that were moved out of a pool's workspaces, and names them.
func DeleteIgnored(pool string) ([]string, error) { return deleteAside(pool, 0) }

func deleteAside(pool string, keep int) (deleted []string, err error) {
	dir := filepath.Join(pool, asideDir)
	folders, _ := os.ReadDir(dir) // no folder, no files
	for _, folder := range folders[:max(0, len(folders)-keep)] {
		entries, _ := os.ReadDir(filepath.Join(dir, folder.Name()))
		for _, entry := range entries {
			deleted = append(deleted, entry.Name())
		}
		err = errors.Join(err, mirror.RemoveIn(dir, folder.Name()))
	}
	slices.Sort(deleted)
	return slices.Compact(deleted), err
}
