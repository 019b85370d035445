package git

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/fact"
)

// Edit sets or deletes one path. The content is Blob if that is set, otherwise Data.
// Mode is ModeFile by default; with ModeDir, Blob names a tree. Deleting a folder deletes all in it.
type Edit struct {
	Path   string
	Data   []byte
	Blob   Hash
	Mode   Mode
	Delete bool
}

// Edits gives the edits that make changes happen.
func Edits(changes []Change) []Edit {
	var deletions, others []Edit // a file may take the place of a folder
	for _, c := range changes {
		if c.New == "" {
			deletions = append(deletions, Edit{Path: c.Path, Delete: true})
		} else {
			others = append(others, Edit{Path: c.Path, Blob: c.New, Mode: c.NewMode})
		}
	}
	return append(deletions, others...)
}

// EditTree gives the tree that results from edits, in order. Only the folders on their paths are read.
func (r *Repo) EditTree(tree Hash, edits []Edit) (Hash, error) {
	for _, edit := range edits {
		if !ValidPath(edit.Path) || edit.Blob != "" && !edit.Blob.Valid() {
			return "", fact.Error("git cannot store {1}; give a relative path without .. or .git",
				fact.Quoted(edit.Path))
		}
	}
	result, err := r.editTree(tree, edits)
	if err == nil && result == "" {
		return r.writeTree(nil)
	}
	return result, err
}

// ValidPath reports whether a tree may hold the path. None that passes leaves a checkout or enters its .git.
func ValidPath(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." || name == ".." || strings.Contains(name, "\x00") || namesGitDir(name) {
			return false
		}
	}
	return true
}

// namesGitDir also knows the spellings that NTFS and HFS+ take for .git, as `git fsck` does.
func namesGitDir(name string) bool {
	visible := strings.Map(func(r rune) rune {
		if r >= 0x200c && r <= 0x200f || r >= 0x202a && r <= 0x202e || r >= 0x206a && r <= 0x206f || r == 0xfeff {
			return -1
		}
		return r
	}, name)
	for part := range strings.SplitSeq(visible, `\`) {
		part, _, _ = strings.Cut(part, ":")
		part = strings.TrimRight(part, ". ")
		if strings.EqualFold(part, ".git") || strings.EqualFold(part, "git~1") {
			return true
		}
	}
	return false
}

// editTree gives "" for a tree that ends up empty.
func (r *Repo) editTree(tree Hash, edits []Edit) (Hash, error) {
	before, err := r.readTree(tree)
	if err != nil {
		return "", err
	}
	byName := map[string][]Edit{}
	for _, edit := range edits {
		name, rest, _ := strings.Cut(edit.Path, "/")
		edit.Path = rest
		byName[name] = append(byName[name], edit)
	}
	existing := map[string]Entry{}
	after := make([]Entry, 0, len(before)+len(byName))
	for _, entry := range before {
		if byName[entry.Name] == nil {
			after = append(after, entry)
		} else {
			existing[entry.Name] = entry
		}
	}
	changed := false
	for name, edits := range byName {
		entry, err := r.editEntry(existing[name], edits)
		if err != nil {
			return "", err
		}
		changed = changed || entry.Hash != existing[name].Hash || entry.Mode != existing[name].Mode
		entry.Name = name
		if entry.Hash != "" {
			after = append(after, entry)
		}
	}
	switch {
	case len(after) == 0:
		return "", nil
	case !changed:
		return tree, nil
	}
	return r.writeTree(after)
}

// editEntry applies edits whose paths are relative to the entry; "" is the entry itself.
func (r *Repo) editEntry(entry Entry, edits []Edit) (_ Entry, err error) {
	for i, edit := range slices.Backward(edits) {
		if edit.Path != "" {
			continue
		}
		entry = Entry{Mode: cmp.Or(edit.Mode, ModeFile), Hash: edit.Blob}
		edits = edits[i+1:] // the last edit of the entry itself undoes all before it
		if edit.Delete {
			entry = Entry{}
		} else if edit.Blob == "" {
			entry.Hash, err = r.WriteBlob(bytes.NewReader(edit.Data), int64(len(edit.Data)))
		}
		break
	}
	if err != nil || len(edits) == 0 {
		return entry, err
	}
	if entry.Mode != ModeDir {
		if !slices.ContainsFunc(edits, func(e Edit) bool { return !e.Delete }) {
			return entry, nil
		}
		entry = Entry{}
	}
	tree, err := r.editTree(entry.Hash, edits)
	if tree == "" {
		return Entry{}, err
	}
	return Entry{Mode: ModeDir, Hash: tree}, err
}
