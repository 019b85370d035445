package check

import (
	"context"
	"errors"
	"io/fs"

	"github.com/autosure/autosure/harness/check/protect"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

var conflictMarker = text.LazyRegexp(`(?m)^(?:<{7,}|>{7,}) [0-9a-f]{7,}`)

// resolution judges what an agent did to rebased work: no conflict is left, and nothing forbidden was touched.
type resolution struct{ *Suite }

func (r resolution) Judge(_ context.Context, c Candidate) (Result, error) {
	if c.Merged == "" {
		return Result{}, nil
	}
	violation, err := r.Files.Forbidden(c.Merged, c.Tree, c.Conflicts...)
	if violation != nil {
		return Result{Reason: violation.Reason, Detail: violation.Message, Advice: violation.Advice}, nil
	}
	if err != nil {
		return Result{}, err
	}
	left, err := r.unresolved(c)
	if len(left) > 0 {
		return Result{Reason: state.Conflict, Detail: fact.Of("Conflicts are left in {1}.", left)}, nil
	}
	if err != nil {
		return Result{}, err
	}
	edits, err := r.Files.Edits(c.Merged, c.Tree)
	var result Result
	if files := paths(edits, func(protect.Edit) bool { return true }); len(files) > 0 {
		detail := fact.Of("To rebase the work, the agent edited {1}.", files)
		result.Evidence = state.ChangedExpectations
		result.Attention = []state.Attention{state.Mind(state.AttentionExpectations, detail)}
	}
	if len(c.Conflicts) > 0 {
		detail := fact.Of("The agent decided between the two sides in {1}.", c.Conflicts)
		result.Attention = append(result.Attention, state.Mind(state.AttentionConflicts, detail))
	}
	return result, err
}

// unresolved lists the conflicts that still have markers. One that never had any, as between a deletion
// and an edit, is resolved once an agent has had its turn.
func (r resolution) unresolved(c Candidate) (left []string, err error) {
	if c.Turn == 0 {
		return c.Conflicts, nil
	}
	for _, file := range c.Conflicts {
		data, err := r.Repo.ReadFile(c.Tree, file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && file != "." {
			return nil, err
		}
		if conflictMarker().Match(data) {
			left = append(left, file)
		}
	}
	return left, nil
}
