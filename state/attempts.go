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
		if err := tx.dropAbsentWork(&run); err != nil {
			return err
		}
		run.Attempts, err = tx.writeGap(run, cmp.Or(last, cloned))
		if err != nil {
			return err
		}
		return tx.recordGap(run, last)
	})
}

// SkipUnsentAttempts lets a run's attempts branch go on from sent, the last commit that a remote has taken, so that
// later attempts do not stay behind with one that it will not take. Carried work moves into the commit for the gap.
func (j *Journal) SkipUnsentAttempts(id ID, sent git.Hash) error {
	return j.Append(func(tx *Tx) error {
		run, err := tx.Run(id)
		if err != nil || run.Attempts == sent {
			return err
		}
		unsent := run.Attempts
		run.Attempts, err = tx.writeGap(run, sent)
		if err != nil {
			return err
		}
		if run.Work != run.Head {
			run.Work = run.Attempts
		}
		tx.Move(git.RefUpdate{Name: leftBehindRef(id, unsent), New: unsent})
		return tx.recordGap(run, unsent)
	})
}

func gapEvent(run Run) Event {
	subject := string(run.ID) + ": go on without the attempts that a push left behind"
	return Event{Kind: EventSync, Run: run.ID, Round: run.Last, Subject: subject}
}

// writeGap gives the commit that stands for the attempts after last, or for all if that is empty.
func (tx *Tx) writeGap(run Run, last git.Hash) (git.Hash, error) {
	tree, err := tx.repo.TreeOf(run.Work)
	if err != nil {
		return "", err
	}
	parents := []git.Hash{cmp.Or(last, run.Start())}
	return tx.repo.WriteCommit(git.Commit{Tree: tree, Parents: parents, Message: gapEvent(run).Message()})
}

func (tx *Tx) recordGap(run Run, branchAt git.Hash) error {
	tx.Move(git.RefUpdate{Name: run.AttemptsRef(), Old: branchAt, New: run.Attempts})
	tx.PutRun(run)
	return tx.Record(gapEvent(run))
}

// LeftBehindRefs is the prefix of the refs that keep the attempts without which a run has gone on.
func (id ID) LeftBehindRefs() string { return "refs/autosure/left-behind/" + string(id) + "/" }

func leftBehindRef(id ID, tip git.Hash) string { return id.LeftBehindRefs() + tip.Short() }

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
	ref := leftBehindRef(id, before)
	old, err := repo.Ref(ref)
	j.tx.Move(git.RefUpdate{Name: ref, Old: old, New: before})
	return err
}
