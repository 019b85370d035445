package mirror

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

// shown is the index that the workspace's repository was last given.
type shown struct {
	tree  git.Hash
	stamp git.Stamp
	index indexBuilder
}

// present makes the agent's repository as new, with head checked out. Nothing in the old one is read.
func (m *Mirror) present(head git.Hash) error {
	if m.gitDir == nil {
		files, err := m.repo.Borrower()
		if err != nil {
			return err
		}
		m.gitDir = files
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
		if err := m.overwrite(".git/"+name, []byte(text)); err != nil {
			return err
		}
	}
	if err := m.repo.Lend(head, m.dir+"/.git/objects/pack"); err != nil {
		return err
	}
	tree, err := m.repo.TreeOf(head)
	if err != nil {
		return err
	}
	if err := m.showIndex(tree); err != nil {
		return err
	}
	return m.eachSubmodule(func(sub *Mirror, commit, _ git.Hash) error { return sub.present(commit) })
}

// showIndex writes the index, unless the right one is still there.
func (m *Mirror) showIndex(tree git.Hash) error {
	stamp, _ := statAt(m.fd, indexPath)
	if tree == m.shown.tree && stamp == m.shown.stamp {
		return nil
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
	now, _ := m.clock()
	if m.shown.stamp.Changed < now { // otherwise a change within this clock tick would go unseen
		m.shown.tree = tree
	}
	return nil
}

// trimFolder makes a real folder stand at name, holding nothing but the files that present writes
// and the folders on their way.
func (m *Mirror) trimFolder(name string) error {
	stamp, _ := statAt(m.fd, name)
	if kindOf(stamp) != unix.S_IFDIR || stamp.Mode&0o700 != 0o700 {
		return errors.Join(removeAll(m.root, name), m.root.Mkdir(name, 0o777))
	}
	entries, err := os.ReadDir(m.dir + "/" + name)
	for _, entry := range entries {
		inner := name + "/" + entry.Name()
		_, written := m.gitDir[strings.TrimPrefix(inner, ".git/")]
		ownFile := (written || inner == indexPath) && entry.Type().IsRegular()
		if !ownFile && !slices.Contains(gitFolders(), inner) {
			err = errors.Join(err, removeAll(m.root, inner))
		}
	}
	return err
}

func gitFolders() []string {
	return []string{".git", ".git/info", ".git/objects", ".git/objects/info", ".git/objects/pack", ".git/refs"}
}

// overwrite reuses a plain file that has no other name, since making one costs far more than filling it.
func (m *Mirror) overwrite(name string, data []byte) error {
	var st unix.Stat_t
	found := unix.Fstatat(m.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil
	if found && (st.Nlink > 1 || st.Mode&0o600 != 0o600) {
		if err := m.root.Remove(name); err != nil {
			return err
		}
	}
	fd, err := unix.Openat(m.fd, name, unix.O_WRONLY|unix.O_CREAT|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o666)
	if err != nil {
		return &fs.PathError{Op: "open", Path: name, Err: err}
	}
	out := os.NewFile(uintptr(fd), name)
	_, err = out.Write(data)
	if err == nil && st.Size > int64(len(data)) {
		err = out.Truncate(int64(len(data)))
	}
	return errors.Join(err, out.Close())
}
