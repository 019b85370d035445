package sandbox

import (
	"context"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/autosure/autosure/harness/process"
)

// everyCheck is the weight of a check that runs alone.
const everyCheck = math.MaxInt32

// Machine is shared by the sandboxes of one process. It lets a check run alone, and keeps everything
// else still while a metric is sampled.
type Machine struct {
	checks, sampling *semaphore.Weighted

	mu sync.Mutex
	// running counts the checks at work, and started all that ever were.
	running, started int
	// members maps each supervisor to what ends its pause, while a sample is being taken.
	members map[*process.Supervisor]func()
	quiet   bool
}

// NewMachine gives a machine on which nothing runs.
func NewMachine() *Machine {
	return &Machine{
		checks: semaphore.NewWeighted(everyCheck), sampling: semaphore.NewWeighted(1),
		members: map[*process.Supervisor]func(){},
	}
}

// admit waits until a check may start. Its result ends the check, and reports whether another ran beside it.
func (m *Machine) admit(ctx context.Context, alone bool) (leave func() (shared bool), err error) {
	weight := int64(1)
	if alone {
		weight = everyCheck
	}
	if err := m.checks.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running++
	m.started++
	others, started := m.running > 1, m.started
	return func() bool {
		defer m.checks.Release(weight)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.running--
		return others || m.started != started
	}, nil
}

func (m *Machine) join(supervisor *process.Supervisor) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.members[supervisor] = nil
	if m.quiet {
		m.members[supervisor] = supervisor.Pause()
	}
}

func (m *Machine) leave(supervisor *process.Supervisor) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.members, supervisor)
}

// quieten freezes everything but one supervisor, until done is called. pulse is that of its command.
func (m *Machine) quieten(
	ctx context.Context, sampler *process.Supervisor, pulse *process.Pulse,
) (done func(), err error) {
	if err := m.sampling.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	m.freeze(sampler)
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { m.unblock(ctx, sampler, pulse) })
	return func() {
		cancel()
		watching.Wait()
		m.thaw()
		m.sampling.Release(1)
	}, nil
}

// unblock lets the others run for one tick when the sample has long been idle, since a frozen process
// may hold a lock that it waits for, such as Cargo's. It does so ever less often while that does not help.
func (m *Machine) unblock(ctx context.Context, sampler *process.Supervisor, pulse *process.Pulse) {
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
			m.thaw()
			continue
		case quiet < firstPatience:
			patience = firstPatience
		}
		m.freeze(sampler)
	}
}

func (m *Machine) freeze(sampler *process.Supervisor) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.quiet = true
	for member, resume := range m.members {
		if member != sampler && resume == nil {
			m.members[member] = member.Pause()
		}
	}
}

func (m *Machine) thaw() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.quiet = false
	for member, resume := range m.members {
		m.members[member] = nil
		if resume != nil {
			resume()
		}
	}
}
