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

// Seat is a place that one process on this machine holds at a time: as the host of a run, or as
// the watcher. The kernel frees it when that process dies.
//
// Beside its lock it has a named pipe, the bell, which the holder reads. Opening the bell tells
// whether anybody is there without touching the lock, and a byte wakes the holder. A bell that
// nobody reads was left by a process that did not finish.
type Seat struct{ path string }

// RunSeat is the seat of a run's host.
func (h Home) RunSeat(id ID) Seat { return Seat{filepath.Join(h.Dir, "hosts", string(id))} }

// WatcherSeat is the seat of the process that serves this checkout's inbox.
func (h Home) WatcherSeat() Seat { return Seat{filepath.Join(h.Dir, "watchers", h.Machine)} }

const bellSuffix = ".bell"

// Unfinished lists the runs that have a host, or whose host left before they ended.
func (h Home) Unfinished() []ID {
	entries, _ := os.ReadDir(filepath.Join(h.Dir, "hosts")) // no folder, no hosts
	var ids []ID
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), bellSuffix); ok {
			ids = append(ids, ID(id))
		}
	}
	return ids
}

// Occupied reports whether a live process holds the seat.
func (s Seat) Occupied() bool { return s.ring(nil) }

// Wake tells the holder, if there is one, that the journal has news for it.
func (s Seat) Wake() bool { return s.ring([]byte{0}) }

func (s Seat) ring(signal []byte) bool {
	bell, err := syscall.Open(s.path+bellSuffix, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	if len(signal) > 0 {
		_, _ = syscall.Write(bell, signal) // a full pipe will wake the holder anyway
	}
	_ = syscall.Close(bell)
	return true
}

// answerWithin is how long a holder that does not answer may take to die. After that it counts as suspended.
const answerWithin = 3 * time.Second

// answers wakes the holder, and reports whether it promptly read the pipe.
func (s Seat) answers() bool {
	pipe, err := syscall.Open(s.path+bellSuffix, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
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
func (s Seat) Holder() string {
	data, _ := os.ReadFile(s.path + ".holder")
	return string(data)
}

// Hold is a seat that this process has taken.
type Hold struct {
	// Woken receives after each Wake.
	Woken <-chan struct{}
	lock  *flock.Flock
	bell  *os.File
}

// Take takes the seat, or gives nil when another holds it.
func (s Seat) Take(holder string) (*Hold, error) {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(s.path + ".lock")
	// A process that was just killed keeps its lock until the kernel has torn it down, and so does a child
	// that it had forked. Neither reads the pipe.
	for deadline := time.Now().Add(answerWithin); ; time.Sleep(time.Millisecond) {
		taken, err := lock.TryLock()
		if taken {
			break
		}
		if err != nil || s.answers() || time.Now().After(deadline) {
			return nil, err
		}
	}
	bell, err := s.openBell(holder)
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	woken := make(chan struct{}, 1)
	go func() {
		for signals := make([]byte, 512); ; {
			if _, err := bell.Read(signals); err != nil {
				return
			}
			select {
			case woken <- struct{}{}:
			default:
			}
		}
	}()
	return &Hold{Woken: woken, lock: lock, bell: bell}, nil
}

func (s Seat) openBell(holder string) (*os.File, error) {
	if holder != "" {
		if err := os.WriteFile(s.path+".holder", []byte(holder), 0o600); err != nil {
			return nil, err
		}
	}
	if err := syscall.Mkfifo(s.path+bellSuffix, 0o600); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, &fs.PathError{Op: "mkfifo", Path: s.path + bellSuffix, Err: err}
	}
	return os.OpenFile(s.path+bellSuffix, os.O_RDWR, 0)
}

// Leave frees the seat. Unless the work is finished, the bell stays, for a watcher to find.
func (h *Hold) Leave(finished bool) {
	if finished {
		_ = os.Remove(h.bell.Name())
	}
	// Where pipes cannot be polled, closing one does not end a read, so end it with a byte.
	_, _ = h.bell.Write([]byte{0})
	_ = h.bell.Close()
	_ = h.lock.Unlock()
}
