package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/autosure/autosure/state/git"
)

// What a slot holds. Only the first two are writable to the agent.
const (
	workName   = "work"
	tmpName    = "tmp"
	ownerName  = "owner"
	noteName   = "note"
	pinsName   = "copies"
	stampsName = "stamps"
)

// slot is one numbered folder of a pool. Its lock file lies beside it and is never deleted,
// so that two processes cannot hold different files of one name.
type slot struct {
	dir  string
	lock *flock.Flock
}

func slotAt(pool string, n int) slot { return slot{dir: filepath.Join(pool, strconv.Itoa(n))} }

// slots lists a pool in numerical order.
func slots(pool string) ([]slot, error) {
	entries, err := os.ReadDir(pool)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot list the workspaces; check XDG_STATE_HOME: %w", err)
	}
	var numbers []int
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil && entry.IsDir() {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	found := make([]slot, len(numbers))
	for i, n := range numbers {
		found[i] = slotAt(pool, n)
	}
	return found, nil
}

// hold takes the slot's lock if it is free and wanted still holds under it.
func (s *slot) hold(wanted func(slot) bool) (bool, error) {
	lock := flock.New(s.dir + ".lock")
	if held, err := lock.TryLock(); !held {
		return false, err
	}
	if !wanted(*s) {
		return false, lock.Close()
	}
	s.lock = lock
	return true, nil
}

func (s *slot) release() {
	now := time.Now()
	_ = os.Chtimes(filepath.Join(s.dir, ownerName), now, now) // only orders reuse
	s.lock.Close()
	s.lock = nil
}

// mark gives the note, if there is one, and the tree that the workspace tracked at the time.
func (s slot) mark() (tree git.Hash, note string) {
	text, _, _ := strings.Cut(s.read(noteName), "\x00")
	cut := min(len(text), len(git.EmptyTree))
	return git.Hash(text[:cut]), text[cut:]
}

// setMark runs twice a round, so it is one write into the same file; a NUL ends the text.
func (s slot) setMark(tree git.Hash, note string) error {
	file, err := os.OpenFile(filepath.Join(s.dir, noteName), os.O_WRONLY|os.O_CREATE, 0o600)
	if errors.Is(err, fs.ErrNotExist) && note == "" {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(string(tree) + note + "\x00")
	return errors.Join(err, file.Close())
}

func (s slot) unmarked() bool {
	_, note := s.mark()
	return note == ""
}

func (s slot) used() time.Time {
	info, err := os.Stat(filepath.Join(s.dir, ownerName))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (s slot) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(data)
}

// write replaces a small file whole. Empty text deletes it.
func (s slot) write(name, text string) error {
	path := filepath.Join(s.dir, name)
	if text == "" {
		return os.RemoveAll(path)
	}
	if err := os.WriteFile(path+".new", []byte(text), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// reset leaves an empty work folder. If the whole pool was deleted, it takes the lock again.
func (s *slot) reset(owner string) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	if _, err := os.Stat(s.dir + ".lock"); err != nil {
		old := s.lock
		if held, err := s.hold(func(slot) bool { return true }); !held {
			return errors.Join(err, ErrGone)
		}
		old.Close()
	}
	return errors.Join(removeIn(s.dir, workName, stampsName), os.Mkdir(filepath.Join(s.dir, workName), 0o777), s.write(ownerName, owner))
}
