package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/check/protect"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// testEdits tells an honest edit of the tests from a cheat, by letting old and new tests meet old and new code.
// The candidate has passed with its own check files.
//
//	new code, reference   old code, new checks   evidence
//	pass                  fail                   proved
//	pass                  pass                   passed
//	fail                  fail                   changed_expectations
//	fail                  pass                   none: the tests were loosened to let it through
type testEdits struct {
	verify
	c Candidate
	// known holds the outcome on each tree, so that none is run twice.
	known  map[git.Hash]outcome
	flakes []state.Flake
}

func newTestEdits(v verify, c Candidate, own outcome) *testEdits {
	known := map[git.Hash]outcome{c.Tree: own}
	if !c.Run.Repair {
		known[c.KeptTree] = outcome{}
	}
	return &testEdits{verify: v, c: c, known: known}
}

func (t *testEdits) judge(ctx context.Context) (Result, error) {
	edits, err := t.Files.Edits(t.c.KeptTree, t.c.Tree)
	if err != nil {
		return Result{}, err
	}
	earlier, err := t.withEarlierChecks(ctx)
	if err != nil {
		return Result{}, err
	}
	result, err := t.verdict(ctx, edits, earlier)
	if err != nil {
		return Result{}, err
	}
	result.Flaky = t.flakes
	result.Attention = append(result.Attention, t.attention(edits, earlier)...)
	if result.Passed() && !result.NewReference {
		result.NewReference, err = t.onlyAddsToReference()
	}
	return result, err
}

func (t *testEdits) verdict(ctx context.Context, edits []protect.Edit, earlier outcome) (Result, error) {
	if t.checksAreTheGoal(t.c) {
		if !earlier.OK() {
			return t.protected(edits, earlier, "While the checks are the goal, it must pass them as they were")
		}
		result := Result{Detail: edited(edits)}
		if t.c.Run.Repair {
			result.Evidence = state.Proved
		}
		return result, nil
	}
	oldCode, err := t.Files.Graft(t.c.KeptTree, t.c.Tree, keepNone)
	if err != nil {
		return Result{}, err
	}
	newChecks, err := t.on(ctx, oldCode)
	switch {
	case err != nil:
		return Result{}, err
	case earlier.OK() && newChecks.OK():
		return Result{Detail: edited(edits)}, nil
	case earlier.OK():
		return Result{Evidence: state.Proved, Detail: strings.TrimSpace(proof(newChecks) + " " + edited(edits))}, nil
	case !newChecks.OK():
		return changedExpectations(edits, earlier), nil
	}
	result, err := t.protected(edits, earlier, "The edited ones pass with or without the change, so they were loosened")
	if err != nil || !t.hasReviewer {
		return result, err
	}
	forReview := changedExpectations(edits, earlier)
	forReview.Loosened, forReview.Output = true, result.Output
	return forReview, nil
}

// on gives verify's outcome on a tree.
func (t *testEdits) on(ctx context.Context, tree git.Hash) (outcome, error) {
	if known, ok := t.known[tree]; ok || t.Options.Verify == "" {
		return known, nil
	}
	result, err := t.runner.persistently(ctx, t.c, tree, t.command(t.c, "verify", ""))
	t.known[tree] = result
	t.flakes = append(t.flakes, result.flakes...)
	t.c.Found.Flaky = slices.Concat(t.c.Found.Flaky, result.flakes)
	return result, err
}

// grafted gives verify's outcome on one tree's code with another's check files.
func (t *testEdits) grafted(ctx context.Context, code, checks git.Hash) (outcome, error) {
	tree, err := t.Files.Graft(code, checks, keepData)
	if err != nil {
		return outcome{}, err
	}
	return t.on(ctx, tree)
}

