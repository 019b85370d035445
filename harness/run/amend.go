package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// maxRebaseTries is how many rounds the agent gets to make rebased work pass.
const maxRebaseTries = 5

// Amend queues a change to the kept work. It waits its turn like a message, but leaves the loop running,
// and becomes a round that needs no agent unless a rebase goes wrong.
type Amend struct {
	Command   state.CommandID
	Amendment state.Amendment
	// Round is the one to accept or drop.
	Round state.Round
}

func (e Amend) apply(t *transition) {
	if why := e.refusal(t.State); why != nil {
		t.do(Refuse{fault.Refusal(why)})
		return
	}
	// A merge that a block or a budget has cut off goes on. Made twice, it would bring its conflicts back.
	if !e.Amendment.Merges() || !t.Queued(e.Amendment) {
		t.Messages = append(t.Messages, state.Message{Command: e.Command, Amendment: e.Amendment})
	}
	t.reopen()
	switch {
	case e.Amendment.Adopt != "":
		t.do(Reply{
			fact.Of("{1} takes in the commits that people pushed, up to {2}.", t.ID, e.Amendment.Adopt.Short()),
		})
	case e.Amendment.Accept > 0:
		t.do(Reply{fact.Of("Round {1} of {2} is kept if verify passes with it.", e.Round.N, t.ID)})
	case e.Amendment.Drop > 0:
		t.do(Reply{fact.Of("Round {1} of {2} is taken out if the checks pass without it.", e.Round.N, t.ID)})
	default:
		t.do(Reply{
			fact.Of("The work of {1} moves onto {2} if the checks pass there.", t.ID, e.Amendment.Onto.Short()),
		})
	}
}

func (e Amend) refusal(s State) *fact.Fact {
	round := e.Round
	kept := round.Verdict == state.Kept && !slices.Contains(s.Dropped, round.N)
	switch {
	case s.Options.InPlace:
		return fact.Of("{1} works in your checkout, so its work is there already; change it with git", s.ID)
	case len(s.Messages) >= maxMessages:
		return fact.Of("{1} commands already wait in {2}; send this one later", maxMessages, s.ID)
	case e.Amendment.Adopt != "":
		return nil
	case e.Amendment.Onto != "" && s.Head == s.Base:
		return fact.Of("{1} has kept nothing, so there is nothing to rebase; see why with: autosure log {2}",
			s.ID, s.ID)
	case e.Amendment.Onto != "":
		return nil
	case round.Amendment.Onto != "":
		return fact.Of("round {1} belongs to a rebase; make another with: autosure rebase {2}", round.N, s.ID)
	case round.Amendment.Drop > 0:
		return fact.Of("round {1} only dropped round {2}; accept or drop round {2} instead",
			round.N, round.Amendment.Drop)
	case e.Amendment.Accept > 0 && round.Review.Vetoes() && (kept || round.Reason == ""):
		return nil // only its claim was rejected
	case e.Amendment.Drop > 0 && !kept:
		return fact.Of("round {1} is not part of the kept work; see which are with: autosure log {2}", round.N, s.ID)
	case e.Amendment.Accept > 0 && kept:
		return fact.Of("round {1} is kept already", round.N)
	case round.Attempt == "":
		return fact.Of("round {1} changed no file, so there is nothing to accept", round.N)
	}
	return nil
}

// Amendment gives what the job is to change, if it is no round of the agent's own.
func (j Job) Amendment() state.Amendment {
	if j.Message == nil {
		return state.Amendment{}
	}
	return j.Message.Amendment
}

// offerAmendment gives the job for the amendment that is next.
func (s State) offerAmendment(message state.Message) Offer {
	job := &Job{Message: &message}
	if s.Rebase != nil {
		job.Chain = state.Chain{From: cmp.Or(message.Amendment.Onto, s.Head), Work: s.Rebase.Work}
	}
	return Offer{Job: job}
}

// amendsForFree reports whether the next job is an amendment that needs no agent, and so no budget.
func (s State) amendsForFree() bool {
	return len(s.Messages) > 0 && s.Messages[0].Amendment.Set() && s.Rebase == nil
}

// AmendmentVerdict says what becomes of an amendment's attempt. differs says that it changes anything.
func (s State) AmendmentVerdict(job Job, reason state.Reason, differs bool) state.Verdict {
	switch {
	case reason == "" && differs:
		return state.Kept
	case reason == "":
		return state.Unchanged
	case job.Amendment().Merges() && reason != state.Protected && reason != state.OutOfScope:
		return state.Carried
	default:
		return state.Reverted
	}
}

// amend records an amendment's round.
func (e RoundEnded) amend(t *transition) {
	round, asked := e.Round, e.Job.Amendment()
	t.Last, t.Attempts = max(t.Last, round.N), cmp.Or(e.Tip, t.Attempts)
	if round.Verdict == state.Kept {
		e.reopenCarried(t)
		t.Head, t.Work = round.Commit, round.Commit
		e.keepAmendment(t)
	}
	settled := round.Verdict == state.Kept || round.Verdict == state.Unchanged
	kept, veto := round.Verdict == state.Kept, t.Veto
	if kept || settled && asked.Accept > 0 {
		e.settleClaims(t)
		// An accept that keeps nothing can settle a task or a veto. It does not mend a failed closing check.
		if kept || (e.Task != nil || t.Veto != veto) && t.Outcome.Reason != state.RecheckFailed {
			t.reconsiderOutcome(asked)
		}
	}
	if settled && asked.Adopt != "" {
		t.Adopted = asked.Adopt
	}
	// One that was withdrawn may have been asked for again since, behind others.
	withdrawn := slices.Index(t.Messages, *e.Job.Message) != 0
	switch {
	case !e.counts():
	case asked.Merges() && !settled && !withdrawn && e.goOnRebasing(t):
	default:
		t.Rebase = nil
		t.dequeue(*e.Job.Message)
	}
}

