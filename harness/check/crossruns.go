package check

import (
	"context"
	"slices"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// crossRuns runs verify on one tree's code with another's check files, and on no tree twice.
type crossRuns struct {
	verify
	c      Candidate
	known  map[git.Hash]outcome
	flakes []state.Flake
}

func newCrossRuns(v verify, c Candidate, own outcome) *crossRuns {
	x := &crossRuns{verify: v, c: c, known: map[git.Hash]outcome{}}
	if x.keptPasses() {
		x.known[c.KeptTree] = outcome{}
	}
	x.remember(c.Tree, own)
	return x
}

// keptPasses reports whether the kept work is known to pass. Each task of a batch may have tests of its own.
func (x *crossRuns) keptPasses() bool { return !x.c.Run.Repair && x.c.Item == "" }

func (x *crossRuns) remember(tree git.Hash, result outcome) {
	x.known[tree] = result
	x.flakes = append(x.flakes, result.flakes...)
	x.c.Found.Flaky = slices.Concat(x.c.Found.Flaky, result.flakes)
}

// on gives verify's outcome on a tree. A tree of new code has a control: the kept code with the same checks.
func (x *crossRuns) on(ctx context.Context, tree, control git.Hash, tries int) (outcome, error) {
	if known, ok := x.known[tree]; ok || x.Options.Verify == "" {
		return known, nil
	}
	t := x.runner.newTrial(x.c, tree, x.command(x.c, "verify", ""))
	err := t.untilPass(ctx, tries)
	result := t.outcome()
	if err == nil && control != "" && control != tree {
		result, err = t.againstKept(ctx, control)
	}
	x.remember(tree, result)
	return result, err
}

// oldCodeWithNewChecks runs the kept code with the candidate's check files.
func (x *crossRuns) oldCodeWithNewChecks(ctx context.Context) (outcome, error) {
	tree, err := x.Files.Graft(x.c.KeptTree, x.c.Tree, keepNone)
	if err != nil || tree == x.c.KeptTree {
		return outcome{}, err
	}
	return x.on(ctx, tree, "", usualTries)
}

// grafted runs code with the check files of another tree. Data files that only code has may be needed by it,
// or may need its own tests to be read, so it can pass with them or without.
func (x *crossRuns) grafted(ctx context.Context, code, checks git.Hash, tries int) (outcome, error) {
	control, err := x.Files.Graft(x.c.KeptTree, checks, keepNone)
	if err != nil {
		return outcome{}, err
	}
	without, err := x.Files.Graft(code, checks, keepNone)
	if err != nil {
		return outcome{}, err
	}
	with, err := x.Files.Graft(code, checks, keepData)
	if err != nil {
		return outcome{}, err
	}
	if known, ok := x.known[with]; ok && known.OK() {
		return known, nil
	}
	if code == x.c.KeptTree {
		control = ""
	}
	result, err := x.on(ctx, without, control, tries)
	if err != nil || result.OK() || result.racy {
		return result, err
	}
	return x.on(ctx, with, control, tries)
}

// earlier is how the new code fares with the checks from before the round.
type earlier struct {
	outcome
	// unmet says that the kept code fails them too, so that passing them is what the round was for.
	unmet bool
}

// newCodeWithEarlierChecks runs the new code with the kept work's check files, which hold the tests that
// earlier rounds added to old files, and with the reference, which holds those that they loosened.
func (x *crossRuns) newCodeWithEarlierChecks(ctx context.Context, tries int) (earlier, error) {
	kept, err := x.against(ctx, x.c.KeptTree, tries)
	if err != nil || !kept.OK() {
		return kept, err
	}
	reference, whole, err := x.referenceTrees(x.c.Run)
	if err != nil {
		return kept, err
	}
	result, err := x.against(ctx, reference, tries)
	if err == nil && result.unmet && reference != whole {
		// A new test may need a helper that was added to an old file, and then cannot stand without it.
		result, err = x.against(ctx, whole, tries)
		if err == nil && !result.unmet {
			x.distrust(reference)
		}
	}
	// Checks that the kept work once passed, and fails now, say nothing about this change.
	if result.OK() || result.unmet && x.keptPasses() {
		return kept, err
	}
	return result, err
}

func (x *crossRuns) against(ctx context.Context, checks git.Hash, tries int) (earlier, error) {
	result, err := x.grafted(ctx, x.c.Tree, checks, tries)
	if err != nil || result.OK() || x.c.Run.Repair {
		return earlier{result, !result.OK()}, err
	}
	control, err := x.grafted(ctx, x.c.KeptTree, checks, carefulTries)
	return earlier{result, !control.OK()}, err
}
