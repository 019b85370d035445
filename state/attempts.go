package state

import (
	"cmp"

	"github.com/autosure/autosure/state/git"
)

// SkipAbsentAttempts lets a run go on in a clone that has its kept work but not all of its attempts, because a push
// left some behind. The attempts branch goes on from the last commit that is here, with one that marks the gap: its
// kind is EventSync, and its round the last whose attempt may be absent. Otherwise it does nothing.
//
// Call it only when the run is about to be continued here, because it writes to the run.
func (j *Journal) SkipAbsentAttempts(id ID) error {
	return j.Append(func(tx *Tx) error {
		run, err := tx.Run(id)
		if err != nil || j.repo.HasCommit(run.Attempts) || !j.repo.HasCommit(run.Head) {
			return err
		}
		last, err := j.repo.Ref(run.AttemptsRef())
		if err != nil {
			return err
		}
		cloned, err := j.repo.Ref("refs/remotes/origin/" + id.AttemptsBranch()) // all that a fresh clone has
		if err != nil {
			return err
		}
		gap := git.Commit{Parents: []git.Hash{cmp.Or(last, cloned, run.Base)}}
		if err := tx.dropAbsentWork(&run); err != nil {
			return err
		}
		gap.Tree, err = j.repo.TreeOf(run.Work)
		if err != nil {
			return err
		}
		event := Event{
			Kind: EventSync, Run: id, Round: run.Last,
			Subject: string(id) + ": go on without the attempts that another clone kept",
		}
		gap.Message = event.Message()
		run.Attempts, err = j.repo.WriteCommit(gap)
		if err != nil {
			return err
		}
		tx.Move(git.RefUpdate{Name: run.AttemptsRef(), Old: last, New: run.Attempts})
		tx.PutRun(run)
		return tx.Record(event)
	})
}

// dropAbsentWork forgets carried work that is not here, and has the tasks whose work that was start again.
func (tx *Tx) dropAbsentWork(run *Run) error {
	lost := !tx.repo.HasCommit(run.Work)
	if lost {
		run.Work, run.Batch.Carried, run.Batch.Setback = run.Head, 0, false
	}
	items, err := tx.Items(*run)
	for _, item := range items {
		if lost && item.Status == ItemCarried {
			item.Status, item.Detail = ItemPending, ""
			tx.PutItem(run.ID, item)
		}
		if item.Work != "" && !tx.repo.HasCommit(item.Work) {
			item.From, item.Work = "", ""
			tx.PutItem(run.ID, item)
		}
	}
	return err
}

// keepLeftBehind gives attempts a ref of their own when their branch moves to a line that goes on without them.
func (j *join) keepLeftBehind(id ID, before, after git.Hash) error {
	repo := j.journal.repo
	if before == after || before == "" || !repo.HasCommit(before) || !repo.HasCommit(after) {
		return nil
	}
	held, err := repo.IsAncestor(before, after)
	if err != nil || held {
		return err
	}
	ref := "refs/autosure/left-behind/" + string(id) + "/" + before.Short()
	old, err := repo.Ref(ref)
	j.tx.Move(git.RefUpdate{Name: ref, Old: old, New: before})
	return err
}
