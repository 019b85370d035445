package agent

import (
	"io"
	"sync"
)

// feed is the stdin of a program that is spoken to while it runs. Sending never waits for the program,
// which may itself be waiting for its output to be read.
type feed struct {
	mu      sync.Mutex
	changed *sync.Cond
	unread  []byte
	closed  bool
}

func newFeed() *feed {
	f := &feed{}
	f.changed = sync.NewCond(&f.mu)
	return f
}

func (f *feed) send(data []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.unread = append(f.unread, data...)
	f.changed.Broadcast()
}

// close ends the input once all that was sent has been read.
func (f *feed) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	f.changed.Broadcast()
}

func (f *feed) Read(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(f.unread) == 0 {
		if f.closed {
			return 0, io.EOF
		}
		f.changed.Wait()
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}
