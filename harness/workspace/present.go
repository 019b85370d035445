package workspace

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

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
	wanted := map[string][]byte{".git/index": index}
	for name, text := range m.gitDir {
		wanted[".git/"+name] = []byte(text)
	}
	wanted[".git/packed-refs"] = []byte(string(head) + " " + git.BorrowerBranch + "\n" + m.gitDir["packed-refs"])
	for _, folder := range gitFolders() {
		if err := m.trimFolder(folder, wanted); err != nil {
			return err
		}
	}
	for name, data := range wanted {
		err = errors.Join(err, m.overwrite(name, data))
	}
	return errors.Join(err, m.eachSubmodule(func(sub *mirror, commit, _ git.Hash) error { return sub.present(commit) }))
}

// trimFolder makes a real folder stand at name, holding nothing but wanted files and the folders on their way.
func (m *mirror) trimFolder(name string, wanted map[string][]byte) error {
	if stamp, _ := statAt(m.fd, name); kindOf(stamp) != unix.S_IFDIR || stamp.Mode&0o700 != 0o700 {
		return errors.Join(removeAll(m.root, name), m.root.Mkdir(name, 0o777))
	}
	entries, err := os.ReadDir(m.dir + "/" + name)
	for _, entry := range entries {
		inner := name + "/" + entry.Name()
		if _, ok := wanted[inner]; (!ok || !entry.Type().IsRegular()) && !slices.Contains(gitFolders(), inner) {
			err = errors.Join(err, removeAll(m.root, inner))
		}
	}
	return err
}

func gitFolders() []string {
	return []string{".git", ".git/info", ".git/objects", ".git/objects/info", ".git/refs"}
}

// overwrite reuses a plain file that has no other name, since making one costs far more than filling it.
func (m *mirror) overwrite(name string, data []byte) error {
	var st unix.Stat_t
	if unix.Fstatat(m.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil && (st.Nlink > 1 || st.Mode&0o600 != 0o600) {
		if err := m.root.Remove(name); err != nil {
			return err
		}
	}
	fd, err := unix.Openat(m.fd, name, unix.O_WRONLY|unix.O_CREAT|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o666)
	if err != nil {
		return &fs.PathError{Op: "open", Path: name, Err: err}
	}
	out := os.NewFile(uintptr(fd), name)
	if _, err = out.Write(data); err == nil && st.Size > int64(len(data)) {
		err = out.Truncate(int64(len(data)))
	}
	return errors.Join(err, out.Close())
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
