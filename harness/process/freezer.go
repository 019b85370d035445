package process

import (
	"context"
	"slices"
	"sync"
	"syscall"
)

// freezer stops and continues the running command, and holds back the next one.
type freezer struct {
	mu      sync.Mutex
	pauses  int
	thawed  chan struct{} // closed when the last pause ends
	running *watch
}

// admit calls start once no pause holds, and keeps new pauses waiting until it
// knows what they have to freeze. It reports false if ctx ended first.
func (f *freezer) admit(ctx context.Context, start func() *watch) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.pauses > 0 && ctx.Err() == nil {
		thawed := f.thawed
		f.mu.Unlock()
		select {
		case <-thawed:
		case <-ctx.Done():
		}
		f.mu.Lock()
	}
	if ctx.Err() != nil {
		return false
	}
	f.running = start()
	return true
}

// release hands the command over to the keeper, which continues it so that it can end.
func (f *freezer) release() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.running = nil
}

func (f *freezer) pause() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pauses++
	if f.pauses > 1 {
		return
	}
	f.thawed = make(chan struct{})
	if f.running != nil {
		f.running.spec.Pulse.setRunning(false)
		freeze(f.running)
	}
}

func (f *freezer) resume() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pauses--
	if f.pauses > 0 {
		return
	}
	close(f.thawed)
	if f.running == nil {
		return
	}
	// Children first, so that no parent wakes to find one stopped.
	for _, pid := range slices.Backward(f.running.processes()) {
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
	f.running.spec.Pulse.setRunning(true)
}

// freeze goes over the tree until no process has been forked behind its back.
func freeze(w *watch) {
	const maxPasses = 20 // another user's process cannot be stopped, and may fork for ever
	if w.leader > 0 {
		_ = syscall.Kill(-w.leader, syscall.SIGSTOP)
	}
	stopped := map[int]bool{}
	for range maxPasses {
		before := len(stopped)
		for _, pid := range w.processes() {
			if !stopped[pid] {
				stopped[pid] = true
				_ = syscall.Kill(pid, syscall.SIGSTOP)
			}
		}
		if len(stopped) == before {
			return
		}
	}
}
