package process

import (
	"cmp"
	"errors"
	"io"
	"os"
	"reflect"
	"sync"
	"syscall"
	"time"
)

// maxPipeSize is the most that a pipe can hold when its writers are gone.
const maxPipeSize = 1 << 20

// streams connects a command's stdin, stdout and stderr to its Spec.
type streams struct {
	theirs, ours [3]*os.File
	pumps        sync.WaitGroup
	writing      sync.Mutex
}

func openStreams(spec Spec) (*streams, error) {
	s := new(streams)
	var errs [3]error
	if spec.Stdin == nil {
		s.theirs[0], errs[0] = os.Open(os.DevNull)
	} else {
		s.theirs[0], s.ours[0], errs[0] = os.Pipe()
	}
	s.ours[1], s.theirs[1], errs[1] = os.Pipe()
	if sameWriter(spec.Stdout, spec.Stderr) {
		s.theirs[2] = s.theirs[1] // one pipe keeps the order of the two
	} else {
		s.ours[2], s.theirs[2], errs[2] = os.Pipe()
	}
	if err := errors.Join(errs[:]...); err != nil {
		s.finish()
		return nil, err
	}
	return s, nil
}

func sameWriter(a, b io.Writer) bool {
	return (a == nil || reflect.ValueOf(a).Comparable()) && a == b
}

// forKeeper adds our ends of the output, which the keeper drains if we die. A
// launcher would otherwise die of a broken pipe before it has canceled its job.
func (s *streams) forKeeper() []*os.File {
	return []*os.File{s.theirs[0], s.theirs[1], s.theirs[2], s.ours[1], cmp.Or(s.ours[2], s.ours[1])}
}

// start begins to copy, once the command has its own ends of the pipes.
func (s *streams) start(spec Spec) {
	closeAll(s.theirs)
	stdin := s.ours[0]
	if stdin != nil {
		go func() {
			_, _ = io.Copy(stdin, spec.Stdin) // a command need not read its input
			stdin.Close()
		}()
	}
	for i, to := range []io.Writer{spec.Stdout, spec.Stderr} {
		from := s.ours[i+1]
		if from != nil {
			s.pumps.Go(func() { pump(&sink{to: to, mu: &s.writing, pulse: spec.Pulse}, from) })
		}
	}
}

// finish delivers what is still in the pipes. It does not wait for their end:
// a process out of our reach, such as a shared ssh connection, may hold them open.
func (s *streams) finish() {
	for _, from := range s.ours[1:] {
		if from != nil {
			_ = from.SetReadDeadline(time.Now())
		}
	}
	s.pumps.Wait()
	closeAll(s.theirs)
	closeAll(s.ours)
}

func closeAll(files [3]*os.File) {
	for _, file := range files {
		if file != nil {
			file.Close()
		}
	}
}

func pump(to *sink, from *os.File) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		to.write(buffer[:n])
		if err != nil {
			break
		}
	}
	raw, err := from.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) { // reads past the deadline, and never blocks
		for left := maxPipeSize; left > 0; {
			n, _ := syscall.Read(int(fd), buffer)
			if n <= 0 {
				return
			}
			to.write(buffer[:n])
			left -= n
		}
	})
}

// sink takes all that a command prints, wanted or not, so that the command never blocks.
type sink struct {
	to    io.Writer
	mu    *sync.Mutex
	pulse *Pulse
}

func (s *sink) write(p []byte) {
	if len(p) == 0 {
		return
	}
	s.pulse.beat(false)
	if s.to == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.to.Write(p); err != nil {
		s.to = nil
	}
}
