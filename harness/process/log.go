package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/autosure/autosure/state/fact"
)

// maxLogTail bounds the memory in which the end of a log waits for Close.
const maxLogTail = 2 << 20

// Log keeps the head and the tail of a stream. The head is written as it
// arrives; the tail follows at Close. It is safe for concurrent use.
type Log struct {
	mu   sync.Mutex
	out  io.WriteCloser
	room int64
	tail *Tail
	err  error
}

// OpenLog opens a private log file, and its folder, for appending. It adds at
// most limit bytes of output, and one line that says how much was left out.
func OpenLog(path string, limit int64) (*Log, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fact.Error("cannot open the log: {1}", err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fact.Error("cannot open the log: {1}", err)
	}
	return newLog(file, limit), nil
}

func newLog(out io.WriteCloser, limit int64) *Log {
	limit = max(limit, 0)
	tail := min(limit/2, maxLogTail)
	return &Log{out: out, room: limit - tail, tail: NewTail(int(tail))}
}

// Write never fails, so that a full disk does not cut off the other readers of
// the same output. Close reports the first error.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	head := min(int64(len(p)), l.room)
	l.room -= head
	l.emit(p[:head])
	_, _ = l.tail.Write(p[head:])
	return len(p), nil
}

// Close writes the tail. Further calls do nothing.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.out == nil {
		return nil
	}
	kept, dropped := l.tail.contents()
	if dropped > 0 {
		l.emit(fmt.Appendf(nil, "\n[... %d bytes left out ...]\n", dropped))
	}
	l.emit(kept)
	err := errors.Join(l.err, l.out.Close())
	l.out = nil
	return err
}

func (l *Log) emit(p []byte) {
	if l.out != nil && l.err == nil && len(p) > 0 {
		_, l.err = l.out.Write(p)
	}
}
