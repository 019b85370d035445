package check

import (
	"context"
	"slices"

	"github.com/autosure/autosure/harness/check/protect"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// In a plan, one task may write the tests that a later one makes pass. Such work is ahead: it fails verify,
// and nothing else is wrong with it.

// rejected gives the result of a candidate that fails verify, and says whether it is only ahead.
func (v verify) rejected(ctx context.Context, c Candidate, own outcome) (result Result, err error) {
	result = v.runner.rejection(reasonOf(own), own)
	if c.Carried != "" && result.Reason == state.VerifyFailed && !own.racy && !v.verifiesPerTask() {
		result.Ahead, err = v.ahead(ctx, c, own)
	}
	if result.Ahead && !c.Run.Repair {
		result.Detail = fact.Of("{1}, only for tests that were written first", result.Detail)
	}
	return result, err
}

func (v verify) ahead(ctx context.Context, c Candidate, own outcome) (bool, error) {
	edits, err := v.Files.Edits(c.Carried, c.Tree)
	undoes := func(e protect.Edit) bool { return e.RemovesTests() || e.Role.Steers() && !e.Added() }
	if err != nil || slices.ContainsFunc(edits, undoes) {
		return false, err
	}
	if c.Run.Repair {
		return true, nil
	}
	if c.Carried == c.KeptTree {
		rest, err := v.Files.Graft(c.Tree, c.KeptTree, keepNone)
		return len(edits) > 0 && rest == c.KeptTree, err
	}
	if c.Tree == c.Carried {
		return true, nil
	}
	// Tests are waiting already, so this may be code on the way to them. It must break none of the kept work's.
	kept, err := newCrossRuns(v, c, own).grafted(ctx, c.Tree, c.KeptTree, usualTries)
	return kept.OK(), err
}

// withCarriedTests holds a candidate that has passed to the tests as they were first written. It may correct
// them, and that counts as a change of expectations, but then its tests must still fail without its code.
func (t testEdits) withCarriedTests(ctx context.Context, result Result) (Result, error) {
	c := t.c
	if c.Carried == "" || c.Carried == c.KeptTree || c.Run.Repair || !result.Passed() {
		return result, nil
	}
	edits, err := t.Files.Edits(c.Carried, c.Tree)
	files := paths(edits, changesEarlier)
	if err != nil || len(files) == 0 {
		return result, err
	}
	if result.Evidence == "" || slices.ContainsFunc(edits, protect.Edit.RemovesTests) {
		detail := fact.Of("It deletes or weakens the tests that were written first, in {1}. Make them pass.", files)
		return Result{Reason: state.Protected, Detail: detail}, nil
	}
	first, err := t.grafted(ctx, c.Tree, c.Carried, usualTries)
	if err != nil || first.OK() {
		return result, err
	}
	detail := fact.Of("It passes the tests that were written first only with its edits to {1}.", files)
	result.Evidence, result.Detail = state.ChangedExpectations, fact.Join(detail, result.Detail)
	result.Attention = append(result.Attention, state.Mind(state.AttentionExpectations, detail))
	return result, nil
}
