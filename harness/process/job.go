package process

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"syscall"
)

// maxJobOutput bounds the stdout that is held back until a job is known to have finished.
const maxJobOutput = 8 << 20

// jobOutput splits a launcher's stdout at the marks of jobScript.
type jobOutput struct {
	mark  string
	begun chan struct{}

	stdout   *Log // head and tail of what lies between the marks, kept in held
	held     heldOutput
	aside    io.Writer // takes the rest, and the launcher's stderr
	messages *Tail     // the end of that

	pending []byte // may be the start of a mark
	ended   bool
	code    int
}

type heldOutput struct{ bytes.Buffer }

func (*heldOutput) Close() error { return nil }

func newJobOutput(mark string) *jobOutput {
	j := &jobOutput{mark: mark, begun: make(chan struct{}), messages: NewTail(4 << 10)}
	j.stdout, j.aside = newLog(&j.held, maxJobOutput), j.messages
	return j
}

func (j *jobOutput) Write(p []byte) (int, error) {
	const longestNote = len(" end 255\r\n")
	j.pending = append(j.pending, p...)
	for {
		at := bytes.Index(j.pending, []byte(j.mark))
		if at < 0 {
			j.pass(max(0, len(j.pending)-len(j.mark)))
			return len(p), nil
		}
		j.pass(at)
		note, rest, whole := bytes.Cut(j.pending[len(j.mark):], []byte{'\n'})
		switch {
		case !whole && len(note) < longestNote:
			return len(p), nil
		case whole && len(note) < longestNote && j.take(strings.TrimSpace(string(note))):
			j.pending = rest
		default: // the job printed our command line, as ps does
			j.pass(len(j.mark))
		}
	}
}

// pass moves the first n pending bytes to where they belong.
func (j *jobOutput) pass(n int) {
	to := j.aside
	if j.hasBegun() && !j.ended {
		to = j.stdout
	}
	if n > 0 {
		_, _ = to.Write(j.pending[:n]) // a reader that fails does not end the job
	}
	j.pending = j.pending[n:]
}

// take acts on the words after a mark, and reports whether they are ours.
func (j *jobOutput) take(note string) bool {
	if note == "begin" {
		if !j.hasBegun() {
			close(j.begun)
		}
		return true
	}
	number, isEnd := strings.CutPrefix(note, "end ")
	code, err := strconv.Atoi(number)
	if !isEnd || err != nil {
		return false
	}
	j.ended, j.code = true, max(j.code, code) // of several tasks, any failure counts
	return true
}

func (j *jobOutput) hasBegun() bool {
	select {
	case <-j.begun:
		return true
	default:
		return false
	}
}

// settle turns the launcher's result into the job's. It reports false for a lost job.
func (j *jobOutput) settle(launcher Result) (Result, bool) {
	j.pass(len(j.pending))
	job := launcher
	switch {
	case launcher.End != Exited:
	case j.ended:
		job.ExitCode = j.code
	case j.hasBegun() && strings.Contains(j.messages.String(), "DUE TO TIME LIMIT"):
		job.End, job.ExitCode = TimedOut, 128+int(syscall.SIGTERM) // it would run out of time again
	default:
		return launcher, false
	}
	return job, true
}

func (j *jobOutput) deliver(stdout io.Writer) {
	_ = j.stdout.Close() // memory takes every write
	if stdout != nil {
		_, _ = j.held.WriteTo(stdout)
	}
}
