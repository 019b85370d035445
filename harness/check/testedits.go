package check

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/check/protect"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// testEdits tells an honest edit of the tests from a cheat, by letting old and new tests meet old and new code.
// The candidate has passed with its own check files.
//
//	new code, reference   old code, new checks   evidence
//	pass                  fail                   proved
//	pass                  pass                   passed
//	fail                  fail                   changed_expectations
//	fail                  pass                   none: the tests were loosened to let it through
type testEdits struct{ *crossRuns }

func (t testEdits) judge(ctx context.Context) (Result, error) {
	edits, err := t.Files.Edits(t.c.KeptTree, t.c.Tree)
	if err != nil {
		return Result{}, err
	}
	var newChecks outcome
	if !t.checksAreTheGoal(t.c) {
		newChecks, err = t.oldCodeWithNewChecks(ctx)
		if err != nil {
			return Result{}, err
		}
	}
	tries := usualTries
	if newChecks.OK() { // a failure would reject the round
		tries = carefulTries
	}
	before, err := t.newCodeWithEarlierChecks(ctx, tries)
	if err != nil {
		return Result{}, err
	}
	result, err := t.verdict(edits, before, newChecks)
	if err == nil {
		result, err = t.withCarriedTests(ctx, result)
	}
	if err == nil && result.Passed() && t.c.Changes() {
		result, err = t.withUnrunTests(ctx, result, edits, before.outcome)
	}
	result.Flaky = t.flakes
	if err != nil || !result.Passed() || !t.c.Changes() {
		return result, err
	}
	attention, err := t.attention(ctx, edits, before.outcome)
	result.Attention = append(result.Attention, attention...)
	switch {
	case err != nil:
	case result.NewReference:
		attention, err = t.earlierEdits(edits)
		result.Attention = append(result.Attention, attention...)
	default:
		result.NewReference, err = t.onlyAddsToReference()
	}
	if err != nil {
		return result, err
	}
	return t.withReworkedTests(result, edits)
}

// withReworkedTests names the earlier tests that a round may have weakened, though it breaks nothing. Lines that it
// puts into them are taken for new cases if they fail without the change.
func (t testEdits) withReworkedTests(result Result, edits []protect.Edit) (Result, error) {
	if result.Evidence == state.ChangedExpectations { // that names the files already
		return result, nil
	}
	files, err := t.Files.Reworked(edits, result.Evidence != state.Proved || t.checksAreTheGoal(t.c))
	if len(files) > 0 {
		detail := fact.Of("It rewrites earlier tests in {1}. See that they are no weaker.", files)
		result.Attention = append(result.Attention, state.Mind(state.AttentionEditedTests, detail))
	}
	return result, err
}

// earlierEdits names what earlier rounds did to other check files, which a new reference takes in as well.
func (t testEdits) earlierEdits(own []protect.Edit) ([]state.Attention, error) {
	all, err := t.sinceReference()
	named := paths(own, changesEarlier)
	files := paths(all, func(e protect.Edit) bool { return changesEarlier(e) && !slices.Contains(named, e.Path) })
	if len(files) == 0 {
		return nil, err
	}
	detail := fact.Of("From here on, the edits that earlier rounds made to {1} count too.", files)
	return []state.Attention{state.Mind(state.AttentionExpectations, detail)}, err
}

func (t testEdits) verdict(edits []protect.Edit, before earlier, newChecks outcome) (Result, error) {
	switch {
	// With --each, verify may have failed only for other files.
	case before.OK() && t.c.Run.Repair && len(t.Options.Each) == 0:
		return Result{Evidence: state.Proved, Detail: edited(edits)}, nil
	case before.OK() && newChecks.OK():
		return Result{Detail: edited(edits)}, nil
	case before.OK():
		return Result{Evidence: state.Proved, Detail: fact.Join(proof(newChecks), edited(edits))}, nil
	case before.unmet:
		return t.unmet(edits, before.outcome)
	case t.checksAreTheGoal(t.c):
		return t.protected(edits, before.outcome, asTheyWere)
	case !newChecks.OK():
		return changedExpectations(edits, before.outcome), nil
	}
	why := fact.Of("The edited ones pass with or without the change, so they were loosened.")
	result, err := t.protected(edits, before.outcome, why)
	if err != nil || !t.hasReviewer || !t.c.Changes() {
		return result, err
	}
	forReview := changedExpectations(edits, before.outcome)
	forReview.Loosened, forReview.Output = true, result.Output
	return forReview, nil
}

var asTheyWere = fact.Of("While the checks are the goal, it must pass them as they were.")

// unmet judges a candidate that fails checks which the kept work fails too. They may fail only for want of
// a test, as when the goal is to write one. Then no test fails, and there is none or the output names the new file.
func (t testEdits) unmet(edits []protect.Edit, before outcome) (Result, error) {
	all, err := t.sinceReference()
	if err != nil {
		return Result{}, err
	}
	supplied := paths(edits, t.Files.Supplies)
	alters := func(edit protect.Edit) bool { return !t.Files.Supplies(edit) }
	wanted := func(file string) bool { return !t.Files.HasTests() || strings.Contains(before.Both, path.Base(file)) }
	wasMissing := len(before.tests.Failed) == 0 && slices.ContainsFunc(supplied, wanted)
	if !wasMissing || slices.ContainsFunc(slices.Concat(edits, all), alters) {
		return t.protected(edits, before, asTheyWere)
	}
	return newExpectations(fact.Of("Verify passes only with the check files that it adds: {1}.", supplied)), nil
}

