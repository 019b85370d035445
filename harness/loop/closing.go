package loop

import (
	"context"
	"strings"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
)

// close judges the final commit once more from a clean set-up, which no earlier check's leftovers
// can help, and measures the gain there afresh.
func (r *runner) close(ctx context.Context) error {
	s := r.recorder.state()
	if err := r.releaseHeld(s.ID); err != nil || !s.ClosingCheckDue(r.host.sliceOver()) {
		return err
	}
	r.say("Checking the result again from a clean set-up.")
	w := r.workers[0]
	w.workspace.Reset()
	w.incumbent.Reset()
	final, err := candidateAt(r.repo, check.Closing, s.Run)
	if err != nil {
		return err
	}
	result, err := judgeResult(ctx, w.checks, final, closingItems(r.tasks.done(), r.opts))
	if err != nil {
		return cutOff(ctx, err)
	}
	r.say(result.Notices...)
	_, err = r.recorder.apply(run.Rechecked{Commit: s.Head, Result: result})
	return err
}

// judgeResult judges a run's result once for each of items, until it fails.
func judgeResult(ctx context.Context, checks check.List, c check.Candidate, items []string) (check.Result, error) {
	for i, item := range items {
		c.Item = item
		result, err := checks.Judge(ctx, c)
		if !result.Passed() && len(items) > 1 {
			result.Detail = fact.Of("{1}, for {2}", result.Detail, item)
		}
		if err != nil || !result.Passed() || i == len(items)-1 {
			return result, err
		}
	}
	return check.Result{}, nil
}

func checksEachItem(opts config.Options) bool {
	return strings.Contains(opts.Verify+opts.Holdout, "AUTOSURE_ITEM")
}

// closingItems gives each finished task if a check names $AUTOSURE_ITEM, and otherwise only the last, or none.
func closingItems(done []string, opts config.Options) []string {
	switch {
	case len(done) == 0:
		return []string{""}
	case checksEachItem(opts):
		return done
	default:
		return done[len(done)-1:]
	}
}
