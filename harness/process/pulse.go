package process

import (
	"slices"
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

	// list gives the command's processes. own are those of Settle, and lastWork is the last beat that was not theirs.
	list     func() []int
	own      []int
	lastWork time.Duration
}

// Settle takes the processes that run now for the program itself, and later ones for its tools.
func (p *Pulse) Settle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.list != nil && p.own == nil {
		p.own = p.list()
	}
}

// Progress restarts Idle, for a reader of the output who has found something new in it.
func (p *Pulse) Progress() { p.beat(true) }

// Idle is Quiet, except that after Settle it leaves out the program's own output and CPU use,
// because a program polls and prints heartbeats while its tool hangs.
func (p *Pulse) Idle() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.now() - p.lastWork
}

func (p *Pulse) tools(pids []int) []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(pids, func(pid int) bool { return slices.Contains(p.own, pid) })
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

func (p *Pulse) beat(work bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastBeat = p.now()
	if work || p.own == nil {
		p.lastWork = p.lastBeat
	}
}

func (p *Pulse) restart(list func() []int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.since, p.banked, p.lastBeat = time.Now(), 0, 0
	p.list, p.own, p.lastWork = list, nil, 0
}

func (p *Pulse) setRunning(running bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.banked, p.since = p.now(), time.Time{}
	if running {
		p.since = time.Now()
	}
}
