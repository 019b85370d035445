package run

import (
	"cmp"

	"github.com/autosure/autosure/state"
)

// maxItemRounds bounds a task that is never done although its rounds are kept. It is a loop's default limit.
const maxItemRounds = 50

// advanceItem records how the job's task stands after one of its rounds.
func (e RoundEnded) advanceItem(t *transition, chain state.Chain) {
	item, round, patience := *e.Job.Item, e.Round, t.Options.PatienceLimit()
	item.Chain, item.Since = chain, cmp.Or(item.Since, e.Against)
	item.Rounds++
	switch {
	case round.Verdict == state.Kept:
		item.Tries = 0
	case round.Verdict != state.Carried || chain.Steps == 0:
		item.Tries++
	}
	if e.claimVetoed() {
		item.Vetoes++
	}
	blocked := round.Claim == state.ClaimBlocked
	switch {
	case e.confirmed():
		item.Status = state.ItemDone
		t.Batch.Done++
	case round.Reason == state.Reason(state.CausePermission), round.Reason == state.Question:
		item.Status, item.Reason = state.ItemSkipped, round.Reason
	case blocked && len(t.Options.Each) > 0:
		item.Status, item.Reason = state.ItemSkipped, state.AgentBlocked
	case blocked: // the whole plan waits for the person
	case item.Vetoes >= maxVetoes:
		item.Status, item.Reason = state.ItemFailed, state.Vetoed
	case round.Verdict == state.RoundFailed, patience > 0 && item.Tries >= patience:
		item.Status, item.Reason = state.ItemFailed, cmp.Or(round.Reason, state.NoProgress)
	case item.Rounds >= maxItemRounds:
		item.Status, item.Reason = state.ItemFailed, state.RoundLimit
	}
	if item.Status == state.ItemSkipped || item.Status == state.ItemFailed {
		t.Batch.Left++
	}
	t.do(SaveItem{item})
}
