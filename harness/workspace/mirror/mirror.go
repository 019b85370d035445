package mirror

import (
	"errors"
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
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// ErrGone reports that the folder was deleted.
var ErrGone = fact.Error("the workspace was deleted")

type pathSet map[string]bool

func (s pathSet) sorted() []string { return slices.Sorted(maps.Keys(s)) }

// covers reports whether the set, whose folders have no final slash, holds name or a folder above it.
func (s pathSet) covers(name string) bool {
	for ; name != "."; name = filepath.Dir(name) {
		if s[name] {
			return true
		}
	}
	return false
}

// Mirror knows that the files of a folder equal tree, except perhaps at the paths in touched.
//
// Nothing else writes to the folder while one of its methods runs.
type Mirror struct {
	// Rescue, if set, may move away the files that a restore is about to delete and that no snapshot has held.
	Rescue func(paths []string) error

	repo    *git.Repo
	dir     string
	private string // a folder on the same file system that the agent cannot write
	patches string
	tree    git.Hash
	before  git.Hash // the tree that the last snapshot started from
	top     *folder

	touched    pathSet
	stray      pathSet // on disk, but in no tree: empty folders, sockets, a nested .git
	newIgnored pathSet
	unignored  pathSet // ignored until the last snapshot's own rules exposed them
	hiders     pathSet // the last snapshot's new .gitignore files that ignore themselves
	pinned     pathSet // copies, which count as ignored whatever the rules become
	submodules map[string]*Mirror

	ignores *pattern.Ignores
	events  *events // nil where every scan must be whole
	scans   int
	scanned int64            // the file system's time at the start of the last scan
	retired map[string]int64 // the second in which the last version of a path was written, if that is recent
	gitDir  map[string]string
	shown   shown

	root *os.Root // open during a method; nothing reached through it lies outside dir
	fd   int
}

// New gives a Mirror that knows nothing of its folder yet.
func New(repo *git.Repo, paths Paths) *Mirror {
	personal, local := repo.RuleText("ignore")
	return &Mirror{
		repo: repo, dir: paths.Dir, private: paths.Private, patches: paths.Patches,
		tree: git.EmptyTree, top: &folder{},
		touched: pathSet{}, stray: pathSet{}, newIgnored: pathSet{},
		unignored: pathSet{}, hiders: pathSet{}, pinned: pathSet{},
		submodules: map[string]*Mirror{}, retired: map[string]int64{},
		ignores: pattern.NewIgnores(personal, repo.Enabled("core.ignorecase", false)).With("", local),
	}
}

// within opens the folder for one operation.
func (m *Mirror) within(work func() error) (err error) {
	info, err := os.Lstat(m.dir)
	if err != nil || !info.IsDir() {
		return fact.Error("{1}: {2}", m.dir, ErrGone)
	}
	if info.Mode()&0o700 != 0o700 {
		_ = os.Chmod(m.dir, info.Mode()|0o700) // if it fails, so does the next line
	}
	m.fd, err = unix.Open(m.dir, folderFlags, 0)
	if err != nil {
		return &fs.PathError{Op: "open", Path: m.dir, Err: err}
	}
	defer unix.Close(m.fd)
	m.root, err = os.OpenRoot(m.dir)
	if err != nil {
		return err
	}
	defer m.root.Close()
	return work()
}

func (m *Mirror) close() {
	m.events.close()
	for _, sub := range m.submodules {
		sub.close()
		if sub.repo != nil {
			sub.repo.Close()
		}
	}
	m.events, m.submodules = nil, map[string]*Mirror{}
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
func (m *Mirror) open(path string) (*os.File, error) {
	fd, err := unix.Openat(m.fd, path, fileFlags, 0)
	if errors.Is(err, unix.EACCES) {
		stamp, _ := statAt(m.fd, path)
		if kindOf(stamp) == unix.S_IFREG && m.root.Chmod(path, fs.FileMode(stamp.Mode&0o777|0o600)) == nil {
			fd, err = unix.Openat(m.fd, path, fileFlags, 0)
		}
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: filepath.Join(m.dir, path), Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// ruleText reads a .gitignore or .gitattributes file. Like git, it takes anything but a plain file as empty.
func (m *Mirror) ruleText(path string) string {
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
func (m *Mirror) clock() (int64, error) {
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
func (m *Mirror) clockAfter(stamp int64) (now int64, err error) {
	for range 12 {
		now, err = m.clock()
		if err != nil || now > stamp {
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
	info, statErr := root.Lstat(path)
	if statErr != nil || !info.IsDir() {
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

// RemoveIn deletes names in a folder, also where folders below it were made read-only.
func RemoveIn(dir string, names ...string) error {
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
