package loop

import (
	"context"
	"strings"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/run"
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
	var result check.Result
	for _, final.Item = range r.closingItems() {
		if result, err = w.checks.Judge(ctx, final); err != nil {
			return cutOff(ctx, err)
		}
		if !result.Passed() {
			break
		}
	}
	r.say(result.Notices...)
	_, err = r.recorder.apply(run.Rechecked{Commit: s.Head, Result: result})
	return err
}

// closingItems gives each finished task if a check names $AUTOSURE_ITEM, and otherwise only the last, or none.
func (r *runner) closingItems() []string {
	done := r.tasks.done()
	switch {
	case len(done) == 0:
		return []string{""}
	case strings.Contains(r.opts.Verify+r.opts.Holdout, "AUTOSURE_ITEM"):
		return done
	default:
		return done[len(done)-1:]
	}
}