// reopenCarried settles the tasks whose work an amendment takes away: work that is still carried, which it
// does not build on, and work that was kept in the commit that it drops. That comes back if the commit does.
func (e RoundEnded) reopenCarried(t *transition) {
	for _, item := range e.Carried {
		switch {
		case e.Task != nil && item.N == e.Task.N:
		case item.Status != state.ItemCarried:
			t.saveItem(item.Status, amended(item, e.Job.Amendment()))
		case t.Work != t.Head:
			item.Detail = fmt.Sprintf("Its work was carried, and is in commit %s.", t.Work.Short())
			t.saveItem(item.Status, retried(item))
		}
	}
	t.Batch.Setback = false
}

func (e RoundEnded) keepAmendment(t *transition) {
	asked := e.Job.Amendment()
	switch {
	case !asked.Rearranges():
		t.Kept++
	case asked.Drop > 0 && !slices.Contains(t.Dropped, asked.Drop):
		t.Kept--
		t.Dropped = append(slices.Clone(t.Dropped), asked.Drop)
	case asked.Onto != "":
		t.OriginUncommitted += t.Uncommitted
		t.Origin, t.Base, t.Uncommitted, t.Rebased = cmp.Or(t.Origin, t.Base), asked.Onto, 0, e.Round.N
		if t.Metric != nil {
			t.Measured = asked.Onto
		}
	}
	// The person's word settles what the tests are to be.
	e.Result.NewReference = true
	e.learn(t)
}

// settleClaims says what is done now. An accepted claim stands in spite of a veto, and no claim outlasts a drop.
func (e RoundEnded) settleClaims(t *transition) {
	asked := e.Job.Amendment()
	switch {
	case e.Task != nil:
		item := amended(*e.Task, asked)
		item.Veto, item.Vetoes = t.withdrawVeto(item.Veto), 0
		t.saveItem(e.Task.Status, item)
	case asked.Drop > 0:
		t.Loop.Claimed, t.Loop.KeptStreak = false, 0
	case asked.Accept > 0 && e.Round.Claim == state.ClaimDone && (t.Veto > 0 || e.Round.Verdict == state.Kept):
		t.Veto, t.Loop.Vetoes, t.Loop.Claimed = t.withdrawVeto(t.Veto), 0, true
	}
}

// reconsiderOutcome says how a run that was over ends after an amendment.
func (t *transition) reconsiderOutcome(asked state.Amendment) {
	if t.Phase == state.Looping {
		return
	}
	was := t.Outcome
	unclaimed := asked.Drop > 0 && (was.Reason == state.AgentDone || was.Reason == state.Answered || t.Kept == 0)
	overruled := was.Reason == state.Vetoed && t.Veto == 0
	switch met := t.goalMet(); {
	case was.Reason == state.RecheckFailed, was.Status == state.Succeeded && (unclaimed || t.endPending()),
		overruled && met == "":
		t.Outcome = state.End(state.Stopped, state.PersonsMessage, fact.Of("You changed the kept work."))
	case was.Status != state.Exhausted && !overruled && (was.Reason != state.PersonsMessage || met == ""):
	case met != "":
		t.Outcome = state.End(state.Succeeded, met, t.describe(met))
	case t.limitMet() != "":
		t.Outcome = t.endingAt(t.limitMet())
	}
}

// amended gives a task as it stands once one of its rounds is accepted or dropped.
func amended(item state.Item, asked state.Amendment) state.Item {
	item.Status, item.Reason, item.Chain = state.ItemDone, "", state.Chain{}
	item.Explain(nil)
	if asked.Drop > 0 {
		item.Status, item.Reason = state.ItemSkipped, state.Dropped
		item.Explain(fact.Of("A person dropped round {1}.", asked.Drop))
	}
	return item
}

// goOnRebasing notes a round after which the rebased work does not pass, and reports whether the agent gets another.
func (e RoundEnded) goOnRebasing(t *transition) bool {
	round := e.Round
	rebase := state.Rebase{Merged: round.Attempt, Work: round.Attempt, Conflicts: e.Conflicts}
	if t.Rebase != nil {
		rebase = *t.Rebase
		rebase.Tries++
		if round.Verdict == state.Carried {
			rebase.Work = cmp.Or(round.Attempt, rebase.Work)
		}
	}
	stuck := round.Claim == state.ClaimBlocked || e.After.Kind != recovery.Proceed || round.Reason == state.ReviewFailed
	if stuck || rebase.Tries >= maxRebaseTries || rebase.Work == "" {
		given := fact.Of("The rebase is given up, and {1} is as it was. {2}", t.ID.Branch(), round.Needs)
		t.do(Say{given.String()}, Notify{Event: "failure", Text: given})
		return false
	}
	t.Rebase = &rebase
	return true
}

// Applied says that a person has brought the kept work into their checkout.
type Applied struct{ state.Applied }

func (e Applied) apply(t *transition) {
	if t.Applied != nil && *t.Applied == e.Applied {
		return
	}
	t.Applied = &e.Applied
	t.record(state.EventApply, fmt.Sprintf("applied to %s at %s", cmp.Or(e.Branch, "HEAD"), e.Commit.Short()))
}
