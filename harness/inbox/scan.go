package inbox

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/state/fact"
)

// fileStat tells one version of a file from another, and survives a rename.
type fileStat struct {
	inode          uint64
	size, modified int64
}

func statOf(st *unix.Stat_t) fileStat { return fileStat{st.Ino, st.Size, st.Mtim.Nano()} }

// litter reports whether editors, sync programs or the system make files of this name.
func litter(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~") || strings.HasSuffix(name, "~") ||
		strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#") ||
		strings.HasSuffix(name, ":zone.identifier") || strings.Contains(name, ".sync-conflict-") ||
		strings.Contains(name, "conflicted copy") || strings.Contains(name, "___jb_") ||
		slices.Contains([]string{"thumbs.db", "desktop.ini", "icon\r", "lost+found", "@eadir"}, name) ||
		slices.Contains([]string{".swp", ".swo", ".swx", ".tmp", ".temp", ".part", ".partial", ".filepart",
			".crdownload", ".download", ".bak", ".kate-swp", ".!sync"}, filepath.Ext(name))
}

// names lists what is not litter. A missing inbox is an empty one.
func (b *Box) names() ([]string, error) {
	err := cmp.Or(realFolder(b.root, homeDir), realFolder(b.root, inboxDir))
	var entries []fs.DirEntry
	if err == nil {
		entries, err = os.ReadDir(b.path(inboxDir))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if !litter(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// scan lists the unanswered files in the order in which they were written.
//
// One listing of a folder that is being filled can hold a file and miss an earlier one. A second
// listing holds everything older than the files of the first, so it is complete up to the last of them.
func (b *Box) scan() ([]File, error) {
	first, err := b.names()
	if len(first) == 0 {
		return nil, err
	}
	names, err := b.names()
	var files []File
	seen := make(map[string]time.Time, len(names))
	for _, name := range names {
		if file, err := b.stat(name); err == nil && !b.stays[file.ID] {
			files = append(files, file)
			seen[file.ID] = cmp.Or(b.seen[file.ID], time.Now())
		}
	}
	b.seen = seen
	slices.SortFunc(files, func(x, y File) int {
		return cmp.Or(cmp.Compare(x.stat.modified, y.stat.modified), compareNames(x.Name, y.Name))
	})
	for len(files) > 0 {
		if _, listed := slices.BinarySearch(first, files[len(files)-1].Name); listed {
			break
		}
		files = files[:len(files)-1]
		b.notify()
	}
	return files, err
}

// compareNames orders files written within one tick of the clock, with 9 before 10.
func compareNames(x, y string) int {
	for x != "" && y != "" {
		xNumber, xRest := take(x, digit)
		yNumber, yRest := take(y, digit)
		if xNumber == "" || yNumber == "" {
			xNumber, xRest, yNumber, yRest = x[:1], x[1:], y[:1], y[1:]
		}
		if order := cmp.Or(cmp.Compare(len(xNumber), len(yNumber)), cmp.Compare(xNumber, yNumber)); order != 0 {
			return order
		}
		x, y = xRest, yRest
	}
	return cmp.Compare(x, y)
}

// stat identifies a file without opening it. The change time is part of the id because inodes are
// reused and a copy can keep its modification time.
func (b *Box) stat(name string) (File, error) {
	var st unix.Stat_t
	if err := unix.Lstat(b.path(inboxDir, name), &st); err != nil {
		return File{}, err
	}
	file := File{Name: name, stat: statOf(&st), Refusal: refusal(&st)}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %v %d", name, file.stat, st.Ctim.Nano()))
	file.ID = fmt.Sprintf("%x", sum[:10])
	return file, nil
}

var errLinked = fact.Error("the file has a second hard link, so it may be someone else's; send a copy instead")

func refusal(st *unix.Stat_t) error {
	switch {
	case st.Mode&unix.S_IFMT != unix.S_IFREG:
		return fact.Error("this is not a regular file; send the command as a plain file, not a link or a folder")
	case int(st.Uid) != os.Geteuid():
		return fact.Error("another user owns this file, and a command can run programs as you; " +
			"send it from your own account")
	case st.Size > MaxSize:
		return errTooLarge
	case st.Nlink > 1:
		return errLinked
	}
	return nil
}
