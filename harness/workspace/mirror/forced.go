package mirror

import (
	"bufio"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/state/git"
)

// addForced makes the ignored files that `git add -f` has put into the folder's index count as new ones, and gives
// them. A committed file is in that index too. Only names are taken from it: the content is what is on disk.
func (m *Mirror) addForced() (forced []string) {
	for _, name := range m.indexedPaths() {
		_, e := m.top.lookup(name, false)
		if e != nil || !m.canHold(name) {
			continue
		}
		f, e := m.top.lookup(name, true)
		e.absent, m.touched[name] = false, true
		delete(m.newIgnored, name)
		for ; f != nil; f = f.parent {
			f.absent = false
			f.relist()
			delete(m.newIgnored, f.Path)
		}
		forced = append(forced, name)
	}
	return forced
}

// indexedPaths gives the names in the folder's index, unless that is still as it was presented.
func (m *Mirror) indexedPaths() []string {
	stamp, _ := statAt(m.fd, indexPath)
	if !m.isRealFolder(".git") || stamp == m.shown.stamp {
		return nil
	}
	names := m.pathsIn(indexPath)
	entries, _ := os.ReadDir(m.dir + "/.git") // a damaged repository adds nothing
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "sharedindex.") { // the other half of a split index
			names = append(names, m.pathsIn(".git/"+entry.Name())...)
		}
	}
	return names
}

func (m *Mirror) pathsIn(index string) []string {
	stamp, _ := statAt(m.fd, index)
	if kindOf(stamp) != unix.S_IFREG {
		return nil
	}
	file, err := m.open(index)
	if err != nil {
		return nil
	}
	defer file.Close()
	return git.IndexPaths(bufio.NewReader(file))
}

// canHold reports whether name is a file on disk that a tree may hold. A copy is not,
// nor is what lies in a submodule or behind a link.
func (m *Mirror) canHold(name string) bool {
	if !git.ValidPath(name) || len(name) > longestPath || m.pinned.covers(name) {
		return false
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		_, e := m.top.lookup(dir, false)
		if !m.isRealFolder(dir) || e != nil && !e.absent {
			return false
		}
	}
	stamp, _ := statAt(m.fd, name)
	isLink := kindOf(stamp) == unix.S_IFLNK
	return kindOf(stamp) == unix.S_IFREG || isLink && !strings.EqualFold(path.Base(name), ".gitmodules")
}

func (m *Mirror) isRealFolder(name string) bool {
	stamp, _ := statAt(m.fd, name)
	return kindOf(stamp) == unix.S_IFDIR
}
