package run

import (
	"slices"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// Withdraw takes back a person's message or amendment that has no round yet. If its turn has begun, the host ends that.
type Withdraw struct{ Command state.CommandID }

func (e Withdraw) apply(t *transition) {
	at := slices.IndexFunc(t.Messages, func(m state.Message) bool { return m.Command == e.Command })
	if at < 0 || !t.Withdrawable(t.Messages[at]) {
		t.do(Refuse{fault.Usage("no such command of yours waits in {1} now, so nothing changed", t.ID)})
		return
	}
	withdrawn := t.Messages[at]
	t.Messages = slices.Delete(slices.Clone(t.Messages), at, at+1)
	t.Withdrawals++
	if at == 0 {
		t.Rebase = nil
	}
	t.do(Reply{fact.Of("It is withdrawn from {1}.", t.ID)})
	if t.Phase == state.Answering {
		t.windDown()
	}
	forAgent := func(m state.Message) bool { return !m.Amendment.Set() }
	switch {
	case !forAgent(withdrawn), slices.ContainsFunc(t.Messages, forAgent):
	case t.Phase == state.Looping && t.Outcome.Status == state.Blocked: // it was the answer that let the loop go on
		t.endLoop(t.Outcome)
	case t.Outcome.Reason == state.PersonsMessage:
		t.do(Reply{fact.Of("The loop stays ended; go on with: autosure resume {1}", t.ID)})
	case t.conversational() && t.Outcome.Reason == state.Answered:
		t.Outcome = state.End(state.Stopped, state.PersonsMessage, fact.Of("You withdrew your message."))
	}
}
