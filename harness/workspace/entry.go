package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/autosure/autosure/harness/workspace/mirror"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// What an entry holds. Only the first two are writable to the agent.
const (
	workName    = "work"
	tmpName     = "tmp"
	ownerName   = "owner"
	noteName    = "note"
	ignoredName = "ignored"
)

// entry is one numbered folder of a pool. Its lock file lies beside it and is never deleted,
// so that two processes cannot hold different files of one name.
type entry struct {
	dir  string
	lock *flock.Flock
}

func entryAt(pool string, n int) *entry { return &entry{dir: filepath.Join(pool, strconv.Itoa(n))} }

func (e *entry) workDir() string { return filepath.Join(e.dir, workName) }

func (e *entry) paths() mirror.Paths {
	return mirror.Paths{Dir: e.workDir(), Private: e.dir, Patches: PatchDir(filepath.Dir(e.dir))}
}

// entries lists a pool in numerical order.
func entries(pool string) ([]*entry, error) {
	listed, err := os.ReadDir(pool)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fact.Error("cannot list the workspaces; check XDG_STATE_HOME: {1}", err)
	}
	var numbers []int
	for _, item := range listed {
		n, err := strconv.Atoi(item.Name())
		if err == nil && item.IsDir() {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	found := make([]*entry, len(numbers))
	for i, n := range numbers {
		found[i] = entryAt(pool, n)
	}
	return found, nil
}

func allEntries(pools []string) (all []*entry, err error) {
	for _, pool := range pools {
		found, failure := entries(pool)
		all, err = append(all, found...), errors.Join(err, failure)
	}
	return all, err
}

// hold takes the entry's lock if it is free and wanted still holds under it.
func (e *entry) hold(wanted func(*entry) bool) (bool, error) {
	lock := flock.New(e.dir + ".lock")
	held, err := lock.TryLock()
	if !held {
		return false, err
	}
	if !wanted(e) {
		return false, lock.Close()
	}
	e.lock = lock
	return true, nil
}

func (e *entry) release() {
	now := time.Now()
	_ = os.Chtimes(filepath.Join(e.dir, ownerName), now, now) // only orders reuse
	e.lock.Close()
	e.lock = nil
}

// mark gives the note, if there is one, and the tree that the workspace tracked at the time.
func (e *entry) mark() (tree git.Hash, note string) {
	text, _, _ := strings.Cut(e.read(noteName), "\x00")
	cut := min(len(text), len(git.EmptyTree))
	return git.Hash(text[:cut]), text[cut:]
}

// setMark runs twice a round, so it is one write into the same file; a NUL ends the text.
func (e *entry) setMark(tree git.Hash, note string) error {
	file, err := os.OpenFile(filepath.Join(e.dir, noteName), os.O_WRONLY|os.O_CREATE, 0o600)
	if errors.Is(err, fs.ErrNotExist) && note == "" {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(string(tree) + note + "\x00")
	return errors.Join(err, file.Close())
}

func (e *entry) unmarked() bool {
	_, note := e.mark()
	return note == ""
}

func (e *entry) used() time.Time {
	info, err := os.Stat(filepath.Join(e.dir, ownerName))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (e *entry) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(e.dir, name))
	return string(data)
}

// write replaces a small file whole. Empty text deletes it.
func (e *entry) write(name, text string) error {
	path := filepath.Join(e.dir, name)
	if text == "" {
		return os.RemoveAll(path)
	}
	if err := os.WriteFile(path+".new", []byte(text), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// reset leaves an empty work folder. If the whole pool was deleted, it takes the lock again.
func (e *entry) reset(owner string) error {
	if err := os.MkdirAll(e.dir, 0o700); err != nil {
		return err
	}
	if _, err := os.Stat(e.dir + ".lock"); err != nil {
		old := e.lock
		held, err := e.hold(func(*entry) bool { return true })
		if !held {
			return errors.Join(err, ErrGone)
		}
		old.Close()
	}
	return errors.Join(mirror.RemoveIn(e.dir, workName), os.Mkdir(e.workDir(), 0o777), e.write(ownerName, owner))
}

// delete removes a held entry, after moving out what exists nowhere else.
func (e *entry) delete() error {
	pool := filepath.Dir(e.dir)
	if _, _, err := e.setIgnoredAside(); err != nil {
		return err
	}
	patches, _ := fs.Glob(os.DirFS(e.dir), "*.patch") // the first release saved them here
	for _, name := range patches {
		if err := moveOut(filepath.Join(e.dir, name), filepath.Join(PatchDir(pool), name)); err != nil {
			return err
		}
	}
	return errors.Join(e.write(ownerName, ""), mirror.RemoveIn(pool, filepath.Base(e.dir)))
}
