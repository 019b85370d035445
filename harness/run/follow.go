package run

import (
	"slices"

	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// maxFeedbackRetries is how often the agent may try again after the checks have rejected its answer to a review.
const maxFeedbackRetries = 2

// Follow has a run answer its pull request from now on. An exchange that a stop or a budget cut short goes on.
type Follow struct{ URL string }

func (e Follow) apply(t *transition) {
	if t.Options.InPlace {
		t.do(Refuse{fault.Usage("{1} works in your checkout, so comments must not start its agent; "+
			"give it feedback with: autosure resume {1} --message TEXT", t.ID)})
		return
	}
	open := t.Following.Open
	t.Following = state.Following{On: true, URL: e.URL, Open: open}
	t.do(Reply{fact.Of("{1} follows {2} until it is merged or closed.", t.ID, e.URL)})
	if open.Set() && open.Round == 0 {
		t.queueExchange()
	}
}

func (t *transition) queueExchange() {
	message := t.Following.Open.Message
	if !slices.ContainsFunc(t.Messages, func(m state.Message) bool { return m.Command == message.Command }) {
		t.Messages = append(t.Messages, message)
	}
	if t.Unanswered == message.Command {
		t.Unanswered = ""
	}
	t.reopen()
}

// Heard opens an exchange. Its message waits its turn, and leaves the loop running.
type Heard struct {
	Exchange state.Exchange
	// Keys name each comment, failed check or conflict that is part of it.
	Keys []string
}

func (e Heard) apply(t *transition) {
	following := &t.Following
	if !following.On || following.Open.Set() {
		t.do(Refuse{fact.Error("{1} does not follow its pull request now, or is still answering it", t.ID)})
		return
	}
	following.Open = e.Exchange
	following.Exchanges++
	following.Unprompted++
	if e.Exchange.Prompted {
		following.Unprompted = 0
	}
	t.do(SaveHeard{e.Keys, e.Exchange.Message.Command}, Reply{fact.Of("Working on {1}.", e.Exchange.Words())})
	t.queueExchange()
}

// Pushed has a run take in what people have pushed to the pull request that it follows.
type Pushed struct{ Amend }

func (e Pushed) apply(t *transition) {
	if !t.Following.On {
		t.do(Refuse{fact.Error("{1} does not follow its pull request now, or is still answering it", t.ID)})
		return
	}
	e.Amend.apply(t)
}

// Replied closes the open exchange. How says what was posted.
type Replied struct{ How string }

func (e Replied) apply(t *transition) {
	if t.Following.Open.Set() {
		t.Following.Open = state.Exchange{}
		t.record(state.EventProgress, e.How)
	}
}

// Unfollow ends the following. Over says that the pull request is merged or closed, so that nothing is owed to it.
type Unfollow struct {
	Why  string
	Over bool
}

func (e Unfollow) apply(t *transition) {
	if !t.Following.On {
		return
	}
	t.Following.On = false
	t.record(state.EventProgress, "no longer follows its pull request. "+e.Why)
	if !e.Over {
		return
	}
	open := t.Following.Open
	t.Following.Open = state.Exchange{}
	if at := slices.Index(t.Messages, open.Message); open.Set() && at >= 0 {
		t.Messages = slices.Delete(t.Messages, at, at+1)
		if at == 0 {
			t.Rebase = nil
		}
		if t.Phase == state.Answering {
			t.windDown()
		}
	}
}

// stopFollowing is part of every stop.
func (t *transition) stopFollowing() {
	if t.Following.On {
		t.Following.On = false
		t.do(Reply{fact.Of("{1} no longer follows its pull request.", t.ID)})
	}
}

// noteAnswer tells the open exchange that its message has had its last round, which is the run's latest.
func (t *transition) noteAnswer(message state.Message) {
	if open := &t.Following.Open; open.Set() && open.Message.Command == message.Command {
		open.Round = t.Last
	}
}

// Feedback reports whether the job answers a pull request's comments or failed checks.
func (j Job) Feedback() bool { return j.Message != nil && j.Message.Feedback }

// retries reports whether the agent gets another round for feedback, and counts it. Nobody is there to ask for one.
func (e RoundEnded) retries(t *transition) bool {
	open := &t.Following.Open
	rejected := e.Round.Verdict == state.Reverted || e.Round.Verdict == state.Carried
	stuck := e.Round.Claim == state.ClaimBlocked || e.After.Kind != recovery.Proceed
	if !e.Job.Feedback() || open.Message != *e.Job.Message || !rejected || stuck || open.Retries >= maxFeedbackRetries {
		return false
	}
	open.Retries++
	return true
}
