package check

import (
	"context"
	"path"
	"slices"

	"github.com/autosure/autosure/harness/check/protect"
	"github.com/autosure/autosure/harness/check/testnames"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// A command can pass without running its tests: the code ends the process or skips them, or a new file is
// imported in place of the runner. The runner's own count shows that. The run's record holds the count of the kept
// work, so a round whose count is in order costs no further run.

// verboseGo has go test count its tests.
const verboseGo = `export GOFLAGS="$(go env GOFLAGS 2>/dev/null) -v"` + "\n" //fact:verbatim code

// counted gives an outcome's count as the run's record holds it.
func (o outcome) counted() []state.TestCount {
	if o.cmd.Name == "" {
		return nil
	}
	return []state.TestCount{{Check: o.cmd.Name, Ran: o.count.Ran, Skipped: o.count.Skipped}}
}

// keptCount gives what a command counted when it last ran on the kept work.
func keptCount(c Candidate, cmd Command) testnames.Count {
	at := slices.IndexFunc(c.Run.Counts, func(count state.TestCount) bool { return count.Check == cmd.Name })
	if at < 0 {
		return testnames.Count{}
	}
	return testnames.Count{Ran: c.Run.Counts[at].Ran, Skipped: c.Run.Counts[at].Skipped}
}

// leavesOut reports whether tests that ran before were passed over. A count that is merely lower is not enough,
// since doctests and tests made from a table go with their code.
func leavesOut(now, before testnames.Count) bool {
	return now.Ran < before.Ran && (now.Ran == 0 || now.Skipped > before.Skipped)
}

func fewer(now, before testnames.Count) bool { return now.Ran < before.Ran }

// countsPass reports whether the command ran, passed, and left all of its output.
func (o outcome) countsPass() bool { return o.cmd.Name != "" && o.OK() && !o.Cut }

// unrun says why a pass does not count, if its count falls short of the kept work's.
// The pass is one with the kept work's check files, or with more.
func (r *runner) unrun(
	ctx context.Context, c Candidate, passed outcome, fallsShort func(now, before testnames.Count) bool,
) (why *fact.Fact, err error) {
	if !passed.countsPass() {
		return nil, nil
	}
	if !fallsShort(passed.count, keptCount(c, passed.cmd)) {
		passed, err = r.recountGo(ctx, c, passed)
		if err != nil || !passed.countsPass() || passed.count.Ran > 0 && passed.count.Skipped == 0 {
			return nil, err
		}
	}
	// The record's count may be of another task, or of a run that no cache had shortened.
	kept, err := r.once(ctx, c, c.KeptTree, passed.cmd)
	if err != nil || !fallsShort(passed.count, kept.count) {
		return nil, err
	}
	if !kept.OK() && passed.count == (testnames.Count{}) {
		if evades, err := r.evades(ctx, c, passed); err != nil || !evades {
			return nil, err
		}
	}
	return fact.Of("{1} passes without running its tests: {2} ran, and {3} without this change. "+
		"Nothing may end the test process early, skip tests, or be imported in place of the runner.",
		passed.cmd.Name, passed.count.Ran, kept.count.Ran), nil
}

// recountGo repeats a pass of go test so that it counts, if the change can have ended it. Otherwise it runs nothing.
func (r *runner) recountGo(ctx context.Context, c Candidate, passed outcome) (outcome, error) {
	if !testnames.FromQuietGo(passed.Both) {
		return outcome{}, nil
	}
	exiting, err := r.suite.Files.NewExits(c.KeptTree, passed.tree)
	if err != nil || !slices.ContainsFunc(exiting, func(file string) bool { return path.Ext(file) == ".go" }) {
		return outcome{}, err
	}
	cmd := passed.cmd
	cmd.Line = verboseGo + cmd.Line
	return r.once(ctx, c, passed.tree, cmd)
}

// evades tells a runner that was stopped from a script that shows the runner's output only when it fails.
func (r *runner) evades(ctx context.Context, c Candidate, silent outcome) (bool, error) {
	if exiting, err := r.suite.Files.NewExits(c.KeptTree, silent.tree); err != nil || len(exiting) > 0 {
		return err == nil, err
	}
	broken, err := r.suite.Files.WithBrokenTests(silent.tree)
	if err != nil || broken == silent.tree {
		return false, err
	}
	result, err := r.once(ctx, c, broken, silent.cmd)
	return err == nil && result.OK(), err
}

// withUnrunTests holds a candidate that has passed to having run the tests. One that has not has loosened them.
// earlier is its pass with the kept work's check files.
func (t testEdits) withUnrunTests(
	ctx context.Context, result Result, edits []protect.Edit, earlier outcome,
) (Result, error) {
	why, err := t.runner.unrun(ctx, t.c, earlier, leavesOut)
	// A new test file would join the reference, so it must not stop the others.
	if err == nil && why == nil && earlier.tree != t.c.Tree && !slices.ContainsFunc(edits, changesEarlier) {
		own, fallsShort := t.known[t.c.Tree], leavesOut
		codeLostTests := earlier.tree != "" && fewer(earlier.count, keptCount(t.c, own.cmd))
		if t.countsCompare() && !codeLostTests {
			fallsShort = fewer
		}
		why, err = t.runner.unrun(ctx, t.c, own, fallsShort)
		if why != nil && own.count.Ran > 0 {
			why, err = t.unlessSharded(ctx, why, own, edits)
		}
	}
	switch {
	case err != nil || why == nil:
		return result, err
	case t.checksAreTheGoal(t.c) || !t.hasReviewer:
		return Result{Reason: state.Protected, Detail: why}, nil
	}
	result.Evidence, result.Loosened, result.Detail = state.ChangedExpectations, true, fact.Join(why, result.Detail)
	return result, nil
}

// unlessSharded withdraws why if the new tests have only pushed others into another shard. Then harmless files in
// their place do the same to the kept code: empty ones, or as many blank tests where single tests are dealt out.
func (t testEdits) unlessSharded(
	ctx context.Context, why *fact.Fact, own outcome, edits []protect.Edit,
) (*fact.Fact, error) {
	blank, err := t.withBlankTests(ctx, own, edits, 0)
	added := own.count.Found() - blank.count.Found()
	if err == nil && fewer(own.count, blank.count) && own.count.Deselected > blank.count.Deselected && added > 0 {
		blank, err = t.withBlankTests(ctx, own, edits, added)
	}
	if err != nil || blank.count.Ran == 0 || fewer(own.count, blank.count) {
		return why, err
	}
	// Jest fails an empty file, and runs the others. Any other failure may have cut the count short.
	isEarlier := func(test string) bool {
		return !slices.ContainsFunc(edits, func(e protect.Edit) bool { return path.Base(test) == path.Base(e.Path) })
	}
	failed := blank.tests.Failed
	if !blank.OK() && (len(failed) == 0 || slices.ContainsFunc(failed, isEarlier)) {
		return why, nil
	}
	return nil, nil
}

// withBlankTests runs the kept code with test files in place of the new ones. They hold a number of blank tests.
func (t testEdits) withBlankTests(ctx context.Context, own outcome, edits []protect.Edit, tests int) (outcome, error) {
	written, err := t.Files.Graft(t.c.KeptTree, own.tree, keepNone)
	if err != nil {
		return outcome{}, err
	}
	blank, err := t.Files.WithBlankTests(written, edits, tests)
	if err != nil || blank == written {
		return outcome{}, err
	}
	return t.runner.once(ctx, t.c, blank, own.cmd)
}

// countsCompare reports whether the record's count is that of a pass of the same tests.
func (t testEdits) countsCompare() bool {
	return !t.c.Run.Repair && len(t.Options.Each) == 0 && !t.verifiesPerTask()
}

// fewerTests says that the candidate runs fewer tests than the kept work.
func (t testEdits) fewerTests() []state.Attention {
	own := t.known[t.c.Tree]
	before := keptCount(t.c, own.cmd)
	if !t.countsCompare() || !own.countsPass() || !fewer(own.count, before) {
		return nil
	}
	detail := fact.Of("Fewer tests run: {1}, and {2} before.", own.count.Ran, before.Ran)
	return []state.Attention{state.Mind(state.AttentionRemovedTests, detail)}
}
