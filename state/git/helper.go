package git

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os/exec"
	"sync"
	"time"
)

// helperLife bounds what a helper remembers of packs that have since been merged or deleted.
const helperLife = 30 * time.Second

// helper is a long-lived git process that answers requests, one at a time.
// It ends when its input closes, so it cannot outlive autosure.
type helper struct {
	mu      sync.Mutex
	cmd     *exec.Cmd
	in      io.WriteCloser
	pipe    io.Closer
	out     *bufio.Reader
	stderr  bytes.Buffer
	started time.Time
	// packedRefs, if set, is the path of that file, and packed its time when the process started.
	packedRefs string
	packed     time.Time
}

// outdated reports whether the process must be replaced. Git rereads packed-refs only when its size,
// inode or second changes, which two quick rewrites can leave as they were. It would then take an
// old value of a ref for the current one.
func (h *helper) outdated() bool {
	was := h.packed
	h.packed = modifiedAt(h.packedRefs)
	return h.cmd == nil || !h.packed.Equal(was) || time.Since(h.started) > helperLife
}

// ask sends a request and lets read take the whole reply. After a failure the next request gets a new process.
func (h *helper) ask(verb string, launch func() *exec.Cmd, request string, read func(*bufio.Reader) error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.outdated() {
		h.end()
		if err := h.start(launch()); err != nil {
			return failure(verb, "", err)
		}
	}
	_, err := io.WriteString(h.in, request)
	if err == nil {
		err = read(h.out)
	}
	if err != nil {
		h.end()
		return failure(verb, h.stderr.String(), err)
	}
	return nil
}

func (h *helper) start(cmd *exec.Cmd) error {
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	h.stderr.Reset()
	cmd.Stderr = &h.stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	h.cmd, h.started = cmd, time.Now()
	h.in, h.pipe = in, out
	h.out = bufio.NewReaderSize(out, 64<<10)
	return nil
}

func (h *helper) stop() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.end()
}

func (h *helper) end() {
	if h.cmd == nil {
		return
	}
	h.in.Close()
	h.pipe.Close()
	_ = h.cmd.Wait() // its stderr says more than its status
	h.cmd = nil
}
