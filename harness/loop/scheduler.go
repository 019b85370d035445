package loop

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
)

// scheduler hands out the jobs that the run offers, and knows which are running.
type scheduler struct {
	recorder *recorder
	tasks    *tasks
	board    *board
	follower *follower

	mu      sync.Mutex
	running []run.Job
	// intents holds, by worker, the last thing that its agent said.
	intents map[int]string
	// numbered is the highest round number that was handed out.
	numbered int
}

// take waits for a worker's next job. It is not ok when this pass will have no more.
func (s *scheduler) take(ctx context.Context, worker int) (job run.Job, ok bool, err error) {
	for ctx.Err() == nil {
		changed := s.recorder.nextChange()
		offer, others, err := s.offer(ctx, worker)
		if err != nil {
			return job, false, err
		}
		if offer.Job != nil {
			s.board.clear(0)
			return *offer.Job, true, nil
		}
		if offer.Wait == 0 && !others {
			break
		}
		if !others && worker == 0 {
			s.board.set(0, "waiting")
		}
		var timer <-chan time.Time
		if offer.Wait > 0 {
			// Timers stand still while a machine is suspended, so look at the clock now and then.
			timer = time.After(min(offer.Wait, 5*time.Second))
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-timer:
		}
	}
	return job, false, nil
}

// offer asks the run, and also reports whether any job is running.
func (s *scheduler) offer(ctx context.Context, worker int) (offer run.Offer, others bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	item, err := s.nextTask(ctx)
	if err != nil {
		return offer, false, err
	}
	offer = s.recorder.state().Offer(worker, s.running, item, time.Now())
	if offer.Job != nil && s.follower.busy() {
		offer = run.Offer{Wait: followEvery}
	}
	if offer.Job != nil {
		s.running = append(s.running, *offer.Job)
	}
	return offer, len(s.running) > 0, nil
}

// nextTask gives a task that may start. Once a person has changed the plan, none does until the running ones end.
func (s *scheduler) nextTask(ctx context.Context) (*state.Item, error) {
	if len(s.running) == 0 {
		err := s.tasks.tidy(ctx)
		return s.tasks.next(nil), err
	}
	if news, err := s.tasks.news(ctx); err != nil || news != nil {
		return nil, err
	}
	return s.tasks.next(s.running), nil
}

// finish hands a worker's job back.
func (s *scheduler) finish(worker int) {
	s.mu.Lock()
	s.running = slices.DeleteFunc(s.running, func(job run.Job) bool { return job.Worker == worker })
	delete(s.intents, worker)
	s.mu.Unlock()
	s.recorder.wake()
}

// runsWithdrawn reports whether a job is running for a message that no longer waits.
func (s *scheduler) runsWithdrawn() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	waiting := s.recorder.state().Messages
	return slices.ContainsFunc(s.running, func(job run.Job) bool {
		return job.Message != nil && !slices.Contains(waiting, *job.Message)
	})
}

// mayTurn reports whether a turn may start for a job. No round begins while a person has a turn under way.
func (s *scheduler) mayTurn(job run.Job, begun bool) bool {
	return (begun || !s.follower.busy()) && s.recorder.state().MayTurn(job, begun)
}

// number gives the next round's number.
func (s *scheduler) number() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.numbered = max(s.numbered, s.recorder.state().Last) + 1
	return s.numbered
}

func (s *scheduler) setIntent(worker int, said string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.intents == nil {
		s.intents = map[int]string{}
	}
	s.intents[worker] = said
}

// others says in a line each what the other workers are doing.
func (s *scheduler) others(worker int) (lines []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, job := range s.running {
		switch {
		case job.Worker == worker:
		case job.Item != nil:
			lines = append(lines, state.Brief(job.Item.Name, 200))
		default:
			lines = append(lines, cmp.Or(state.Brief(s.intents[job.Worker], 200), "(has not said yet)"))
		}
	}
	return lines
}
