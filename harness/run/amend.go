package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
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
	if why := e.refusal(t.State); why != "" {
		t.do(Refuse{fault.Usage(why)})
		return
	}
	t.Messages = append(t.Messages, state.Message{Command: e.Command, Amendment: e.Amendment})
	t.reopen()
	switch {
	case e.Amendment.Adopt != "":
		t.do(Reply{
			fmt.Sprintf("%s takes in the commits that people pushed, up to %s.", t.ID, e.Amendment.Adopt.Short()),
		})
	case e.Amendment.Accept > 0:
		t.do(Reply{fmt.Sprintf("Round %d of %s is kept if verify passes with it.", e.Round.N, t.ID)})
	case e.Amendment.Drop > 0:
		t.do(Reply{fmt.Sprintf("Round %d of %s is taken out if the checks pass without it.", e.Round.N, t.ID)})
	default:
		t.do(Reply{
			fmt.Sprintf("The work of %s moves onto %s if the checks pass there.", t.ID, e.Amendment.Onto.Short()),
		})
	}
}

func (e Amend) refusal(s State) string {
	round := e.Round
	kept := round.Verdict == state.Kept && !slices.Contains(s.Dropped, round.N)
	switch {
	case s.Options.InPlace:
		return fmt.Sprintf("%s works in your checkout, so its work is there already; change it with git", s.ID)
	case len(s.Messages) >= maxMessages:
		return fmt.Sprintf("%d commands already wait in %s; send this one later", maxMessages, s.ID)
	case e.Amendment.Adopt != "":
		return ""
	case e.Amendment.Onto != "" && s.Head == s.Base:
		return fmt.Sprintf("%s has kept nothing, so there is nothing to rebase; see why with: autosure log %[1]s", s.ID)
	case e.Amendment.Onto != "":
		return ""
	case round.Amendment.Onto != "":
		return fmt.Sprintf("round %d belongs to a rebase; make another with: autosure rebase %s", round.N, s.ID)
	case e.Amendment.Drop > 0 && !kept:
		return fmt.Sprintf("round %d is not part of the kept work; see which are with: autosure log %s", round.N, s.ID)
	case e.Amendment.Accept > 0 && kept:
		return fmt.Sprintf("round %d is kept already", round.N)
	case round.Attempt == "":
		return fmt.Sprintf("round %d changed no file, so there is nothing to accept", round.N)
	}
	return ""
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
	switch round.Verdict {
	case state.Kept:
		t.Kept++
		e.reopenCarried(t)
		t.Head, t.Work = round.Commit, round.Commit
		e.keepAmendment(t)
	case state.Reverted:
		t.Reverted++
	default:
	}
	settled := round.Verdict == state.Kept || round.Verdict == state.Unchanged
	if settled && asked.Adopt != "" {
		t.Adopted = asked.Adopt
	}
	withdrawn := !slices.Contains(t.Messages, *e.Job.Message)
	switch {
	case !e.counts():
	case asked.Merges() && !settled && !withdrawn && e.goOnRebasing(t):
	default:
		t.Rebase = nil
		t.dequeue(*e.Job.Message)
	}
}

// reopenCarried settles the tasks whose work an amendment takes away: work that is still carried, which it
// does not build on, and work that was kept in the commit that it drops.
func (e RoundEnded) reopenCarried(t *transition) {
	for _, item := range e.Carried {
		switch {
		case e.Task != nil && item.N == e.Task.N:
		case item.Status == state.ItemDone:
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
	case asked.Drop > 0:
		t.Dropped = append(slices.Clone(t.Dropped), asked.Drop)
	case asked.Onto != "":
		t.OriginUncommitted += t.Uncommitted
		t.Origin, t.Base, t.Uncommitted, t.Rebased = cmp.Or(t.Origin, t.Base), asked.Onto, 0, e.Round.N
		if t.Metric != nil {
			t.Measured = asked.Onto
		}
	}
	if e.Task != nil {
		t.saveItem(e.Task.Status, amended(*e.Task, asked))
	}
	// The person's word settles what the tests are to be.
	e.Result.NewReference = true
	e.learn(t)
	if t.Phase == state.Looping {
		return
	}
	was := t.Outcome
	switch met := t.goalMet(); {
	case was.Reason == state.RecheckFailed, was.Status == state.Succeeded && t.endPending():
		t.Outcome = state.Ending{
			Status: state.Stopped, Reason: state.PersonsMessage, Message: "You changed the kept work.",
		}
	case was.Status != state.Exhausted:
	case met != "":
		t.Outcome = state.Ending{Status: state.Succeeded, Reason: met, Message: t.describe(met)}
	case t.limitMet() != "":
		t.Outcome = t.endingAt(t.limitMet())
	}
}

// amended gives a task as it stands once one of its rounds is accepted or dropped.
func amended(item state.Item, asked state.Amendment) state.Item {
	item.Status, item.Reason, item.Detail, item.Chain = state.ItemDone, "", "", state.Chain{}
	if asked.Drop > 0 {
		item.Status, item.Reason = state.ItemSkipped, state.Dropped
		item.Detail = fmt.Sprintf("A person dropped round %d.", asked.Drop)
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
	stuck := round.Claim == state.ClaimBlocked || e.After.Kind != recovery.Proceed || rebase.Tries >= maxRebaseTries
	if stuck || rebase.Work == "" {
		given := fmt.Sprintf("The rebase is given up, and %s is as it was. %s", t.ID.Branch(), round.Needs)
		t.do(Say{given}, Notify{Event: "failure", Text: given})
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
