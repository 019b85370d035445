package inbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/state/fact"
)

const (
	// createGap covers the moment between a file's creation and its writer counting as one.
	createGap = 10 * time.Millisecond
	// settleTime is how long a file must stay unchanged when nothing else shows that it is finished.
	settleTime = 500 * time.Millisecond
)

// writerState is what the system can tell about programs that have a file open for writing.
type writerState int

const (
	unknownWriters writerState = iota
	noWriter
	someWriter
)

// read gives the file with its data, or how long to wait before it may be finished.
func (b *Box) read(file File) (_ File, wait time.Duration) {
	age := time.Since(b.seen[file.ID])
	_, namesCommand := named(file.Name)
	if file.Refusal == nil && file.stat.size == 0 && namesCommand {
		// Waiting here, not skipping it, keeps its place before later files.
		time.Sleep(min(createGap, createGap-time.Since(time.Unix(0, file.stat.modified))))
	}
	writers := unknownWriters
	if file.Refusal == nil || errors.Is(file.Refusal, errTooLarge) {
		writers = b.writers(file.Name)
	}
	// Some programs make a file empty first and fill it later, or deliver it by a link that they then remove.
	unsure := errors.Is(file.Refusal, errLinked) || file.Refusal == nil &&
		(file.stat.size == 0 && !namesCommand || writers == unknownWriters && !strings.HasPrefix(file.Name, sentPrefix))
	switch {
	case writers == someWriter:
		// No event tells of a close, so look again: soon at first, then less often.
		return file, min(max(age/2, time.Millisecond), settleTime)
	case unsure && age < settleTime:
		return file, settleTime - age
	case file.Refusal != nil:
		return file, 0
	}
	data, err := b.content(file.Name)
	if now, gone := b.stat(file.Name); gone != nil || now.ID != file.ID {
		return file, time.Millisecond
	}
	if errors.Is(err, fs.ErrPermission) {
		file.Refusal = fact.Error("the file is not readable; give yourself read permission and send it again")
	} else if err != nil {
		return file, settleTime
	}
	file.Data = data
	return file, 0
}

// open neither follows a link nor waits on a pipe that took the file's place.
func (b *Box) open(name string) (*os.File, error) {
	return os.OpenFile(b.path(inboxDir, name), os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
}

func (b *Box) content(name string) ([]byte, error) {
	f, err := b.open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, MaxSize+1))
}

func (b *Box) writers(name string) writerState {
	f, err := b.open(name)
	if err != nil {
		return unknownWriters
	}
	defer f.Close()
	return writersOf(f)
}
