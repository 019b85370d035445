package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/autosure/autosure/state/fact"
)

const (
	// staleLock is far longer than git holds a ref's lock.
	staleLock = 2 * time.Second
	// lockedWithin is how soon after a change begins its git has taken its locks.
	lockedWithin = 5 * time.Second
	// refsWait is how long to wait for the right to move refs. A holder needs it for milliseconds.
	refsWait = 30 * time.Second
	// checkoutWait is the same for the checkout, where a holder may have many files to write.
	checkoutWait = 5 * time.Minute
)

// ErrLocked reports that another autosure process did not let go of the repository in time. Nothing was changed.
var ErrLocked = fact.Error("the repository is locked")

// changeLock lets one autosure process at a time make a kind of change for which git takes lock files.
//
// A git that is killed leaves its lock files, and they say nothing of their owner. So during a change the
// file at path holds the id of the process, and its time says when the change began. If the next holder
// finds it so, git's lock files that date from that moment are the dead git's.
type changeLock struct {
	path     string
	wait     time.Duration
	gitLocks func() []string // the lock files that git may take
}

func (r *Repo) refsLock() changeLock {
	gitLocks := func() []string {
		locks := r.ownRefLocks()
		for _, name := range []string{"packed-refs.new", "packed-refs.lock", "reftable/tables.list.lock"} {
			locks = append(locks, filepath.Join(r.CommonDir, name))
		}
		return locks
	}
	return changeLock{filepath.Join(r.CommonDir, "autosure-refs.flock"), refsWait, gitLocks}
}

func (r *Repo) checkoutLock() changeLock {
	gitLocks := func() []string {
		head := filepath.Join(r.GitDir, "HEAD")
		locks := []string{filepath.Join(r.GitDir, "index.lock"), head + ".lock"}
		branch, onBranch := strings.CutPrefix(strings.TrimSpace(readText(head)), "ref: ")
		if onBranch && checkRefName(branch) == nil {
			locks = append(locks, filepath.Join(r.CommonDir, branch+".lock"))
		}
		return locks
	}
	return changeLock{filepath.Join(r.GitDir, "autosure-checkout.flock"), checkoutWait, gitLocks}
}

// ownRefFolders gives the folders that hold only autosure's refs.
func ownRefFolders() []string { return []string{"refs/heads/autosure/", "refs/autosure/"} }

// ownRefLocks lists git's lock files on autosure's own refs.
func (r *Repo) ownRefLocks() []string {
	var locks []string
	for _, folder := range ownRefFolders() {
		_ = filepath.WalkDir(filepath.Join(r.CommonDir, folder), func(path string, _ fs.DirEntry, _ error) error {
			if strings.HasSuffix(path, ".lock") {
				locks = append(locks, path)
			}
			return nil // a folder that is missing holds no lock
		})
	}
	return locks
}

// ClearLocks removes the lock files of a git that was killed together with an autosure. They would
// stop the user's own git too. With none it costs two looks at a file.
func (r *Repo) ClearLocks() {
	for _, lock := range []changeLock{r.refsLock(), r.checkoutLock()} {
		info, err := os.Stat(lock.path)
		if err != nil || info.Size() == 0 {
			continue
		}
		lock.wait = 0
		held, err := lock.acquire()
		if err == nil {
			held.release()
		}
	}
}

// changeCheckout runs a git that locks the user's index, HEAD or branch.
func (r *Repo) changeCheckout(change func() error) error {
	held, err := r.checkoutLock().acquire()
	if err != nil {
		return err
	}
	defer held.release()
	held.beginChange()
	return change()
}

// heldLock is a changeLock that this process holds.
type heldLock struct{ file *os.File }

// acquire waits for the lock, and then cleans up after a holder that was killed.
func (l changeLock) acquire() (heldLock, error) {
	file, err := os.OpenFile(l.path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return heldLock{}, fact.Error("cannot lock the repository; check that {1} is writable: {2}",
			filepath.Dir(l.path), err)
	}
	start := time.Now()
	for lockedByAnother(file) {
		waited := time.Since(start)
		if waited >= l.wait {
			file.Close()
			return heldLock{}, l.timeout()
		}
		time.Sleep(200*time.Microsecond + waited/50) // most waits are short, and a long one should be idle
	}
	info, err := file.Stat()
	if err == nil && info.Size() > 0 {
		for _, path := range l.gitLocks() {
			removeDeadLock(path, info.ModTime())
		}
		_ = file.Truncate(0)
	}
	return heldLock{file}, nil
}

// lockedByAnother tries to lock the file. Other errors come from a file system without locks,
// where git's own still keep things right.
func lockedByAnother(file *os.File) bool {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	return errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, syscall.EINTR)
}

func (l changeLock) timeout() error {
	holder := fact.Of("another autosure process")
	pid, err := strconv.Atoi(readText(l.path))
	if err == nil {
		holder = fact.Of("autosure process {1}", pid)
	}
	return fact.Error("{1}: {2} still holds {3} after {4}; if it is suspended, continue it (fg) or end it, "+
		"then try again", ErrLocked, holder, l.path, l.wait)
}

// removeDeadLock removes a lock file of the change that began then, once its git, if that lives on, has had time to.
func removeDeadLock(path string, began time.Time) {
	for {
		locked := modifiedAt(path)
		if locked.Before(began) || locked.After(began.Add(lockedWithin)) {
			return
		}
		if time.Since(locked).Abs() > staleLock {
			os.Remove(path)
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// beginChange notes that a git is about to take its locks.
func (h heldLock) beginChange() {
	if _, err := h.file.WriteAt([]byte(strconv.Itoa(os.Getpid())), 0); err != nil {
		_ = h.file.Truncate(1) // works on a full disk too
	}
}

func (h heldLock) release() {
	_ = h.file.Truncate(0)
	_ = syscall.Flock(int(h.file.Fd()), syscall.LOCK_UN) // a child between fork and exec shares the descriptor
	h.file.Close()
}
