package loop

import (
	"context"
	"sync"
	"time"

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

// alone freezes everything but one supervisor, until done is called. pulse is that of its command.
func (p *Pool) alone(ctx context.Context, sampler *process.Supervisor, pulse *process.Pulse) (done func(), err error) {
	if err := p.sampling.enter(ctx); err != nil {
		return nil, err
	}
	p.freeze(sampler)
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { p.unblock(ctx, sampler, pulse) })
	return func() {
		cancel()
		watching.Wait()
		p.thaw()
		p.sampling.leave()
	}, nil
}

// unblock lets the others run for one tick when the sample has long been idle, since a frozen process
// may hold a lock that it waits for, such as Cargo's. It does so ever less often while that does not help.
func (p *Pool) unblock(ctx context.Context, sampler *process.Supervisor, pulse *process.Pulse) {
	const firstPatience = 5 * time.Second
	ticker := time.NewTicker(time.Second / 2)
	defer ticker.Stop()
	for patience := firstPatience; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		switch quiet := pulse.Quiet(); {
		case quiet >= patience:
			patience *= 2
			p.thaw()
			continue
		case quiet < firstPatience:
			patience = firstPatience
		}
		p.freeze(sampler)
	}
}

func (p *Pool) freeze(sampler *process.Supervisor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.quiet = true
	for member, resume := range p.members {
		if member != sampler && resume == nil {
			p.members[member] = member.Pause()
		}
	}
}

func (p *Pool) thaw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.quiet = false
	for member, resume := range p.members {
		if p.members[member] = nil; resume != nil {
			resume()
		}
	}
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
