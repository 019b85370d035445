package git

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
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

func (r *Repo) readTree(tree Hash) ([]Entry, error) {
	if tree == "" || tree == EmptyTree {
		return nil, nil
	}
	data, err := r.read(plumbing.TreeObject, tree)
	if err != nil {
		return nil, err
	}
	entries, ok := decodeTree(data)
	if !ok {
		return nil, fmt.Errorf("tree %s is damaged; run `git fsck`", tree.Short())
	}
	return entries, nil
}

// decodeTree is on the path of every round, where go-git's decoder and its reader per tree cost too much.
func decodeTree(data []byte) (entries []Entry, ok bool) {
	entries = make([]Entry, 0, len(data)/32)
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		digits, name, _ := bytes.Cut(head, []byte{' '})
		bits, err := strconv.ParseUint(string(digits), 8, 32)
		if err != nil || len(name) == 0 || len(rest) < 20 {
			return nil, false
		}
		mode := Mode(bits)
		if mode&0o170000 == 0o100000 { // early git recorded other permissions too
			mode = ModeFile | (mode&0o100>>6)*0o111
		}
		entries, data = append(entries, Entry{string(name), mode, Hash(hex.EncodeToString(rest[:20]))}), rest[20:]
	}
	return entries, true
}

func (r *Repo) writeTree(entries []Entry) Hash {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.sortKey(), b.sortKey()) })
	data, links := make([]byte, 0, 48*len(entries)), make([]Hash, len(entries))
	for i, e := range entries {
		data = append(append(strconv.AppendUint(data, uint64(e.Mode), 8), ' '), e.Name...)
		data, _ = hex.AppendDecode(append(data, 0), []byte(e.Hash))
		links[i] = e.Hash
	}
	return r.stage(plumbing.TreeObject, data, links)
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
	return r.readTree(entry.Hash)
}

// Files lists the path of every file, link and submodule in a tree.
func (r *Repo) Files(tree Hash) ([]string, error) {
	var paths []string
	err := r.diff("", "", tree, func(c Change) { paths = append(paths, c.Path) })
	return paths, err
}
