package harness

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// An agent that works in place or without the fence can write to the inbox. While one does, a note
// says so to every process. Its host holds a lock on it, so the note of one that died can be told.

func (s *Server) exposures() string { return filepath.Join(s.Home.Dir, "exposed") }

// expose leaves a note until whatever the agent dropped has been answered.
func (s *Server) expose() (over func(), err error) {
	s.Yield(s.life) // what a person sent before now is theirs
	if _, err := s.Home.Make("exposed"); err != nil {
		return nil, err
	}
	// The note gets its place only once it is locked, or another process could take it for a dead host's.
	note, err := os.CreateTemp(s.Home.Dir, "exposed-")
	if err != nil {
		return nil, err
	}
	lock, path := flock.New(note.Name()), filepath.Join(s.exposures(), filepath.Base(note.Name()))
	if err := cmp.Or(note.Close(), lock.Lock(), os.Rename(note.Name(), path)); err != nil {
		return nil, cmp.Or(err, lock.Close())
	}
	return func() {
		s.Yield(s.life)
		if s.box == nil || !s.serving() || !s.box.Pending() {
			_ = os.Remove(path)
		}
		_ = lock.Close()
	}, nil
}

func (s *Server) exposed() bool {
	notes, _ := os.ReadDir(s.exposures())
	return len(notes) > 0
}

// forgetExposures removes the notes of hosts that have left, once the inbox holds nothing of theirs.
func (s *Server) forgetExposures() {
	notes, _ := os.ReadDir(s.exposures())
	for _, note := range notes {
		lock := flock.New(filepath.Join(s.exposures(), note.Name()), flock.SetFlag(os.O_RDONLY))
		if dead, _ := lock.TryLock(); dead && !s.box.Pending() {
			_ = os.Remove(lock.Path())
		}
		_ = lock.Close()
	}
}
