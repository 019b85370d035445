package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	// staleLock is far longer than git holds a ref's lock.
	staleLock = 2 * time.Second
	// lockedWithin is how soon after a turn's beginning its git has taken its locks.
	lockedWithin = 5 * time.Second
)

// lane is a kind of change for which git takes lock files, and in which autosure processes take turns.
//
// A git that is killed leaves its locks, and they say nothing of their owner. So the lane's file is
// not empty during a turn, and its time says when that began. If the next holder finds it so, the
// locks that date from that moment are the dead git's.
type lane struct {
	path  string
	locks func() []string
}

// ownLocks lists the locks on autosure's own refs.
func (r *Repo) ownLocks() (locks []string) {
	for _, top := range []string{"refs/heads/autosure", "refs/autosure"} {
		_ = filepath.WalkDir(filepath.Join(r.CommonDir, top), func(path string, _ fs.DirEntry, _ error) error {
			if strings.HasSuffix(path, ".lock") {
				locks = append(locks, path)
			}
			return nil // a folder that is missing holds no lock
		})
	}
	return locks
}

func (r *Repo) refsLane() lane {
	return lane{filepath.Join(r.CommonDir, "autosure-refs.flock"), func() []string {
		locks := r.ownLocks()
		for _, name := range []string{"packed-refs.new", "packed-refs.lock", "reftable/tables.list.lock"} {
			locks = append(locks, filepath.Join(r.CommonDir, name))
		}
		return locks
	}}
}

func (r *Repo) checkoutLane() lane {
	return lane{filepath.Join(r.GitDir, "autosure-checkout.flock"), func() []string {
		locks := []string{filepath.Join(r.GitDir, "index.lock"), filepath.Join(r.GitDir, "HEAD.lock")}
		if branch, ok := strings.CutPrefix(strings.TrimSpace(readText(filepath.Join(r.GitDir, "HEAD"))), "ref: "); ok && checkRefName(branch) == nil {
			locks = append(locks, filepath.Join(r.CommonDir, branch+".lock"))
		}
		return locks
	}}
}

// ClearLocks removes the lock files of a git that was killed together with an autosure. They would
// stop the user's own git too. With none it costs two looks at a file.
func (r *Repo) ClearLocks() {
	for _, l := range []lane{r.refsLane(), r.checkoutLane()} {
		if info, err := os.Stat(l.path); err == nil && info.Size() > 0 {
			if t, err := l.take(syscall.LOCK_NB); err == nil {
				t.end()
			}
		}
	}
}

// changeCheckout runs a git that locks the user's index, HEAD or branch.
func (r *Repo) changeCheckout(change func() error) error {
	t, err := r.checkoutLane().take(0)
	if err != nil {
		return fmt.Errorf("cannot lock the checkout; check that %s is writable: %w", r.GitDir, err)
	}
	defer t.end()
	t.begin()
	return change()
}

// turn is the right, among all autosure processes, to work in a lane.
type turn struct{ file *os.File }

func (l lane) take(flags int) (turn, error) {
	file, err := os.OpenFile(l.path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return turn{}, err
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|flags)
	}
	// Other errors come from a file system without locks, where git's own still keep things right.
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return turn{}, errors.Join(err, file.Close())
	}
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		for _, lock := range l.locks() {
			removeDead(lock, info.ModTime())
		}
		_ = file.Truncate(0)
	}
	return turn{file}, nil
}

// removeDead removes a lock of the turn that began then, once its git, if that lives on, has had time to.
func removeDead(lock string, began time.Time) {
	for ; ; time.Sleep(10 * time.Millisecond) {
		info, err := os.Lstat(lock)
		if err != nil || info.ModTime().Before(began) || info.ModTime().After(began.Add(lockedWithin)) {
			return
		}
		if time.Since(info.ModTime()).Abs() > staleLock {
			os.Remove(lock)
			return
		}
	}
}

func (t turn) begin() { _ = t.file.Truncate(1) }

func (t turn) end() {
	_ = t.file.Truncate(0)
	_ = syscall.Flock(int(t.file.Fd()), syscall.LOCK_UN) // a child between fork and exec shares the descriptor
	t.file.Close()
}
