package run

import (
	"slices"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

// Job is a round that a worker may start: one of the loop, or the answer to a message.
type Job struct {
	// Worker numbers the agents that work at once, from 0.
	Worker int
	// Message is nil for a round of the loop, which counts for the loop of that Epoch.
	Message *state.Message
	Epoch   int
	// Item is nil outside a batch.
	Item *state.Item
	// LastTask says that no other task is pending. Plans says that the round is to write the plan.
	LastTask, Plans bool
	// Chain is the work of its own that it builds on, if there is any.
	Chain state.Chain
}

// Demo gives the number of a demonstration's turn, and zero for any other job.
func (j Job) Demo() int {
	if j.Message == nil {
		return 0
	}
	return j.Message.Demo
}

// Offer is the answer to a worker that has nothing to do.
type Offer struct {
	// Job is nil if none may start now.
	Job *Job
	// Wait then says how soon one may, if nothing else happens. Zero is not before a running job has ended.
	Wait time.Duration
}

// Offer gives a worker its next job, beside those that are running. item is the next task that no
// worker has, and nil if there is none.
func (s State) Offer(worker int, running []Job, item *state.Item, now time.Time) Offer {
	grace := s.Loop.Next.Sub(now)
	switch {
	case !s.Busy(), s.SpentBudget() != "" && !s.amendsForFree():
		return Offer{}
	case len(s.Messages) > 0:
		return s.offerMessage(worker, running, grace)
	case s.Phase == state.StandingBy:
		return Offer{Wait: time.Hour}
	case s.over():
		return Offer{}
	case grace > 0:
		return Offer{Wait: grace}
	}
	counted := 0
	for _, other := range running {
		if other.Message != nil || other.Plans {
			return Offer{}
		}
		if other.Epoch == s.Loop.Epoch {
			counted++
		}
	}
	left := s.Loop.Remaining()
	switch {
	case left != config.Unlimited && int(left) <= counted:
		return Offer{}
	case s.Unplanned():
		return Offer{Job: &Job{Worker: worker, Epoch: s.Loop.Epoch, Plans: true}}
	case s.Options.Batch() && (item == nil || s.mustDropWork()):
		return Offer{}
	}
	job := &Job{Worker: worker, Epoch: s.Loop.Epoch, Item: item, Chain: s.chainOf(worker)}
	if item != nil {
		job.Chain, job.LastTask = item.Chain, s.Batch.Pending() == 1
	}
	return Offer{Job: job}
}

// offerMessage gives messages to the first worker, who holds the conversation, once all is quiet.
func (s State) offerMessage(worker int, running []Job, grace time.Duration) Offer {
	message := s.Messages[0]
	switch {
	case worker > 0:
		return Offer{Wait: time.Second}
	case len(running) > 0:
		return Offer{}
	case message.Amendment.Set():
		return s.offerAmendment(message)
	case message.Demo > 1 && grace > 0:
		return Offer{Wait: grace}
	}
	return Offer{Job: &Job{Message: &message, Chain: s.chainOf(0)}}
}

func (s State) chainOf(worker int) state.Chain {
	if worker < len(s.Chains) {
		return s.Chains[worker]
	}
	return state.Chain{}
}

func (s State) over() bool {
	_, over := s.ending()
	return over
}

// MayTurn reports whether nothing has overruled a job, so that a turn may start for it. A round that
// has begun may finish its resumes although its loop has been replaced or has hit a limit.
func (s State) MayTurn(job Job, begun bool) bool {
	comesFirst := func(m state.Message) bool { return m.Demo == 0 && !m.Amendment.Set() || !begun }
	switch {
	case !s.Busy(), s.SpentBudget() != "":
		return false
	case job.Message != nil:
		return slices.Contains(s.Messages, *job.Message)
	case s.Phase != state.Looping, slices.ContainsFunc(s.Messages, comesFirst):
		return false
	default:
		return begun || !s.over() && s.Loop.Epoch == job.Epoch
	}
}
