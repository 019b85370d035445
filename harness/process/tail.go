package process

import (
	"bytes"
	"sync"
	"unicode/utf8"
)

// Tail is a writer that remembers only the end of what it is given. It is safe for concurrent use.
type Tail struct {
	mu    sync.Mutex
	limit int
	data  []byte // up to twice the limit, so that trimming is rare
	total int64
}

// NewTail returns a Tail that keeps the last limit bytes.
func NewTail(limit int) *Tail { return &Tail{limit: max(limit, 0)} }

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total += int64(len(p))
	fresh := lastBytes(p, t.limit)
	if len(t.data)+len(fresh) > 2*t.limit {
		t.data = append(t.data[:0], lastBytes(t.data, t.limit-len(fresh))...)
	}
	t.data = append(t.data, fresh...)
	return len(p), nil
}

// String returns the kept bytes, without the remains of a character that the cut split.
func (t *Tail) String() string {
	kept, _ := t.contents()
	return string(kept)
}

// Cut reports whether anything was dropped.
func (t *Tail) Cut() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.total > int64(t.limit)
}

func (t *Tail) contents() (kept []byte, dropped int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	kept = lastBytes(t.data, t.limit)
	if t.total > int64(t.limit) {
		for i := 1; i < utf8.UTFMax && len(kept) > 0 && !utf8.RuneStart(kept[0]); i++ {
			kept = kept[1:]
		}
	}
	return bytes.Clone(kept), t.total - int64(len(kept))
}

func lastBytes(p []byte, n int) []byte { return p[max(0, len(p)-n):] }
