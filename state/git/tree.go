package git

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/autosure/autosure/state/fact"
)

// Mode is the kind of a tree entry.
type Mode uint32

// The modes that git records.
const (
	ModeDir        Mode = 0o040000
	ModeFile       Mode = 0o100644
	ModeExecutable Mode = 0o100755
	ModeSymlink    Mode = 0o120000
	ModeSubmodule  Mode = 0o160000
)

// Regular reports whether the entry is a plain file, executable or not.
func (m Mode) Regular() bool { return m == ModeFile || m == ModeExecutable }

// Entry is one name in a tree.
type Entry struct {
	Name string
	Mode Mode
	Hash Hash
}

// sortKey gives git's order, in which a folder's name ends in a slash.
func (e Entry) sortKey() string {
	if e.Mode == ModeDir {
		return e.Name + "/"
	}
	return e.Name
}

func compareEntries(a, b Entry) int { return strings.Compare(a.sortKey(), b.sortKey()) }

// readTree gives a tree's entries in git's order. The caller must not change them.
func (r *Repo) readTree(tree Hash) ([]Entry, error) {
	if tree == "" || tree == EmptyTree {
		return nil, nil
	}
	c := r.fromCache(plumbing.TreeObject, tree)
	if c != nil {
		return c.entries, nil
	}
	data, err := r.read(plumbing.TreeObject, tree)
	if err != nil {
		return nil, err
	}
	var decoded object.Tree
	if err := decoded.Decode(forDecoding(plumbing.TreeObject, tree, data)); err != nil {
		return nil, fact.Error("tree {1} is damaged; run `git fsck`: {2}", tree.Short(), err)
	}
	entries := make([]Entry, len(decoded.Entries))
	for i, e := range decoded.Entries {
		entries[i] = Entry{Name: e.Name, Mode: Mode(e.Mode), Hash: Hash(e.Hash.String())}
	}
	r.cacheTree(tree, entries)
	return entries, nil
}

// writeTree stages a tree. It sorts the entries and keeps them.
func (r *Repo) writeTree(entries []Entry) (Hash, error) {
	slices.SortFunc(entries, compareEntries)
	tree := object.Tree{Entries: make([]object.TreeEntry, len(entries))}
	links := make([]Hash, len(entries))
	for i, e := range entries {
		tree.Entries[i] = object.TreeEntry{Name: e.Name, Mode: filemode.FileMode(e.Mode), Hash: e.Hash.raw()}
		links[i] = e.Hash
	}
	h, err := r.stageEncoded(&tree, links)
	if err == nil {
		r.cacheTree(h, entries)
	}
	return h, err
}

// Lookup finds the entry at a slash-separated path, or fails with fs.ErrNotExist.
func (r *Repo) Lookup(tree Hash, path string) (Entry, error) {
	entry := Entry{Mode: ModeDir, Hash: tree}
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." {
			continue
		}
		if entry.Mode != ModeDir {
			return Entry{}, notInTree(path)
		}
		entries, err := r.readTree(entry.Hash)
		if err != nil {
			return Entry{}, err
		}
		at := slices.IndexFunc(entries, func(e Entry) bool { return e.Name == name })
		if at < 0 {
			return Entry{}, notInTree(path)
		}
		entry = entries[at]
	}
	return entry, nil
}

func notInTree(path string) error { return &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist} }

// ReadFile gives the content of a file in a tree, or fails with fs.ErrNotExist.
func (r *Repo) ReadFile(tree Hash, path string) ([]byte, error) {
	entry, err := r.Lookup(tree, path)
	if err != nil {
		return nil, err
	}
	if entry.Mode == ModeDir || entry.Mode == ModeSubmodule {
		return nil, notInTree(path)
	}
	return r.ReadBlob(entry.Hash)
}

// ReadDir lists a folder of a tree in git's order, or fails with fs.ErrNotExist. The top is "".
func (r *Repo) ReadDir(tree Hash, path string) ([]Entry, error) {
	entry, err := r.Lookup(tree, path)
	if err != nil {
		return nil, err
	}
	if entry.Mode != ModeDir {
		return nil, notInTree(path)
	}
	entries, err := r.readTree(entry.Hash)
	return slices.Clone(entries), err
}

// Files lists the path of every file, link and submodule in a tree.
func (r *Repo) Files(tree Hash) ([]string, error) {
	var paths []string
	err := r.diff("", "", tree, func(c Change) { paths = append(paths, c.Path) })
	return paths, err
}