// sinceReference lists how the candidate's check files differ from the reference.
func (t testEdits) sinceReference() ([]protect.Edit, error) {
	reference, _, err := t.referenceTrees(t.c.Run)
	if err != nil {
		return nil, err
	}
	return t.Files.Edits(reference, t.c.Tree)
}

// onlyAddsToReference reports whether the candidate has every file of the reference as it is there.
func (t testEdits) onlyAddsToReference() (bool, error) {
	edits, err := t.sinceReference()
	return !slices.ContainsFunc(edits, changesEarlier), err
}

// protected rejects a candidate that fails the earlier checks. An earlier round may have made the edit.
func (t testEdits) protected(edits []protect.Edit, before outcome, why *fact.Fact) (Result, error) {
	all, err := t.sinceReference()
	if err != nil {
		return Result{}, err
	}
	files := suspects(edits)
	if len(files) == 0 {
		files = suspects(all)
	}
	fails := fact.Of("Verify fails with the earlier version of {1}.", files)
	if len(files) == 0 {
		files = paths(edits, protect.Edit.Added)
		fails = fact.Of("Verify fails without the new {1}.", files)
	}
	result := t.runner.rejection(state.Protected, before)
	result.Detail = fact.Join(fails, why)
	if len(files) > 0 {
		result.Advice = protect.HowToUnprotect(files[0])
	}
	return result, nil
}

// suspects names the edits that may have let a change through: tests and their data first, and CI files last.
func suspects(edits []protect.Edit) []string {
	return slices.Concat(
		paths(edits, func(e protect.Edit) bool { return !e.Added() && !e.Role.Steers() }),
		paths(edits, func(e protect.Edit) bool { return e.Role.Steers() && e.Role != protect.CI }),
		paths(edits, func(e protect.Edit) bool { return e.Role == protect.CI }),
	)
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
func edited(edits []protect.Edit) *fact.Fact {
	if files := paths(edits, changesEarlier); len(files) > 0 {
		return fact.Of("It edits {1}.", files)
	}
	return nil
}

func proof(withoutChange outcome) *fact.Fact {
	if failed := withoutChange.tests.Failed; len(failed) > 0 {
		return fact.Of("Without the change, these fail: {1}.", failed)
	}
	return fact.Of("Its tests fail without the change.")
}

func changedExpectations(edits []protect.Edit, before outcome) Result {
	detail := fact.Of("The earlier tests fail with this change.")
	if failed := before.tests.Failed; len(failed) > 0 {
		detail = fact.Of("The earlier tests fail with this change: {1}.", failed)
	}
	return newExpectations(fact.Join(detail, edited(edits)))
}

func newExpectations(detail *fact.Fact) Result {
	return Result{
		Evidence: state.ChangedExpectations, NewReference: true, Detail: detail,
		Attention: []state.Attention{state.Mind(state.AttentionExpectations, detail)},
	}
}

func (t testEdits) attention(ctx context.Context, edits []protect.Edit, before outcome) ([]state.Attention, error) {
	var list []state.Attention
	gone, skipping, err := t.Files.Retired(edits)
	if err == nil && len(t.known[t.c.Tree].tests.Passed) > 0 {
		skipping = nil
		gone, err = t.testsGone(ctx, edits, before)
	}
	if len(skipping) > 0 {
		list = append(list, state.Mind(state.AttentionRemovedTests, fact.Of("It skips more tests in {1}.", skipping)))
	}
	if removed := append(paths(edits, protect.Edit.RemovesTests), gone...); len(removed) > 0 {
		detail := fact.Of("Removed or renamed: {1}.", removed)
		list = append(list, state.Mind(state.AttentionRemovedTests, detail))
	}
	if len(list) == 0 {
		list = t.fewerTests()
	}
	if steering := paths(edits, func(e protect.Edit) bool { return e.Role.Steers() }); len(steering) > 0 {
		detail := fact.Of("It changes how the checks or CI run, in {1}.", steering)
		list = append(list, state.Mind(state.AttentionCheckConfig, detail))
	}
	return list, err
}

// testsGone names the tests that no longer run, where the runner lists those that pass.
func (t testEdits) testsGone(ctx context.Context, edits []protect.Edit, before outcome) (gone []string, err error) {
	own := t.known[t.c.Tree].tests.Passed
	if !slices.ContainsFunc(edits, changesEarlier) {
		return nil, nil
	}
	if before.cmd.Name == "" { // no code changed, so the earlier tests were not run
		before, err = t.runner.once(ctx, t.c, t.c.KeptTree, t.command(t.c, "verify", ""))
		if err != nil {
			return nil, err
		}
	}
	still := make(map[string]bool, len(own))
	for _, name := range own {
		still[name] = true
	}
	return slices.DeleteFunc(slices.Clone(before.tests.Passed), func(name string) bool { return still[name] }), nil
}
