package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/git"
)

// present makes the agent's repository anew, with head checked out. Nothing in the old one is read.
func (m *mirror) present(head git.Hash) error {
	index, err := m.indexOf(head)
	if err != nil {
		return err
	}
	if m.gitDir == nil {
		if m.gitDir, err = m.repo.Borrower(); err != nil {
			return err
		}
	}
	if err := m.repo.Publish(head); err != nil {
		return err
	}
	dotGit, err := m.emptyGitDir()
	if err != nil {
		return err
	}
	defer dotGit.Close()
	err = errors.Join(dotGit.Mkdir("refs", 0o777), dotGit.WriteFile("index", index, 0o666))
	for name, text := range m.gitDir {
		if name == "packed-refs" {
			text = string(head) + " " + git.BorrowerBranch + "\n" + text
		}
		if folder := path.Dir(name); folder != "." {
			err = errors.Join(err, dotGit.MkdirAll(folder, 0o777))
		}
		err = errors.Join(err, dotGit.WriteFile(name, []byte(text), 0o666))
	}
	return errors.Join(err, m.eachSubmodule(func(sub *mirror, commit, _ git.Hash) error { return sub.present(commit) }))
}

// emptyGitDir keeps the folder itself if it can, so that the top folder need not be listed again.
func (m *mirror) emptyGitDir() (*os.Root, error) {
	if info, err := m.root.Lstat(".git"); err != nil || !info.IsDir() || info.Mode()&0o700 != 0o700 {
		if err := errors.Join(removeAll(m.root, ".git"), m.root.Mkdir(".git", 0o777)); err != nil {
			return nil, err
		}
	}
	entries, err := fs.ReadDir(m.root.FS(), ".git")
	for _, entry := range entries {
		err = errors.Join(err, removeAll(m.root, ".git/"+entry.Name()))
	}
	if err != nil {
		return nil, err
	}
	return m.root.OpenRoot(".git")
}

// indexOf gives the index of a commit. Files that equal it keep their stamps, so `git status` reads none of them.
func (m *mirror) indexOf(head git.Hash) ([]byte, error) {
	tree, err := m.repo.TreeOf(head)
	if err != nil {
		return nil, err
	}
	changes, err := m.repo.DiffTrees(m.tree, tree)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(changes, func(a, b git.Change) int { return strings.Compare(a.Path, b.Path) })
	m.index.Reset()
	takeChange := func() {
		if c := changes[0]; c.New != "" {
			m.index.Add("", c.Path, c.NewMode, c.New, git.Stamp{})
		}
		changes = changes[1:]
	}
	m.top.inOrder(func(f *folder, e *file) {
		for len(changes) > 0 && changes[0].Path < f.Path+e.Name {
			takeChange()
		}
		if len(changes) > 0 && changes[0].Path == f.Path+e.Name {
			takeChange()
		} else {
			m.index.Add(f.Path, e.Name, e.Mode, e.Hash, e.Stamp)
		}
	})
	for len(changes) > 0 {
		takeChange()
	}
	return m.index.Bytes(), nil
}
