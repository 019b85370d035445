package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// ProcessLock is held by one process on this machine at a time: the host of a run, or the watcher.
// The kernel frees it when that process dies.
//
// Beside the lock file lies a named pipe, which the holder reads. Opening the pipe tells whether
// anybody is there without touching the lock, and a byte wakes the holder. A pipe that nobody
// reads was left by a process that did not finish.
type ProcessLock struct{ path string }

// RunLock is the lock of a run's host.
func (h Home) RunLock(id ID) ProcessLock {
	return ProcessLock{filepath.Join(h.Dir, "hosts", string(id))}
}

// WatcherLock is the lock of the process that serves this checkout's inbox.
func (h Home) WatcherLock() ProcessLock {
	return ProcessLock{filepath.Join(h.Dir, "watchers", h.Machine)}
}

// pipeSuffix cannot change: runs that the first release left unfinished are found by it.
const pipeSuffix = ".bell"

// Unfinished lists the runs that have a host, or whose host left before they ended.
func (h Home) Unfinished() []ID {
	entries, _ := os.ReadDir(filepath.Join(h.Dir, "hosts")) // no folder, no hosts
	var ids []ID
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), pipeSuffix); ok {
			ids = append(ids, ID(id))
		}
	}
	return ids
}

// Held reports whether a process holds the lock.
func (l ProcessLock) Held() bool { return l.signal(nil) }

// HeldByLiveProcess is Held, but waits for a process that was just killed to let go. It wakes the holder.
func (l ProcessLock) HeldByLiveProcess() bool {
	for deadline := time.Now().Add(answerWithin); l.Held(); time.Sleep(time.Millisecond) {
		if l.answers() || time.Now().After(deadline) {
			return true
		}
	}
	return false
}

// Wake tells the holder, if there is one, that the journal has news for it.
func (l ProcessLock) Wake() bool { return l.signal([]byte{0}) }

func (l ProcessLock) signal(data []byte) bool {
	pipe, err := syscall.Open(l.path+pipeSuffix, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	if len(data) > 0 {
		_, _ = syscall.Write(pipe, data) // a full pipe will wake the holder anyway
	}
	_ = syscall.Close(pipe)
	return true
}

// answerWithin is how long a holder that does not answer may take to die. After that it counts as suspended.
const answerWithin = 3 * time.Second

// answers wakes the holder, and reports whether it promptly read the pipe.
func (l ProcessLock) answers() bool {
	pipe, err := syscall.Open(l.path+pipeSuffix, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(pipe)
	if _, err := syscall.Write(pipe, []byte{0}); err != nil {
		return false
	}
	for range 20 {
		if unread, err := unreadBytes(pipe); err != nil || unread == 0 {
			return true
		}
		time.Sleep(time.Millisecond)
	}
	return false
}

// unreadBytes asks for FIONREAD, which package unix has under no name that is common to both systems.
func unreadBytes(pipe int) (int, error) {
	if runtime.GOOS == "darwin" {
		return unix.IoctlGetInt(pipe, 0x4004667f)
	}
	return unix.IoctlGetInt(pipe, 0x541b)
}

// Holder is how the holder described itself. It is for messages only.
func (l ProcessLock) Holder() string {
	data, _ := os.ReadFile(l.path + ".holder")
	return string(data)
}

// HeldLock is a lock that this process has taken.
type HeldLock struct {
	// Woken receives after each Wake.
	Woken <-chan struct{}
	lock  *flock.Flock
	pipe  *os.File
}

// Take takes the lock, or gives nil when another holds it.
func (l ProcessLock) Take(holder string) (*HeldLock, error) {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(l.path + ".lock")
	// A process that was just killed keeps its lock until the kernel has torn it down, and so does a child
	// that it had forked. Neither reads the pipe.
	for deadline := time.Now().Add(answerWithin); ; time.Sleep(time.Millisecond) {
		taken, err := lock.TryLock()
		if taken {
			break
		}
		if err != nil || l.answers() || time.Now().After(deadline) {
			return nil, err
		}
	}
	pipe, err := l.openPipe(holder)
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	woken := make(chan struct{}, 1)
	go func() {
		for signals := make([]byte, 512); ; {
			if _, err := pipe.Read(signals); err != nil {
				return
			}
			select {
			case woken <- struct{}{}:
			default:
			}
		}
	}()
	return &HeldLock{Woken: woken, lock: lock, pipe: pipe}, nil
}

func (l ProcessLock) openPipe(holder string) (*os.File, error) {
	_ = os.Remove(l.path + leftSuffix) // there is seldom one
	if holder != "" {
		if err := os.WriteFile(l.path+".holder", []byte(holder), 0o600); err != nil {
			return nil, err
		}
	}
	if err := syscall.Mkfifo(l.path+pipeSuffix, 0o600); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, &fs.PathError{Op: "mkfifo", Path: l.path + pipeSuffix, Err: err}
	}
	return os.OpenFile(l.path+pipeSuffix, os.O_RDWR, 0)
}

// leftSuffix marks unfinished work whose holder ended in good order.
const leftSuffix = ".left"

// Left reports whether the last holder has called Leave, and so did not die.
func (l ProcessLock) Left() bool {
	_, err := os.Stat(l.path + leftSuffix)
	return err == nil
}

// Leave is Release for unfinished work that a process puts down on purpose.
func (h *HeldLock) Leave() {
	_ = os.WriteFile(strings.TrimSuffix(h.pipe.Name(), pipeSuffix)+leftSuffix, nil, 0o600) // it only words a status
	h.Release(false)
}

// Release frees the lock. Unless the work is finished, the pipe stays, for a watcher to find.
func (h *HeldLock) Release(finished bool) {
	if finished {
		_ = os.Remove(h.pipe.Name())
	}
	// Where pipes cannot be polled, closing one does not end a read, so end it with a byte.
	_, _ = h.pipe.Write([]byte{0})
	_ = h.pipe.Close()
	_ = h.lock.Unlock()
}
