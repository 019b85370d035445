package process

import (
	"bytes"
	"io"
)

// Lines returns a writer that calls each for every line, without its LF or CRLF.
// A longer line is cut to its first limit bytes. The slice is valid only during
// the call. Close delivers a last line that has no ending.
func Lines(limit int, each func(line []byte)) io.WriteCloser {
	return &lineWriter{limit: limit, each: each}
}

type lineWriter struct {
	limit int
	each  func([]byte)
	line  []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		part, after, ended := bytes.Cut(rest, []byte{'\n'})
		w.line = append(w.line, part[:min(len(part), w.limit-len(w.line))]...)
		if ended {
			w.deliver()
		}
		rest = after
	}
	return len(p), nil
}

func (w *lineWriter) Close() error {
	if len(w.line) > 0 {
		w.deliver()
	}
	return nil
}

func (w *lineWriter) deliver() {
	w.each(bytes.TrimSuffix(w.line, []byte{'\r'}))
	w.line = w.line[:0]
}
