package check

import (
	"context"
	"strings"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
)

// verify runs --verify on the candidate, and then judges whatever it did to the tests.
type verify struct {
	*Suite
	runner *runner
	// hasReviewer leaves the last word on loosened tests to the review.
	hasReviewer bool
}

func (v verify) Judge(ctx context.Context, c Candidate) (Result, error) {
	if c.proven() {
		return Result{}, nil
	}
	var own outcome
	if v.Options.Verify != "" {
		var err error
		own, err = v.runner.fairly(ctx, c, v.command(c, "verify", ""))
		if err != nil {
			return Result{}, err
		}
	}
	result, err := v.weigh(ctx, c, own)
	result.Counts = own.counted()
	return result, err
}

// weigh gives the result of a candidate on which verify has run.
func (v verify) weigh(ctx context.Context, c Candidate, own outcome) (Result, error) {
	switch {
	case c.Occasion == Rehearsal:
		return v.rehearsed(own), nil
	case !own.OK():
		return v.rejected(ctx, c, own)
	// A task that is claimed with no change may pass only because an earlier round loosened its tests.
	case c.Changes(), c.Occasion == Round && c.Item != "":
		return testEdits{newCrossRuns(v, c, own)}.judge(ctx)
	default:
		return Result{Flaky: own.flakes}, nil
	}
}

// verifiesPerTask reports whether verify looks at one task, and so passes for the next whatever became of it.
func (v verify) verifiesPerTask() bool { return strings.Contains(v.Options.Verify, "AUTOSURE_ITEM") }

func reasonOf(failed outcome) state.Reason {
	switch failed.End {
	case process.TimedOut:
		return state.Reason(state.CauseTimeout)
	case process.Stalled:
		return state.Reason(state.CauseStalled)
	default:
		return state.VerifyFailed
	}
}

func (v verify) rehearsed(base outcome) Result {
	switch {
	case v.Options.Verify == "":
		return Result{}
	case !base.OK():
		result := v.runner.rejection(state.VerifyFailed, base)
		result.Notices = []string{
			"Verify fails on the base, so this is a repair: partial fixes are carried until it passes.",
			"Checks get no file that git ignores. " +
				"If this one needs any, stop the run and start again with --copy or --setup.",
		}
		return result
	case len(base.flakes) > 0:
		notice := "Verify passes on the base, but not every time. A round that fails it is tried again."
		return Result{Flaky: base.flakes, Notices: []string{notice}}
	default:
		return Result{Notices: []string{"Verify passes on the base. A round that fails it is not kept."}}
	}
}
