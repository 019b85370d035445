package mirror

import (
	"slices"
	"strings"

	"github.com/autosure/autosure/state/git"
)

// indexOf gives the index of a tree, valid until the next call.
// Files that equal the tree keep their stamps, so `git status` reads none of them.
func (m *Mirror) indexOf(tree git.Hash) ([]byte, error) {
	changes, err := m.repo.DiffTrees(m.tree, tree)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(changes, func(a, b git.Change) int { return strings.Compare(a.Path, b.Path) })
	index := &m.shown.index
	addNextChange := func() {
		c := changes[0]
		changes = changes[1:]
		if c.New != "" {
			index.add(indexedFile{name: c.Path, mode: c.NewMode, hash: c.New})
		}
	}
	m.top.inOrder(func(f *folder, e *file) {
		for len(changes) > 0 && changes[0].Path < f.Path+e.Name {
			addNextChange()
		}
		if len(changes) > 0 && changes[0].Path == f.Path+e.Name {
			addNextChange()
		} else {
			index.add(indexedFile{f.Path, e.Name, e.Mode, e.Hash, e.Stamp})
		}
	})
	for len(changes) > 0 {
		addNextChange()
	}
	return index.finish()
}

// indexedFile is an entry of the index. Its path is folder+name, which are apart so that no string need be built.
type indexedFile struct {
	folder, name string
	mode         git.Mode
	hash         git.Hash
	stamp        git.Stamp
}

// indexPartSize bounds what one changed file in a large folder has encoded again.
const indexPartSize = 256

// indexBuilder makes one index after another, and encodes only the parts that the last one did not have.
// A part is a run of files in one folder.
//
// Encoding every entry, or having git rewrite the file, would cost more than the rest of a round. Git's
// split index would be cheaper still, but tools built on libgit2, JGit or go-git cannot read it.
type indexBuilder struct {
	last    map[partKey]*indexPart
	parts   []*indexPart
	pending []indexedFile
	buffer  []byte
}

// partKey is the path of a part's first file.
type partKey struct{ folder, name string }

type indexPart struct {
	files   []indexedFile
	encoded []byte // nil while it is new
}

func keyOf(files []indexedFile) partKey { return partKey{files[0].folder, files[0].name} }

// add takes the next file. Paths must come in byte order.
func (b *indexBuilder) add(file indexedFile) {
	if len(b.pending) == indexPartSize || len(b.pending) > 0 && b.pending[0].folder != file.folder {
		b.endPart()
	}
	b.pending = append(b.pending, file)
}

func (b *indexBuilder) endPart() {
	part := b.last[keyOf(b.pending)]
	if part == nil || !slices.Equal(part.files, b.pending) {
		part = &indexPart{files: slices.Clone(b.pending)}
	}
	b.parts = append(b.parts, part)
	b.pending = b.pending[:0]
}

// finish gives the index of the files that were added since the last call.
func (b *indexBuilder) finish() ([]byte, error) {
	if len(b.pending) > 0 {
		b.endPart()
	}
	parts := b.parts
	b.parts = make([]*indexPart, 0, len(parts))
	b.last = make(map[partKey]*indexPart, len(parts))
	encoded := make([][]byte, len(parts))
	for i, part := range parts {
		if err := part.encode(); err != nil {
			return nil, err
		}
		b.last[keyOf(part.files)] = part
		encoded[i] = part.encoded
	}
	var err error
	b.buffer, err = git.JoinIndexes(b.buffer, encoded)
	return b.buffer, err
}

func (p *indexPart) encode() error {
	if p.encoded != nil {
		return nil
	}
	entries := make([]git.IndexEntry, len(p.files))
	for i, f := range p.files {
		entries[i] = git.IndexEntry{File: git.File{Path: f.folder + f.name, Mode: f.mode, Hash: f.hash}, Stamp: f.stamp}
	}
	var err error
	p.encoded, err = git.EncodeIndex(entries)
	return err
}