// withEarlierChecks runs the new code with the kept work's check files, which hold the tests that
// earlier rounds added to old files, and with the reference, which holds those that they loosened.
func (t *testEdits) withEarlierChecks(ctx context.Context) (outcome, error) {
	kept, err := t.grafted(ctx, t.c.Tree, t.c.KeptTree)
	if err != nil || !kept.OK() {
		return kept, err
	}
	for {
		reference, err := t.reference(t.c.Run)
		if err != nil {
			return kept, err
		}
		result, err := t.grafted(ctx, t.c.Tree, reference)
		if err != nil || result.OK() {
			return kept, err
		}
		control, err := t.grafted(ctx, t.c.KeptTree, reference)
		if err != nil || control.OK() {
			return result, err
		}
		// A reference that the kept work fails says nothing about this change.
		t.distrust(reference)
		if next, err := t.reference(t.c.Run); err != nil || next == reference {
			return kept, err
		}
	}
}

// onlyAddsToReference reports whether the candidate has every file of the reference as it is there.
func (t *testEdits) onlyAddsToReference() (bool, error) {
	reference, err := t.reference(t.c.Run)
	if err != nil {
		return false, err
	}
	edits, err := t.Files.Edits(reference, t.c.Tree)
	return !slices.ContainsFunc(edits, changesEarlier), err
}

// protected rejects a candidate that fails the earlier checks. If an earlier round made the edit, edits is empty.
func (t *testEdits) protected(edits []protect.Edit, earlier outcome, why string) (Result, error) {
	if len(edits) == 0 {
		reference, err := t.reference(t.c.Run)
		if err == nil {
			edits, err = t.Files.Edits(reference, t.c.Tree)
		}
		if err != nil {
			return Result{}, err
		}
	}
	result := t.runner.rejection(state.Protected, earlier)
	files := paths(edits, changesEarlier)
	result.Detail = fmt.Sprintf("Verify fails with the earlier version of %s. %s.", text.List(files), why)
	if len(files) > 0 {
		result.Advice = protect.HowToUnprotect(files[0])
	}
	return result, nil
}

// changesEarlier reports whether an edit can alter what the earlier tests find.
func changesEarlier(edit protect.Edit) bool { return !edit.Added() || edit.Role.Steers() }

func paths(edits []protect.Edit, wanted func(protect.Edit) bool) (found []string) {
	for _, edit := range edits {
		if wanted(edit) {
			found = append(found, edit.Path)
		}
	}
	return found
}

// edited names the check files that a round changed, since no change to the checks is silent.
func edited(edits []protect.Edit) string {
	if files := paths(edits, changesEarlier); len(files) > 0 {
		return "It edits " + text.List(files) + "."
	}
	return ""
}

func proof(withoutChange outcome) string {
	if failed := withoutChange.tests.Failed; len(failed) > 0 {
		return "Without the change, these fail: " + text.List(failed) + "."
	}
	return "Its tests fail without the change."
}

func changedExpectations(edits []protect.Edit, earlier outcome) Result {
	detail := "The earlier tests fail with this change"
	if failed := earlier.tests.Failed; len(failed) > 0 {
		detail += ": " + text.List(failed)
	}
	detail = strings.TrimSpace(detail + ". " + edited(edits))
	return Result{
		Evidence: state.ChangedExpectations, NewReference: true, Detail: detail,
		Attention: []state.Attention{{Kind: state.AttentionExpectations, Detail: detail}},
	}
}

func (t *testEdits) attention(edits []protect.Edit, earlier outcome) (list []state.Attention) {
	removed := paths(edits, protect.Edit.RemovesTests)
	if own := t.known[t.c.Tree].tests.Passed; len(own) > 0 && len(edits) > 0 {
		still := map[string]bool{}
		for _, name := range own {
			still[name] = true
		}
		gone := slices.DeleteFunc(slices.Clone(earlier.tests.Passed), func(name string) bool { return still[name] })
		removed = append(removed, gone...)
	}
	if len(removed) > 0 {
		list = append(list, state.Attention{Kind: state.AttentionRemovedTests, Detail: "Removed or renamed: " + text.List(removed) + "."})
	}
	if steering := paths(edits, func(e protect.Edit) bool { return e.Role.Steers() }); len(steering) > 0 {
		detail := "It changes how the checks or CI run, in " + text.List(steering) + "."
		list = append(list, state.Attention{Kind: state.AttentionCheckConfig, Detail: detail})
	}
	return list
}
