package loop

import (
	"strconv"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// hold makes the attempt a commit with a ref of its own, so that neither a crash nor git gc can lose it
// while it is judged. Each worker moves one such ref from round to round.
func (w *worker) hold(a *attempt) error {
	if !a.edited || a.held != "" {
		return nil
	}
	r := w.runner
	s := r.recorder.state()
	commit, err := r.attemptCommit(a.round, a.tree, s.Attempts)
	if err != nil {
		return err
	}
	ref := s.ID.HeldRefs() + strconv.Itoa(w.n)
	old, err := r.repo.Ref(ref)
	if err != nil {
		return err
	}
	if err := r.repo.UpdateRefs(git.RefUpdate{Name: ref, Old: old, New: commit}); err != nil {
		return err
	}
	a.held, a.heldParent = commit, s.Attempts
	return nil
}

// releaseHeld deletes a run's held refs, once their rounds are in the journal.
func (r *runner) releaseHeld(id state.ID) error {
	refs, err := r.repo.Refs(id.HeldRefs())
	if err != nil || len(refs) == 0 {
		return err
	}
	var deletions []git.RefUpdate
	for name, hash := range refs {
		deletions = append(deletions, git.RefUpdate{Name: name, Old: hash})
	}
	return r.repo.UpdateRefs(deletions...)
}
