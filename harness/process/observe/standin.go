//go:build linux && (amd64 || arm64)

package observe

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/state/fspath"
)

// maxCopy is the largest file that is copied for a command to change.
const maxCopy = 64 << 20

// standIn gives the path to use in place of one that the fence denies, if there is one, and what to record.
func (o *observer) standIn(path string, u use) (string, Finding) {
	for top := path; len(o.replaced) > 0 && top != "/"; top = filepath.Dir(top) {
		if o.replaced[top] {
			return o.inScratch(path), Finding{Kind: Write, Path: top}
		}
	}
	switch {
	case (u == looks || u == reads) && o.onlyInOriginal(path):
		return "", Finding{Kind: Absent, Path: path}
	case u == reads && denied(path, unix.O_RDONLY, unix.R_OK):
		path = fspath.Real(path)
		return cmp.Or(o.inWorkspace(path), os.DevNull), Finding{Kind: Read, Path: path}
	case u == changes && denied(path, unix.O_WRONLY, unix.W_OK),
		u == makes && !isFolder(path) && o.isClosed(filepath.Dir(path)),
		u == removes && exists(path) && o.isClosed(filepath.Dir(path)):
		return o.replace(path), Finding{Kind: Write, Path: path}
	}
	return "", Finding{}
}

// denied reports whether opening a file fails although its mode allows it. Only the fence does that.
func denied(path string, flags int, mode uint32) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	fd, err := unix.Open(path, flags|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err == nil {
		unix.Close(fd)
	}
	return errors.Is(err, unix.EACCES) && unix.Access(path, mode) == nil
}

// isClosed is denied for the entries of a folder. It tries a file without a name, which leaves no trace.
func (o *observer) isClosed(folder string) bool {
	closed, known := o.closed[folder]
	if known || !isFolder(folder) {
		return closed
	}
	fd, err := unix.Open(folder, unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, 0o600)
	if errors.Is(err, unix.EOPNOTSUPP) {
		name := filepath.Join(folder, ".autosure-probe")
		fd, err = unix.Open(name, unix.O_CREAT|unix.O_EXCL|unix.O_WRONLY|unix.O_CLOEXEC, 0o600)
		if err == nil {
			defer os.Remove(name)
		}
	}
	if err == nil {
		unix.Close(fd)
	}
	o.closed[folder] = errors.Is(err, unix.EACCES) && unix.Access(folder, unix.W_OK) == nil
	return o.closed[folder]
}

// replace moves a path to the scratch folder for the rest of the command, with the content that it has now.
func (o *observer) replace(path string) string {
	standIn := o.inScratch(path)
	if os.MkdirAll(filepath.Dir(standIn), 0o700) != nil {
		return ""
	}
	if exists(path) && !o.copyOf(path, standIn) {
		return ""
	}
	o.replaced[path] = true
	return standIn
}

func (o *observer) copyOf(path, to string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxCopy {
		return false
	}
	source, err := os.Open(path)
	if err != nil {
		source, err = os.Open(o.inWorkspace(path))
	}
	if err != nil {
		return false
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_CREATE|os.O_WRONLY, info.Mode().Perm())
	if err != nil {
		return false
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close()) == nil
}

func (o *observer) inScratch(path string) string { return filepath.Join(o.Scratch, "files", path) }

// inWorkspace gives the workspace's version of a file in an original, or "".
func (o *observer) inWorkspace(path string) string {
	for _, original := range o.Originals {
		inner, inside := fspath.Rel(path, original)
		if inside && exists(filepath.Join(o.Workspace, inner)) {
			return filepath.Join(o.Workspace, inner)
		}
	}
	return ""
}

func (o *observer) onlyInOriginal(path string) bool {
	inner, inside := fspath.Rel(path, o.Workspace)
	return inside && len(o.Originals) > 0 && !exists(path) && exists(filepath.Join(o.Originals[0], inner))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isFolder(path string) bool { return hasType(path, fs.ModeDir) }
func isPipe(path string) bool   { return hasType(path, fs.ModeNamedPipe) }

func hasType(path string, kind fs.FileMode) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().Type() == kind
}
