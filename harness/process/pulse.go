package process

import (
	"sync"
	"time"
)

// Pulse is the clock of a running command; it stands still during a pause. The
// zero value is ready, each Run restarts it, and any goroutine may read it.
type Pulse struct {
	mu       sync.Mutex
	since    time.Time     // when the clock last started; zero while it stands
	banked   time.Duration // run time before since
	lastBeat time.Duration
}

// Quiet is how long the command has gone without output or CPU use.
func (p *Pulse) Quiet() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.now() - p.lastBeat
}

func (p *Pulse) now() time.Duration {
	if p.since.IsZero() {
		return p.banked
	}
	return p.banked + time.Since(p.since)
}

func (p *Pulse) elapsed() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.now()
}

func (p *Pulse) beat() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastBeat = p.now()
}

func (p *Pulse) restart() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.since, p.banked, p.lastBeat = time.Now(), 0, 0
}

func (p *Pulse) setRunning(running bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.banked, p.since = p.now(), time.Time{}
	if running {
		p.since = time.Now()
	}
}
