package loop

import (
	"slices"

	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
)

// findTask notes the task that an accept finishes or a drop undoes, and whether an accept makes a claim of done hold.
func (r *runner) findTask(view state.View, a *attempt, named state.Round) error {
	s, asked := r.recorder.state(), a.job.Amendment()
	var item *state.Item
	if items := r.tasks.items(); named.ItemN > 0 && named.ItemN <= len(items) {
		item = &items[named.ItemN-1]
	}
	done := item != nil && item.Status == state.ItemDone
	if asked.Drop > 0 {
		if done {
			a.task = item
		}
		return nil
	}
	// A round that came back from a drop says no more than the attempt that it began as.
	original := named
	for original.Amendment.Accept > 0 {
		earlier, err := view.Round(s.ID, original.Amendment.Accept)
		if err != nil {
			return err
		}
		original = earlier
	}
	finishes := s.ClaimsDone(run.Job{Item: item}, original.Claim, true) && (item != nil || named.Review.Vetoes())
	if slices.Contains(s.Dropped, named.N) {
		last, dropped, err := droppedSinceLastTurn(view, s.Run, named.ItemN)
		if err != nil {
			return err
		}
		wasDone := item != nil && item.Reason == state.Dropped
		if item == nil {
			confirmed := last.Reason == "" && !last.Review.Objects() && s.ClaimsDone(run.Job{}, last.Claim, true)
			wasDone = confirmed || named.Amendment.Accept > 0 && named.Claim == state.ClaimDone
		}
		othersMissing := slices.ContainsFunc(dropped, func(n int) bool { return n != named.N })
		finishes = (finishes || wasDone) && !othersMissing
	}
	if finishes && !done {
		a.task = item
	}
	if finishes && (item == nil || named.Review.Vetoes()) {
		a.round.Claim = state.ClaimDone
	}
	return nil
}

// droppedSinceLastTurn gives the agent's last round on a task, or with zero outside any, and the rounds of that task
// which have been dropped since and not accepted again.
func droppedSinceLastTurn(view state.View, record state.Run, task int) (last state.Round, dropped []int, err error) {
	var accepted []int
	for n := record.Last; n > 0; n-- {
		rounds, err := view.Rounds(record.ID, n, n)
		if err != nil {
			return last, nil, err
		}
		if len(rounds) == 0 || rounds[0].ItemN != task {
			continue
		}
		switch round, asked := rounds[0], rounds[0].Amendment; {
		case !asked.Set():
			return round, dropped, nil
		case round.Verdict != state.Kept:
		case asked.Accept > 0:
			accepted = append(accepted, asked.Accept)
		case asked.Drop > 0 && !slices.Contains(accepted, asked.Drop):
			dropped = append(dropped, asked.Drop)
		}
	}
	return last, dropped, nil
}

// keptWithTask lists the tasks that were kept in one commit with the amendment's, and so go and come back with it.
func (r *runner) keptWithTask(a *attempt) []state.Item {
	return slices.DeleteFunc(r.tasks.items(), func(item state.Item) bool {
		if a.task == nil || item.With != a.task.N {
			return true
		}
		if a.job.Amendment().Accept > 0 {
			return item.Reason != state.Dropped || a.task.Reason != state.Dropped
		}
		return item.Status != state.ItemDone
	})
}
