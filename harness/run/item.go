package run

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// maxItemRounds bounds a task that is never done although its rounds are kept. It is a loop's default limit.
const maxItemRounds = 50

// saveItem writes a task that had the status was, and keeps the run's counts in step.
func (t *transition) saveItem(was state.ItemStatus, item state.Item) {
	t.Batch.Count(was, -1)
	t.Batch.Count(item.Status, 1)
	t.do(SaveItem{item})
}

// retried gives a task as it is before its first round. It keeps how an earlier try went, and its veto.
func retried(item state.Item) state.Item {
	return state.Item{
		N: item.N, Name: item.Name, Task: item.Task, Under: item.Under, Status: state.ItemPending,
		Detail: item.Detail, DetailFacts: item.DetailFacts, Veto: item.Veto,
	}
}

// Unplanned reports whether the run has yet to write its plan.
func (s State) Unplanned() bool { return s.Options.WritesPlan() && s.Batch.Total == 0 }

// itemsOver reports whether no task is left to give a round to.
func (s State) itemsOver() bool {
	return !s.Unplanned() && s.Batch.Pending() == 0 && (s.Batch.Carried == 0 || s.Batch.Setback)
}

// sharesWork reports whether an attempt that fails verify is carried into all later rounds, and not only
// into those of its own task. While repairing, a task's work is that once the agent calls it finished.
func (s State) sharesWork(ahead, claimsDone bool) bool { return ahead && (claimsDone || !s.Repair) }

// handsOn reports whether the round leaves it to later tasks to make its work pass.
func (e RoundEnded) handsOn() bool { return e.Result.Ahead && e.ClaimsDone && !e.Job.LastTask }

// advanceItem records how the job's task stands after one of its rounds.
func (e RoundEnded) advanceItem(t *transition, chain state.Chain) {
	item, round := *e.Job.Item, e.Round
	item.Chain, item.Since = chain, cmp.Or(item.Since, e.Against)
	item.Rounds++
	shared := t.sharesWork(e.Result.Ahead, e.ClaimsDone)
	switch {
	case round.Verdict == state.Kept, round.Verdict == state.Carried && shared && !e.ClaimsDone:
		item.Tries = 0
	case round.Reason == state.Conflict: // it lost a race to a neighbour, which is no fault of its own
	case round.Verdict != state.Carried || chain.Steps == 0:
		item.Tries++
	}
	if e.claimVetoed() {
		item.Vetoes++
	}
	item.Veto = e.noteVeto(t, item.Veto)
	item.Status, item.Reason = e.statusOf(item, t.State)
	switch {
	case item.Status == state.ItemDone:
		item.Explain(fact.Text(e.whatItDid()))
		for _, carried := range e.Carried {
			carried.Status, carried.With = state.ItemDone, item.N
			t.saveItem(state.ItemCarried, carried)
		}
		if len(e.Carried) > 0 {
			t.do(Say{fmt.Sprintf("  That also ticks %s whose work was carried.", state.Count(len(e.Carried), "task"))})
		}
	case item.Status == state.ItemCarried:
		item.Explain(fact.Text(e.whatItDid()))
		t.do(Say{"  Its work is carried into the next task, and is ticked when verify passes."})
	case item.Status.GivenUp():
		item.Explain(e.whyItFailed())
		t.Batch.Setback = t.Work != t.Head && t.Options.Plan != ""
	}
	t.saveItem(state.ItemPending, item)
}

func (e RoundEnded) statusOf(item state.Item, s State) (state.ItemStatus, state.Reason) {
	round, patience := e.Round, s.Options.PatienceLimit()
	blocked := round.Claim == state.ClaimBlocked
	switch {
	case e.confirmed():
		return state.ItemDone, ""
	case e.handsOn():
		return state.ItemCarried, ""
	case round.Reason == state.Reason(state.CausePermission), round.Reason == state.Question:
		return state.ItemSkipped, round.Reason
	case blocked && len(s.Options.Each) > 0:
		return state.ItemSkipped, state.AgentBlocked
	case blocked: // the whole plan waits for the person
	case item.Vetoes >= maxVetoes:
		return state.ItemFailed, state.Vetoed
	case round.Verdict == state.RoundFailed, patience > 0 && item.Tries >= patience:
		return state.ItemFailed, cmp.Or(round.Reason, state.NoProgress)
	case item.Rounds >= maxItemRounds:
		return state.ItemFailed, state.RoundLimit
	}
	return state.ItemPending, ""
}

func (e RoundEnded) whatItDid() string {
	subject, rest, _ := strings.Cut(e.Round.Summary, "\n")
	if strings.TrimSpace(rest) != "" {
		subject = strings.TrimRight(subject, ".") + "."
	}
	return state.Brief(subject+" "+rest, 300)
}

func (e RoundEnded) whyItFailed() *fact.Fact {
	why := fact.Of("Round {1} was {2}", e.Round.N, fact.Word(e.Round.Verdict))
	if e.Round.Detail != "" {
		why = fact.Of("{1} ({2})", why, state.Within(e.Round.Why(), state.Brief, 200))
	}
	if e.Round.Summary != "" {
		why = fact.Of("{1}: {2}", why, state.Brief(e.Round.Summary, 200))
	}
	return why
}

func (s State) describeItems() *fact.Fact {
	words := []*fact.Fact{fact.Of("{1} of {2} done.", s.Batch.Done, fact.Of("{1} tasks", s.Batch.Size()))}
	if s.Batch.Carried > 0 {
		words = append(words, fact.Of("The work of {1} more is carried, and does not pass yet.", s.Batch.Carried))
	}
	if s.Batch.NotRun > 0 {
		words = append(words, fact.Of("Not run: {1} lines of the plan, which are optional, deferred or not tasks.",
			s.Batch.NotRun))
	}
	return fact.Join(words...)
}
