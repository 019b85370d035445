package check

import (
	"context"
	"slices"
	"sync"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// No single failure decides anything. The counts below are chosen for a check that fails one time in five.
const (
	// usualTries keeps a round that really fails cheap. It loses 4% of good rounds, until the first flake is seen.
	usualTries = 2
	// carefulTries, which is wrong 0.8% of the time, is for a check that is known to be flaky and for
	// whatever decides a whole run.
	carefulTries = 3
	// repeats is how often a candidate that passed only when tried again must pass to be above suspicion.
	// A race that it loses every other time shows in 94% of cases.
	repeats = 4
	// controls is how often the kept work is run to see whether it is flaky too. That shows in 93% of cases.
	controls = 12
	// mostFailures ends the repeats of a known flake. Chance alone gets there in 0.3% of rounds.
	mostFailures = 5
)

func knownFlake(c Candidate, cmd Command) (state.Flake, bool) {
	for _, flake := range slices.Concat(c.Run.Flaky, c.Found.Flaky) {
		if flake.Check == cmd.Name {
			return flake, true
		}
	}
	return state.Flake{}, false
}

// persistently runs a command on a tree until it passes, or has failed too often for chance.
func (r *runner) persistently(ctx context.Context, c Candidate, tree git.Hash, cmd Command) (outcome, error) {
	first, err := r.once(ctx, c, tree, cmd)
	if err != nil || first.OK() {
		return first, err
	}
	last, _, err := r.retry(ctx, c, tree, cmd, first)
	if err != nil {
		return last, err
	}
	return last, r.refusal(ctx, c, last)
}

// retry follows a failure, and also counts the failures. It runs alone, since checks may share a port.
func (r *runner) retry(ctx context.Context, c Candidate, tree git.Hash, cmd Command, first outcome) (outcome, int, error) {
	tries := usualTries
	_, known := knownFlake(c, cmd)
	if (known || c.Occasion != Round) && first.End == process.Exited { // a third timeout costs too much
		tries = carefulTries
	}
	cmd.Alone = true
	last := first
	for failures := 1; failures < tries; failures++ {
		again, err := r.once(ctx, c, tree, cmd)
		if err != nil {
			return again, failures, err
		}
		if again.OK() {
			again.flakes = []state.Flake{{Check: cmd.Name, Tests: first.tests.Failed}}
			return again, failures, nil
		}
		last = again
	}
	return last, tries, nil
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
	first, err := r.once(ctx, c, c.Tree, cmd)
	if err != nil || first.OK() {
		return first, err
	}
	if judged && earlier != c.KeptTree && !first.Shared {
		first, err = r.withoutLeftovers(ctx, c, cmd, first)
		if err != nil || first.OK() {
			return first, err
		}
	}
	last, failures, err := r.retry(ctx, c, c.Tree, cmd, first)
	if err != nil || !last.OK() {
		return last, err
	}
	return r.weigh(ctx, c, first, last, failures)
}

// withoutLeftovers repeats a failed run in a workspace that is built anew, if a round that was not kept
// may have left something behind that fails it. Kept work that passes shows that none has.
func (r *runner) withoutLeftovers(ctx context.Context, c Candidate, cmd Command, failed outcome) (outcome, error) {
	switch {
	case c.Run.Repair && !c.ClaimsDone: // no kept work passes, so only the agent's word gives reason to doubt
		return failed, nil
	case c.Run.Repair:
	case cmd.Name != "verify" && c.Run.Kept == 0: // only verify is known to pass on the base
		return failed, nil
	default:
		if kept, err := r.persistently(ctx, c, c.KeptTree, cmd); err != nil || kept.OK() {
			return failed, err
		}
	}
	cmd.Fresh = true
	return r.once(ctx, c, c.Tree, cmd)
}

// weigh decides on a candidate that has failed and then passed, by comparing it with the kept work.
func (r *runner) weigh(ctx context.Context, c Candidate, failed, passed outcome, failures int) (outcome, error) {
	if failed.Shared && r.suite.clashes.usual() {
		return passed, nil
	}
	known, isKnown := knownFlake(c, passed.cmd)
	isKnown = isKnown && !slices.ContainsFunc(failed.tests.Failed, func(name string) bool {
		return !slices.Contains(known.Tests, name)
	})
	var racy, steady bool
	var err error
	if isKnown {
		racy, steady, err = r.failsTooOften(ctx, c, passed.cmd, failures)
	} else {
		racy, steady, err = r.failsOnlyHere(ctx, c, passed.cmd, failed)
	}
	r.suite.clashes.note(failed.Shared, steady && failures == 1)
	if racy {
		failed.racy = true
		return failed, err
	}
	return passed, err
}

// failsTooOften repeats a known flake until the candidate has passed twice for each failure.
func (r *runner) failsTooOften(ctx context.Context, c Candidate, cmd Command, failures int) (racy, steady bool, err error) {
	steady = true
	for passes := 1; passes < 2*failures; {
		again, err := r.once(ctx, c, c.Tree, cmd)
		if err != nil {
			return false, false, err
		}
		if again.OK() {
			passes++
			continue
		}
		failures, steady = failures+1, false
		if failures >= mostFailures {
			return true, false, nil
		}
	}
	return false, steady, nil
}

// failsOnlyHere reports whether the candidate fails again, and the kept work does not fail in the same way.
func (r *runner) failsOnlyHere(ctx context.Context, c Candidate, cmd Command, failed outcome) (racy, steady bool, err error) {
	again, err := r.firstFailure(ctx, c, c.Tree, cmd, repeats, nil)
	if err != nil || !again {
		return false, true, err
	}
	if c.Run.Repair {
		return false, false, nil // the kept work always fails, so this is no worse
	}
	shared, err := r.firstFailure(ctx, c, c.KeptTree, cmd, controls, failed.tests.Failed)
	return !shared, false, err
}

// firstFailure runs a command up to so many times, and reports whether it failed. With tests given, one of those must.
func (r *runner) firstFailure(ctx context.Context, c Candidate, tree git.Hash, cmd Command, times int, tests []string) (bool, error) {
	among := func(name string) bool { return slices.Contains(tests, name) }
	for range times {
		result, err := r.once(ctx, c, tree, cmd)
		if err != nil {
			return false, err
		}
		if !result.OK() && (len(tests) == 0 || slices.ContainsFunc(result.tests.Failed, among)) {
			return true, nil
		}
	}
	return false, nil
}

// clashes learns whether a run's checks fail because they run side by side. From then on each runs alone.
type clashes struct {
	mu sync.Mutex
	// count is of failures beside another check that never came again alone. flaky says that one did.
	count int
	flaky bool
}

// enoughClashes is rarely reached by a check that is merely flaky.
const enoughClashes = 3

func (c *clashes) note(shared, steadyAlone bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if shared && steadyAlone {
		c.count++
	} else {
		c.flaky = true
	}
}

func (c *clashes) usual() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.count >= enoughClashes && !c.flaky
}
