package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"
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

func (s slot) marked() bool   { return s.read(noteName) != "" }
func (s slot) unmarked() bool { return !s.marked() }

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
