package loop

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/autosure/autosure/harness/workspace/sandbox"
)

// Pool is shared by the runs of one process. It queues whole runs, so that the limit on agents also
// bounds workspaces and checks.
type Pool struct {
	size    int
	workers *semaphore.Weighted
	machine *sandbox.Machine
}

// NewPool gives a pool in which at most size agents are at work.
func NewPool(size int) *Pool {
	return &Pool{size: size, workers: semaphore.NewWeighted(int64(size)), machine: sandbox.NewMachine()}
}

// admit waits, in the order of arrival, until there is room for so many workers. queued is called if there is none yet.
func (p *Pool) admit(ctx context.Context, workers int, queued func()) (leave func(), err error) {
	weight := int64(workers)
	if !p.workers.TryAcquire(weight) {
		queued()
		if err := p.workers.Acquire(ctx, weight); err != nil {
			return nil, err
		}
	}
	return func() { p.workers.Release(weight) }, nil
}
