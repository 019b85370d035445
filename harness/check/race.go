package check

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/autosure/autosure/state/git"
)

// A retry must not pass a change that itself makes a check fail now and then.
const (
	// repeats is how often a candidate that passed only when tried again must pass to be above suspicion.
	// A race that it loses every other time shows in 94% of cases.
	repeats = 4
	// quickRepeats holds for a check that is quick. A race that it loses one time in five then shows in 93% of cases.
	quickRepeats = 12
	// controls is how often the kept work is run to see whether it is flaky too. At one failure in five,
	// that shows in 93% of cases.
	controls = 12
	// quickControls, for a check that is quick, makes that 99.5%.
	quickControls = 24
	// mostFailures ends the repeats of a flake that the kept work has too.
	mostFailures = 8
)

// againstKept gives the outcome of a trial of new code. If that passed only when tried again, it is compared
// with control, which is the kept code with the same checks.
func (t *trial) againstKept(ctx context.Context, control git.Hash) (outcome, error) {
	clashes := &t.runner.suite.clashes
	passed := t.outcome()
	if t.passes == 0 || len(t.failures) == 0 || t.failures[0].Shared && clashes.usual() {
		return passed, nil
	}
	racy, err := t.bringsRace(ctx, control)
	clashes.note(t.failures[0].Shared && len(t.failures) == 1)
	if !racy {
		passed.flakes = t.outcome().flakes // the repeats may have shown more
		return passed, err
	}
	failed := slices.Concat(t.surprises(), t.failures)[0]
	failed.racy = true
	return failed, err
}

// surprising reports whether a failure is more than the flakes that the run knows of.
func (t *trial) surprising(failed outcome) bool {
	tests, known := knownFlake(t.c, t.cmd)
	if len(failed.tests.Failed) == 0 {
		return !known || len(tests) > 0
	}
	return slices.ContainsFunc(failed.tests.Failed, func(name string) bool { return !slices.Contains(tests, name) })
}

func (t *trial) surprises() []outcome {
	return slices.DeleteFunc(slices.Clone(t.failures), func(failed outcome) bool { return !t.surprising(failed) })
}

// bringsRace repeats the command until the candidate has passed twice for each failure. The first failure
// that is no known flake has it compared with control.
func (t *trial) bringsRace(ctx context.Context, control git.Hash) (bool, error) {
	if t.c.Run.Repair {
		return false, nil // the kept work always fails, so the candidate is no worse
	}
	for compared := false; ; {
		if !compared && len(t.surprises()) > 0 {
			if racy, err := t.failsOnlyHere(ctx, control); racy || err != nil {
				return racy, err
			}
			compared = true
		}
		switch {
		case t.passes >= 2*len(t.failures):
			return false, nil
		case len(t.failures) >= mostFailures:
			return true, nil
		}
		if err := t.run(ctx); err != nil {
			return false, err
		}
	}
}

// affordable gives how many runs, within limits, take no longer than the agent's turn did, or a minute.
func (t *trial) affordable(least, most int) int {
	runs := max(t.c.Turn, time.Minute) / max(t.last.Wall, time.Millisecond)
	return min(max(least, int(runs)), most)
}

// failsOnlyHere reports whether the candidate fails in a new way again, and control does not fail like it.
func (t *trial) failsOnlyHere(ctx context.Context, control git.Hash) (bool, error) {
	tries := repeats
	if _, known := knownFlake(t.c, t.cmd); !known { // a check that has never failed by chance deserves more doubt
		tries = t.affordable(repeats, quickRepeats)
	}
	for i := 0; i < tries && len(t.surprises()) < 2; i++ {
		if err := t.run(ctx); err != nil {
			return false, err
		}
	}
	surprises := t.surprises()
	if len(surprises) < 2 {
		return false, nil
	}
	// A test that failed each time must fail there too. Different tests point to a flake that strikes anywhere.
	culprits := t.failedEachTime(surprises)
	isCulprit := func(name string) bool { return culprits[name] }
	for range t.affordable(controls, quickControls) {
		kept, err := t.runner.once(ctx, t.c, control, t.cmd)
		if err != nil {
			return false, err
		}
		if !kept.OK() && (len(culprits) == 0 || slices.ContainsFunc(kept.tests.Failed, isCulprit)) {
			return false, nil
		}
	}
	return true, nil
}

// clashes learns whether a run's checks fail because they run side by side. From then on each runs alone.
type clashes struct {
	mu sync.Mutex
	// count is of failures beside another check that never came again alone. flaky says that one came alone.
	count int
	flaky bool
}

// enoughClashes is rarely reached by a check that is merely flaky.
const enoughClashes = 3

func (c *clashes) note(onlyBesideAnother bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if onlyBesideAnother {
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
