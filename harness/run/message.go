package run

import (
	"cmp"
	"slices"
	"time"

	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// Demonstrated gives the reply to a turn of /autosure-demo that changed nothing, and so is no round.
type Demonstrated struct {
	Message state.Message
	Reply   string
}

func (e Demonstrated) apply(t *transition) {
	t.dequeue(e.Message)
	t.Loop.Next = t.now.Add(min(t.Options.Grace(true), 2*time.Second))
	t.do(Say{"demonstration: " + e.Reply})
	t.record(state.EventProgress, "demonstration: "+e.Reply)
}

func (t *transition) dequeue(message state.Message) {
	if i := slices.Index(t.Messages, message); i >= 0 {
		t.Messages = slices.Delete(t.Messages, i, i+1)
	}
	t.noteAnswer(message)
	if !message.Amendment.Set() && !message.Feedback {
		t.Asked = cmp.Or(message.Command, t.Asked)
	}
	if t.Phase == state.Answering {
		t.windDown()
	}
}

// answer says how the run stands after a message's round.
func (e RoundEnded) answer(t *transition) {
	if e.retries(t) {
		return
	}
	message := *e.Job.Message
	t.dequeue(message)
	if e.Round.Verdict == state.RoundFailed && len(t.Messages) == 0 {
		t.Unanswered = message.Command
	} else if t.Unanswered == message.Command {
		t.Unanswered = ""
	}
	if message.Demo > 0 || t.Recovery.Halted || e.After.Kind == recovery.Block {
		return // a demonstration counts for nothing, and a stop or a block has the last word
	}
	// In a loop that goes on, an answer may finish the goal. On a run that was over, only kept work can.
	if e.Round.Verdict == state.Kept || t.Phase == state.Looping && !t.Loop.Continued && e.confirmed() && t.Kept > 0 {
		e.weighClaim(t)
	}
	ending, blocked := e.needsPerson(t.State)
	if blocked {
		t.do(Notify{Event: "block", Key: string(ending.Reason) + " " + e.Round.Summary, Text: ending.Words()})
	}
	switch {
	case t.Phase == state.Looping && t.Loop.Continued:
		t.Loop.Claimed = false
	case t.Phase == state.Looping && blocked:
		t.endLoop(ending)
	case t.Phase == state.Looping:
	case blocked && (t.conversational() || t.Outcome.Status == state.Blocked || e.Round.Verdict == state.Kept):
		t.Outcome = ending
	case t.conversational():
		t.Outcome = e.outcomeOfChat(t.State)
	default:
		t.Outcome = e.outcomeOfGoal(t.State)
	}
}

// conversational reports whether the run has no goal but to answer its messages.
func (s State) conversational() bool { return s.Chat || s.NoGoal }

func (e RoundEnded) reply() *fact.Fact {
	reply := cmp.Or(fact.Verbatim(state.Opening(e.Round.Summary, 600)), fact.Of("The agent gave no answer."))
	if e.Round.Verdict == state.Reverted || e.Round.Verdict == state.Carried {
		return fact.Of("The change was not kept: {1}. {2}", e.Round.Why(), reply)
	}
	return reply
}

func (e RoundEnded) outcomeOfChat(s State) state.Ending {
	round := e.Round
	switch {
	case round.Verdict == state.RoundFailed:
		return state.End(state.Failed, round.Reason, fact.Of("The turn failed: {1}", round.Why()))
	case s.Outcome.Reason == state.PersonsMessage:
		return state.End(state.Stopped, state.PersonsMessage, e.reply())
	case round.Verdict == state.Reverted, round.Verdict == state.Carried:
		return state.End(state.Exhausted, round.Reason, e.reply())
	default:
		return state.End(state.Succeeded, state.Answered, e.reply())
	}
}

// outcomeOfGoal leaves a run's outcome as it was, unless the message has led to work that was kept.
func (e RoundEnded) outcomeOfGoal(s State) state.Ending {
	stopped := state.End(state.Stopped, state.PersonsMessage, e.reply())
	met := s.goalMet()
	switch {
	case e.Round.Verdict != state.Kept && s.Outcome.Reason == state.PersonsMessage:
		return stopped
	case e.Round.Verdict != state.Kept:
		return s.Outcome
	case e.Round.Review.Objects():
		return stopped
	case met != "":
		return state.End(state.Succeeded, met, s.describe(met))
	case s.Outcome.Status == state.Succeeded && !s.endPending():
		return state.End(state.Succeeded, state.Answered, e.reply())
	default:
		return stopped
	}
}
