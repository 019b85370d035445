package mirror

import (
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/harness/workspace/pattern"
	"github.com/autosure/autosure/state/git"
)

// file is a path that the tree holds, or that is on disk and not ignored.
// The exported fields of file and folder are saved for the workspace's next user.
type file struct {
	Name  string
	Mode  git.Mode
	Hash  git.Hash  // "" while the tree does not hold it
	Stamp git.Stamp // its status when it last matched Hash
	Racy  bool      // it could change again within the clock tick of Stamp

	absent bool
}

// folder is a folder that holds files of the tree, or that is on disk and not ignored.
type folder struct {
	Path  string // "" or ending in a slash
	Files []*file
	Subs  []*folder
	Stamp git.Stamp // its status when it was last listed; zero asks for a new listing
	Plain bool      // that listing held only tracked names

	parent  *folder
	absent  bool
	born    int      // the scan that first saw it
	ignored []string // sorted names; those of folders end in a slash

	ignoreText  string
	ignoreStamp git.Stamp
	rules       *pattern.Ignores

	dirty      bool // something directly in it may have changed
	dirtyBelow bool
}

func stampOf(st *unix.Stat_t) git.Stamp {
	mode := uint32(st.Mode) //nolint:unconvert // 16 bits on macOS
	return git.Stamp{Changed: st.Ctim.Nano(), Modified: st.Mtim.Nano(), Size: st.Size, Inode: st.Ino, Mode: mode}
}

func kindOf(s git.Stamp) uint32 { return s.Mode & unix.S_IFMT }

func (f *folder) findFile(name string) (int, bool) {
	return slices.BinarySearchFunc(f.Files, name, func(e *file, name string) int {
		return strings.Compare(e.Name, name)
	})
}

func (f *folder) findSub(path string) (int, bool) {
	return slices.BinarySearchFunc(f.Subs, path, func(e *folder, path string) int {
		return strings.Compare(e.Path, path)
	})
}

// descend gives the folder that holds path. Without create, that may be nil.
func (f *folder) descend(path string, create bool) *folder {
	for {
		slash := strings.IndexByte(path[len(f.Path):], '/')
		if slash < 0 {
			return f
		}
		next := path[:len(f.Path)+slash+1]
		at, found := f.findSub(next)
		if !found && !create {
			return nil
		}
		if !found {
			f.Subs, f.Stamp = slices.Insert(f.Subs, at, &folder{Path: next, parent: f, absent: true}), git.Stamp{}
		}
		f = f.Subs[at]
	}
}

// lookup gives the file at path, or nil, and its folder.
func (f *folder) lookup(path string, create bool) (*folder, *file) {
	f = f.descend(path, create)
	if f == nil {
		return nil, nil
	}
	at, found := f.findFile(path[len(f.Path):])
	if !found && !create {
		return f, nil
	}
	if !found {
		f.Files, f.Stamp = slices.Insert(f.Files, at, &file{Name: path[len(f.Path):], absent: true}), git.Stamp{}
	}
	return f, f.Files[at]
}

func (e *file) tracked() bool { return e.Hash != "" }

func (f *folder) tracked() bool {
	return slices.ContainsFunc(f.Files, (*file).tracked) || slices.ContainsFunc(f.Subs, (*folder).tracked)
}

// allTracked reports whether the folder holds nothing that an ignore rule could apply to.
func (f *folder) allTracked() bool {
	return f.Plain && !slices.ContainsFunc(f.Files, func(e *file) bool { return !e.tracked() }) &&
		!slices.ContainsFunc(f.Subs, func(sub *folder) bool { return !sub.tracked() })
}

func (f *folder) walk(visit func(*folder)) {
	visit(f)
	for _, sub := range f.Subs {
		sub.walk(visit)
	}
}

// markDirty makes the next scan look at the folder, even one that follows events.
func (f *folder) markDirty() {
	f.dirty = true
	for ; f != nil; f = f.parent {
		f.dirtyBelow = true
	}
}

// relist makes the next scan classify the folder's names again.
func (f *folder) relist() {
	f.Stamp = git.Stamp{}
	f.markDirty()
}

// inOrder visits the tracked files in the order of git's index.
func (f *folder) inOrder(visit func(*folder, *file)) {
	subs := f.Subs
	for _, e := range f.Files {
		for ; len(subs) > 0 && subs[0].Path[len(f.Path):] < e.Name; subs = subs[1:] {
			subs[0].inOrder(visit)
		}
		if e.tracked() {
			visit(f, e)
		}
	}
	for _, sub := range subs {
		sub.inOrder(visit)
	}
}

// holds reports whether the tree has this entry of the folder, as the same kind of thing.
func (f *folder) holds(entry fs.DirEntry) bool {
	at, found := f.findFile(entry.Name())
	if found && (!entry.IsDir() || f.Files[at].Mode == git.ModeSubmodule) {
		return true
	}
	if !entry.IsDir() {
		return false
	}
	at, found = f.findSub(f.Path + entry.Name() + "/")
	return found && f.Subs[at].tracked()
}

func (f *folder) subOrNew(path string, scan int) *folder {
	if at, found := f.findSub(path); found {
		return f.Subs[at]
	}
	return &folder{Path: path, parent: f, born: scan}
}
