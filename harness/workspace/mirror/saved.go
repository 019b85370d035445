package mirror

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/git"
)

// The mirror's records in its private folder.
const (
	stampsName = "stamps"
	pinsName   = "copies"
)

// saved is what a mirror leaves for the next holder. It stays true however old it gets:
// each stamp vouches only for a file that has not changed since.
type saved struct {
	Settings string
	Tree     git.Hash
	Top      *folder
}

// settings gives all that shapes a checkout apart from the tree.
func (m *Mirror) settings() string {
	personal, local := m.repo.RuleText("attributes")
	return strings.Join([]string{
		"1", m.repo.Config("core.autocrlf"), m.repo.Config("core.eol"), m.repo.Config("core.symlinks"),
		m.repo.Config("filter.lfs.process"), personal, local,
	}, "\x00")
}

func (m *Mirror) save() error {
	name := filepath.Join(m.private, stampsName)
	out, err := os.Create(name + ".new")
	if err != nil {
		return err
	}
	if err := errors.Join(gob.NewEncoder(out).Encode(saved{m.settings(), m.tree, m.top}), out.Close()); err != nil {
		return err
	}
	os.Remove(name)
	return os.Rename(out.Name(), name)
}

// load takes up what the last holder saved, if it is usable.
func (m *Mirror) load() {
	in, err := os.Open(filepath.Join(m.private, stampsName))
	if err != nil {
		return
	}
	defer in.Close()
	var last saved
	if gob.NewDecoder(bufio.NewReader(in)).Decode(&last) != nil || last.Top == nil || last.Settings != m.settings() {
		return
	}
	if _, err := m.repo.ReadDir(last.Tree, ""); err != nil {
		return
	}
	m.tree, m.top = last.Tree, last.Top
	m.top.walk(func(f *folder) {
		for _, sub := range f.Subs {
			sub.parent = f
		}
		for _, e := range f.Files {
			if e.Mode == git.ModeSubmodule {
				m.addSubmodule(f.Path + e.Name)
			}
		}
	})
}

func (m *Mirror) savePins() error {
	name := filepath.Join(m.private, pinsName)
	if len(m.pinned) == 0 {
		return os.RemoveAll(name)
	}
	if err := os.WriteFile(name+".new", []byte(strings.Join(m.pinned.sorted(), "\x00")), 0o600); err != nil {
		return err
	}
	return os.Rename(name+".new", name)
}

func (m *Mirror) loadPins() {
	data, _ := os.ReadFile(filepath.Join(m.private, pinsName)) // no file, no copies
	for path := range strings.SplitSeq(string(data), "\x00") {
		if path != "" {
			m.pinned[path] = true
		}
	}
}

// fresh is a restore that trusts no event, and with clean leaves no ignored file.
func (m *Mirror) fresh(ctx context.Context, tree git.Hash, clean bool) error {
	if err := m.doubtConverted(tree); err != nil {
		return err
	}
	clear(m.unignored)
	err := m.restore(ctx, tree, true)
	if err != nil || !clean {
		return err
	}
	if err := m.removeIgnored(); err != nil {
		return err
	}
	for path, sub := range m.submodules {
		_, e := m.top.lookup(path, false)
		if e != nil && e.Mode == git.ModeSubmodule && sub.repo == nil {
			if err := errors.Join(removeAll(m.root, path), m.root.Mkdir(path, 0o777)); err != nil {
				return err
			}
		}
	}
	if err := m.removeUntracked(ctx); err != nil {
		return err
	}
	return m.eachSubmodule(func(sub *Mirror, _, tree git.Hash) error { return sub.fresh(ctx, tree, true) })
}

// doubtConverted forgets every stamp if tree has other attributes, under which the same blob may be other bytes.
func (m *Mirror) doubtConverted(tree git.Hash) error {
	if m.tree == git.EmptyTree {
		return nil
	}
	changes, err := m.repo.DiffTrees(m.tree, tree)
	if slices.ContainsFunc(changes, func(c git.Change) bool { return path.Base(c.Path) == ".gitattributes" }) {
		m.top.inOrder(func(_ *folder, e *file) { e.Stamp = git.Stamp{} })
	}
	return err
}
