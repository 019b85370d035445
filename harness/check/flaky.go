package check

import (
	"context"
	"slices"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// No single failure decides anything. The counts are chosen for a check that fails one time in five.
const (
	// usualTries keeps a round that really fails cheap. It loses 4% of good rounds, until the first flake is seen.
	usualTries = 2
	// carefulTries, which is wrong 0.8% of the time, is for a check that is known to be flaky, for whatever
	// decides a whole run, and for the finding that tests were loosened.
	carefulTries = 3
	// patientTries is for failures in which the tests' names point to chance.
	patientTries = 5
)

// trial is the runs of one command on one tree.
type trial struct {
	runner *runner
	c      Candidate
	tree   git.Hash
	cmd    Command

	last     outcome
	failures []outcome
	passes   int
}

func (r *runner) newTrial(c Candidate, tree git.Hash, cmd Command) *trial {
	return &trial{runner: r, c: c, tree: tree, cmd: cmd}
}

// run runs the command once more. After a failure it runs alone, since checks may share a port.
func (t *trial) run(ctx context.Context) (err error) {
	t.last, err = t.runner.once(ctx, t.c, t.tree, t.cmd)
	if err != nil {
		return err
	}
	t.cmd.Fresh = false
	if t.last.OK() {
		t.passes++
	} else {
		t.failures, t.cmd.Alone = append(t.failures, t.last), true
	}
	return nil
}

// untilPass runs the command until it passes, or has failed too often for chance.
func (t *trial) untilPass(ctx context.Context, tries int) error {
	if _, known := knownFlake(t.c, t.cmd); known || t.c.Occasion != Round {
		tries = carefulTries
	}
	for t.passes == 0 && (len(t.failures) < tries || len(t.failures) < patientTries && t.looksLikeChance()) {
		if err := t.run(ctx); err != nil {
			return err
		}
		if t.last.End != process.Exited && len(t.failures) >= usualTries { // a third timeout costs too much
			break
		}
	}
	return nil
}

// looksLikeChance reports whether every failure names its tests, and only known flakes failed each time.
func (t *trial) looksLikeChance() bool {
	unnamed := func(failed outcome) bool { return len(failed.tests.Failed) == 0 }
	return !slices.ContainsFunc(t.failures, unnamed) && len(t.failedEachTime(t.failures)) == 0
}

// failedEachTime gives the tests that are in all of these failures, and are not known to be flaky.
func (t *trial) failedEachTime(failures []outcome) map[string]bool {
	count := map[string]int{}
	for _, failed := range failures {
		for _, name := range failed.tests.Failed {
			count[name]++
		}
	}
	known, _ := knownFlake(t.c, t.cmd)
	tests := map[string]bool{}
	for name, n := range count {
		if n == len(failures) && !slices.Contains(known, name) {
			tests[name] = true
		}
	}
	return tests
}

// outcome gives the last run of a trial that ended on a pass or never had one.
func (t *trial) outcome() outcome {
	result := t.last
	if t.passes > 0 {
		for _, failed := range t.failures {
			result.flakes = append(result.flakes, state.Flake{Check: t.cmd.Name, Tests: failed.tests.Failed})
		}
	}
	return result
}

// knownFlake gives the tests of a command that have both failed and passed on one tree, and whether it has.
func knownFlake(c Candidate, cmd Command) (tests []string, known bool) {
	for _, flake := range slices.Concat(c.Run.Flaky, c.Found.Flaky) {
		if flake.Check == cmd.Name {
			tests, known = append(tests, flake.Tests...), true
		}
	}
	return tests, known
}

// persistently runs a command on a tree until it passes, or has failed too often for chance.
func (r *runner) persistently(ctx context.Context, c Candidate, tree git.Hash, cmd Command) (outcome, error) {
	t := r.newTrial(c, tree, cmd)
	if err := t.untilPass(ctx, usualTries); err != nil {
		return outcome{}, err
	}
	return t.outcome(), r.refusal(ctx, c, t.last)
}

// fairly runs a command on the candidate, so that neither chance nor an earlier round fails it, and no
// retry passes a race that it brings.
func (r *runner) fairly(ctx context.Context, c Candidate, cmd Command) (outcome, error) {
	if c.Occasion != Round {
		return r.persistently(ctx, c, c.Tree, cmd)
	}
	earlier, judged := r.lastJudged[cmd.Name]
	if r.lastJudged == nil {
		r.lastJudged = map[string]git.Hash{}
	}
	r.lastJudged[cmd.Name] = c.Tree
	t := r.newTrial(c, c.Tree, cmd)
	if err := t.untilPass(ctx, usualTries); err != nil {
		return outcome{}, err
	}
	if t.passes == 0 && judged && earlier != c.KeptTree {
		return t.withoutLeftovers(ctx)
	}
	return t.againstKept(ctx, c.KeptTree)
}

// withoutLeftovers repeats a failed trial in a workspace that is built anew, if a round that was not kept
// may have left something behind that fails it. Kept work that passes shows that none has.
func (t *trial) withoutLeftovers(ctx context.Context) (outcome, error) {
	run := t.c.Run
	switch {
	case run.Repair && !t.c.ClaimsDone: // no kept work passes, so only the agent's word gives reason to doubt
		return t.last, nil
	case run.Repair:
	case t.cmd.Name != "verify" && run.Kept == 0: // only verify is known to pass on the base
		return t.last, nil
	default:
		kept, err := t.runner.persistently(ctx, t.c, t.c.KeptTree, t.cmd)
		if err != nil || kept.OK() {
			t.last.flakes = kept.flakes
			return t.last, err
		}
	}
	t.cmd.Fresh = true
	err := t.run(ctx)
	if run.Repair { // nothing has shown that it was a leftover, and no race
		return t.outcome(), err
	}
	return t.last, err
}
