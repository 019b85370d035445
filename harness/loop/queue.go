package loop

import (
	"context"
	"slices"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

// ticket is leave to play one round of the loop, or to answer one message.
type ticket struct {
	// message is nil for a round of the loop, which counts for the loop of that epoch.
	message *state.Message
	epoch   int
	// item is nil outside a batch.
	item *state.Item
	// intent is the last thing that the agent said. The runner's lock guards it.
	intent string
}

// queue hands out tickets. The runner's lock guards it.
type queue struct {
	flying []*ticket
	// numbered is the highest round number that was handed out.
	numbered int
	items    []state.Item
	// settled counts the leading items that are no longer pending.
	settled int
}

// take waits for the slot's next ticket. It gives nil when this pass will have no more.
func (r *runner) take(ctx context.Context, s *slot) *ticket {
	for ctx.Err() == nil {
		changed := r.next()
		r.mu.Lock()
		t, again := r.offer(s, time.Now())
		if t != nil {
			r.flying = append(r.flying, t)
		}
		others := len(r.flying) > 0
		r.mu.Unlock()
		if t != nil || again == 0 && !others {
			return t
		}
		if !others && s.n == 0 {
			r.board.set(place{}, "waiting")
		}
		var timer <-chan time.Time
		if again > 0 {
			// Timers stand still while a machine is suspended, so look at the clock now and then.
			timer = time.After(min(again, 5*time.Second))
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-timer:
		}
	}
	return nil
}

// offer gives a ticket, or says how soon there may be one without any other change. Zero is never.
func (r *runner) offer(s *slot, now time.Time) (t *ticket, again time.Duration) {
	run := r.current()
	grace := run.Loop.Next.Sub(now)
	switch _, over := endingOf(run, r.opts); {
	case run.Recovery.Halted, spentBudget(run, r.opts) != "":
		return nil, 0
	case r.follower.busy(r.opts.RoundTimeout.D()):
		return nil, followEvery
	case len(run.Messages) > 0:
		message := run.Messages[0]
		switch {
		case s.n > 0:
			return nil, time.Second
		case len(r.flying) > 0:
			return nil, 0
		case message.Demo > 1 && grace > 0:
			return nil, grace
		}
		return &ticket{message: &message}, 0
	case run.Attached && !run.Loop.Active:
		return nil, time.Hour
	case !run.Loop.Active, over:
		return nil, 0
	case grace > 0:
		return nil, grace
	}
	counted := 0
	for _, other := range r.flying {
		if other.message != nil {
			return nil, 0
		} else if other.epoch == run.Loop.Epoch {
			counted++
		}
	}
	if left := run.Loop.Remaining(); left != config.Unlimited && int(left) <= counted {
		return nil, 0
	}
	t = &ticket{epoch: run.Loop.Epoch}
	if r.opts.Batch() {
		if t.item = r.nextItem(); t.item == nil {
			return nil, 0
		}
	}
	return t, 0
}

func (q *queue) nextItem() *state.Item {
	for q.settled < len(q.items) && q.items[q.settled].Status != state.ItemPending {
		q.settled++
	}
	for _, item := range q.items[q.settled:] {
		taken := slices.ContainsFunc(q.flying, func(t *ticket) bool { return t.item != nil && t.item.N == item.N })
		if item.Status == state.ItemPending && !taken {
			return &item
		}
	}
	return nil
}

// land hands a ticket back.
func (r *runner) land(t *ticket) {
	r.mu.Lock()
	r.flying = slices.DeleteFunc(r.flying, func(other *ticket) bool { return other == t })
	r.mu.Unlock()
	r.set(func() {})
}

// valid reports whether nothing has overruled the ticket, so that a turn may start for it.
// A round that has begun may finish its resumes although its loop has been replaced or has hit a limit.
func (r *runner) valid(t *ticket, begun bool) bool {
	run := r.current()
	switch _, over := endingOf(run, r.opts); {
	case run.Recovery.Halted, spentBudget(run, r.opts) != "":
		return false
	case !begun && r.follower.busy(r.opts.RoundTimeout.D()):
		return false
	case t.message != nil:
		return slices.Contains(run.Messages, *t.message)
	case !run.Loop.Active, slices.ContainsFunc(run.Messages, func(m state.Message) bool { return m.Demo == 0 || !begun }):
		return false
	default:
		return begun || !over && run.Loop.Epoch == t.epoch
	}
}
