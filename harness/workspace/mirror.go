package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/harness/workspace/pattern"
	"github.com/autosure/autosure/state/git"
)

// ErrGone reports that the workspace's folder was deleted. Restore, Present and Clean make it again.
var ErrGone = errors.New("the workspace was deleted")

type pathSet map[string]bool

func (s pathSet) sorted() []string { return slices.Sorted(maps.Keys(s)) }

// mirror keeps a folder and a git tree in step. It is the index that the agent cannot reach:
// the files on disk equal tree, except perhaps at the paths in touched.
//
// Nothing else writes to the folder while one of its methods runs.
type mirror struct {
	repo    *git.Repo
	dir     string
	private string // a folder on the same file system that the agent cannot write
	tree    git.Hash
	before  git.Hash // the tree that the last snapshot started from
	top     *folder

	touched    pathSet
	stray      pathSet // on disk, but in no tree: empty folders, sockets, a nested .git
	newIgnored pathSet
	unignored  pathSet // ignored until the last snapshot's own rules exposed them
	hiders     pathSet // the last snapshot's new .gitignore files that ignore themselves
	pinned     pathSet // copies, which count as ignored whatever the rules become
	submodules map[string]*mirror

	ignores *pattern.Ignores
	events  *events // nil where every scan must be whole
	scans   int
	gitDir  map[string]string
	shown   shown

	root *os.Root // open during a method; nothing reached through it lies outside dir
	fd   int
}

func newMirror(repo *git.Repo, dir, private string) *mirror {
	personal, local := repo.RuleText("ignore")
	return &mirror{repo: repo, dir: dir, private: private, tree: git.EmptyTree, top: &folder{},
		touched: pathSet{}, stray: pathSet{}, newIgnored: pathSet{}, unignored: pathSet{}, hiders: pathSet{}, pinned: pathSet{},
		submodules: map[string]*mirror{},
		ignores:    pattern.NewIgnores(personal, repo.Enabled("core.ignorecase", false)).With("", local)}
}

// within opens the folder for one operation.
func (m *mirror) within(work func() error) (err error) {
	info, err := os.Lstat(m.dir)
	if err != nil || !info.IsDir() {
		return fmt.Errorf("%s: %w", m.dir, ErrGone)
	}
	if info.Mode()&0o700 != 0o700 {
		_ = os.Chmod(m.dir, info.Mode()|0o700) // if it fails, so does the next line
	}
	if m.fd, err = unix.Open(m.dir, folderFlags, 0); err != nil {
		return &fs.PathError{Op: "open", Path: m.dir, Err: err}
	}
	defer unix.Close(m.fd)
	if m.root, err = os.OpenRoot(m.dir); err != nil {
		return err
	}
	defer m.root.Close()
	return work()
}

func (m *mirror) close() {
	m.events.close()
	for _, sub := range m.submodules {
		if sub.close(); sub.repo != nil {
			sub.repo.Close()
		}
	}
	m.events, m.submodules = nil, map[string]*mirror{}
}

const (
	folderFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	fileFlags   = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_CLOEXEC
	maxRuleFile = 100 << 20 // git skips larger ones too
)

func statAt(fd int, path string) (stamp git.Stamp, err error) {
	var st unix.Stat_t
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Fstatat(fd, path, &st, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err == nil {
		return stampOf(&st), nil
	}
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return stamp, nil
	}
	return stamp, &fs.PathError{Op: "stat", Path: path, Err: err}
}

// open opens a file whose folder a scan has just seen. It follows no link and waits for no pipe.
func (m *mirror) open(path string) (*os.File, error) {
	fd, err := unix.Openat(m.fd, path, fileFlags, 0)
	if errors.Is(err, unix.EACCES) {
		if stamp, _ := statAt(m.fd, path); kindOf(stamp) == unix.S_IFREG && m.root.Chmod(path, fs.FileMode(stamp.Mode&0o777|0o600)) == nil {
			fd, err = unix.Openat(m.fd, path, fileFlags, 0)
		}
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: filepath.Join(m.dir, path), Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// ruleText reads a .gitignore or .gitattributes file. Like git, it takes anything but a plain file as empty.
func (m *mirror) ruleText(path string) string {
	stamp, _ := statAt(m.fd, path)
	if kindOf(stamp) == unix.S_IFIFO {
		_ = m.root.Remove(path) // git would wait on it for ever
	}
	if kindOf(stamp) != unix.S_IFREG || stamp.Size >= maxRuleFile {
		return ""
	}
	content, err := m.open(path)
	if err != nil {
		return ""
	}
	defer content.Close()
	text, _ := io.ReadAll(content)
	return string(text)
}

// clock reads the file system's own time. Whatever changes from now on is stamped with it or later.
func (m *mirror) clock() (int64, error) {
	path := filepath.Join(m.private, "clock")
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	var st unix.Stat_t
	// Newer kernels give a fine-grained time to a second change within one tick, if the first was looked at.
	for range 2 {
		err = errors.Join(err, file.Chmod(0o600), unix.Fstat(int(file.Fd()), &st))
	}
	return st.Ctim.Nano(), err
}

// clockAfter waits a few ticks at most for the clock to pass a stamp.
func (m *mirror) clockAfter(stamp int64) (now int64, err error) {
	for range 12 {
		if now, err = m.clock(); err != nil || now > stamp {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return now, err
}

// removeAll deletes a path below root, also where folders were made read-only.
func removeAll(root *os.Root, path string) error {
	path = strings.TrimSuffix(path, "/")
	err := root.RemoveAll(path)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	if info, statErr := root.Lstat(path); statErr != nil || !info.IsDir() {
		return err
	}
	_ = fs.WalkDir(root.FS(), path, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = root.Chmod(path, 0o700) // the second removal reports what is left
		}
		return nil
	})
	return root.RemoveAll(path)
}

// removeIn is removeAll for names in a folder that is not open.
func removeIn(dir string, names ...string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		err = errors.Join(err, removeAll(root, name))
	}
	return err
}
