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

const indexPath = ".git/index"

// shown is the index that the agent's repository was last given.
type shown struct {
	tree   git.Hash
	stamp  git.Stamp
	writer git.IndexWriter
}

// present makes the agent's repository as new, with head checked out. Nothing in the old one is read.
func (m *mirror) present(head git.Hash) (err error) {
	if m.gitDir == nil {
		if m.gitDir, err = m.repo.Borrower(); err != nil {
			return err
		}
	}
	for _, folder := range gitFolders() {
		if err := m.trimFolder(folder); err != nil {
			return err
		}
	}
	for name, text := range m.gitDir {
		if name == "packed-refs" {
			text = string(head) + " " + git.BorrowerBranch + "\n" + text
		}
		err = errors.Join(err, m.overwrite(".git/"+name, []byte(text)))
	}
	return errors.Join(err, m.repo.Lend(head, m.dir+"/.git/objects/pack"), m.showIndex(head),
		m.eachSubmodule(func(sub *mirror, commit, _ git.Hash) error { return sub.present(commit) }))
}

// showIndex writes the index, unless the right one is still there.
func (m *mirror) showIndex(head git.Hash) error {
	tree, err := m.repo.TreeOf(head)
	if stamp, _ := statAt(m.fd, indexPath); err != nil || tree == m.shown.tree && stamp == m.shown.stamp {
		return err
	}
	m.shown.tree = ""
	index, err := m.indexOf(tree)
	if err != nil {
		return err
	}
	if err := m.overwrite(indexPath, index); err != nil {
		return err
	}
	m.shown.stamp, _ = statAt(m.fd, indexPath)
	if now, _ := m.clock(); m.shown.stamp.Changed < now {
		m.shown.tree = tree
	}
	return nil
}

// trimFolder makes a real folder stand at name, holding nothing but the files that present writes and the folders on their way.
func (m *mirror) trimFolder(name string) error {
	if stamp, _ := statAt(m.fd, name); kindOf(stamp) != unix.S_IFDIR || stamp.Mode&0o700 != 0o700 {
		return errors.Join(removeAll(m.root, name), m.root.Mkdir(name, 0o777))
	}
	entries, err := os.ReadDir(m.dir + "/" + name)
	for _, entry := range entries {
		inner := name + "/" + entry.Name()
		_, ok := m.gitDir[strings.TrimPrefix(inner, ".git/")]
		if ok = ok || inner == indexPath; (!ok || !entry.Type().IsRegular()) && !slices.Contains(gitFolders(), inner) {
			err = errors.Join(err, removeAll(m.root, inner))
		}
	}
	return err
}

func gitFolders() []string {
	return []string{".git", ".git/info", ".git/objects", ".git/objects/info", ".git/objects/pack", ".git/refs"}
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

// indexOf gives the index of a tree. Files that equal it keep their stamps, so `git status` reads none of them.
func (m *mirror) indexOf(tree git.Hash) ([]byte, error) {
	changes, err := m.repo.DiffTrees(m.tree, tree)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(changes, func(a, b git.Change) int { return strings.Compare(a.Path, b.Path) })
	m.shown.writer.Reset()
	takeChange := func() {
		if c := changes[0]; c.New != "" {
			m.shown.writer.Add("", c.Path, c.NewMode, c.New, git.Stamp{})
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
			m.shown.writer.Add(f.Path, e.Name, e.Mode, e.Hash, e.Stamp)
		}
	})
	for len(changes) > 0 {
		takeChange()
	}
	return m.shown.writer.Bytes(), nil
}
