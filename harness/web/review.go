package web

import (
	"context"
	"net/url"
	"slices"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// shownAttention is far above what a person reads. The heading still counts all.
const shownAttention = 200

// reviewView is what a person needs to decide what becomes of a run's work.
type reviewView struct {
	Attention      []state.Attention
	AttentionTotal int
	Kept           roundList
	// Dropped holds the rounds that a person has taken out, and Rejected the latest that the checks turned down.
	Dropped, Rejected []roundRow

	// HasWork says that there is something to take.
	HasWork bool
	// Branch is the checkout's, and empty for a detached HEAD. Onto is its commit, if that is not the run's base.
	Branch string
	Onto   git.Hash
	// Applied is set while the checkout's branch holds the work.
	Applied *state.Applied
}

func (s *Server) loadReview(ctx context.Context, view state.View, v *runView, query url.Values) (*reviewView, error) {
	run := v.Record.Run
	r := &reviewView{HasWork: s.hasWork(run)}
	attention, err := view.Attention(run)
	if err != nil {
		return nil, err
	}
	r.Attention, r.AttentionTotal = attention[:min(len(attention), shownAttention)], len(attention)
	r.Kept, err = v.listRounds(view, string(state.Kept), query.Get("upto"))
	if err != nil {
		return nil, err
	}
	var rejected []int
	for _, change := range v.Rejected.Shown {
		rejected = append(rejected, change.Round)
	}
	r.Rejected, err = v.rowsOf(view, rejected)
	if err != nil {
		return nil, err
	}
	r.Dropped, err = v.rowsOf(view, run.Dropped)
	if err != nil {
		return nil, err
	}
	r.Branch, err = s.branch(ctx)
	s.placeWork(r, run)
	return r, err
}

// rowsOf gives the numbered rounds, newest first.
func (v *runView) rowsOf(view state.View, numbers []int) (rows []roundRow, err error) {
	for _, n := range slices.Backward(slices.Sorted(slices.Values(numbers))) {
		round, err := view.Round(v.Record.ID, n)
		if err != nil {
			return nil, err
		}
		rows = append(rows, v.rowOf(view, round))
	}
	return rows, nil
}

// hasWork compares files, since dropping every round leaves commits that change nothing.
func (s *Server) hasWork(run state.Run) bool {
	base, baseErr := s.project.Repo.TreeOf(run.Base)
	head, headErr := s.project.Repo.TreeOf(run.Head)
	if baseErr != nil || headErr != nil { // this clone has only the journal
		return run.Kept > 0
	}
	return base != head
}

// placeWork finds out how the work stands to the checkout. Where git cannot tell, the action itself will.
func (s *Server) placeWork(r *reviewView, run state.Run) {
	repo := s.project.Repo
	head, err := repo.Resolve("HEAD")
	if err != nil {
		return
	}
	if s.project.ConfirmApplied(&run) == nil && run.Applied != nil {
		if holds, _ := repo.IsAncestor(run.Applied.Commit, head); holds {
			r.Applied = run.Applied
			return
		}
	}
	// A base that was made of uncommitted changes lies on top of the branch, which has then not moved.
	if behind, _ := repo.IsAncestor(head, run.Base); !behind {
		r.Onto = head
	}
}
