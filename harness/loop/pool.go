package loop

import (
	"context"
	"sync"

	"github.com/autosure/autosure/harness/process"
)

// Pool is shared by the runs of one process. It caps their agents, and keeps the machine quiet
// while one of them takes a metric sample.
type Pool struct {
	agents   gate
	sampling gate

	mu sync.Mutex
	// members maps each supervisor to what ends its pause, while a sample is being taken.
	members map[*process.Supervisor]func()
	quiet   bool
}

// NewPool gives a pool in which at most size agents have a turn at once.
func NewPool(size int) *Pool {
	return &Pool{agents: make(gate, size), sampling: make(gate, 1), members: map[*process.Supervisor]func(){}}
}

func (p *Pool) join(supervisor *process.Supervisor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.members[supervisor] = nil
	if p.quiet {
		p.members[supervisor] = supervisor.Pause()
	}
}

func (p *Pool) leave(supervisor *process.Supervisor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.members, supervisor)
}

// alone freezes everything but one supervisor, until done is called.
func (p *Pool) alone(ctx context.Context, sampler *process.Supervisor) (done func(), err error) {
	if err := p.sampling.enter(ctx); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.quiet = true
	for member := range p.members {
		if member != sampler {
			p.members[member] = member.Pause()
		}
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.quiet = false
		for member, resume := range p.members {
			if p.members[member] = nil; resume != nil {
				resume()
			}
		}
		p.sampling.leave()
	}, nil
}

// gate admits as many as its capacity, in the order in which they came.
type gate chan struct{}

func (g gate) enter(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g gate) leave() { <-g }
