package harness

import (
	"runtime/debug"
	"time"
)

// restAfter is how long a watcher must have had nothing to do before it gives memory back.
const restAfter = 500 * time.Millisecond

// restSoon has a watcher give memory back, unless more work comes first.
func (s *Server) restSoon() {
	if s.resting != nil {
		s.resting.Reset(restAfter)
	}
}

func (s *Server) rest() {
	s.mu.Lock()
	idle := s.work == 0
	s.mu.Unlock()
	if idle {
		debug.FreeOSMemory()
		unmapProgram()
	}
}
