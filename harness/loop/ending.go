package loop

import (
	"fmt"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

// maxFailedRounds ends a loop without a round limit when no circuit breaker does.
const maxFailedRounds = 20

// goalMet gives the reason for which the loop has succeeded, if it has. It is asked before any
// limit, so that a goal met in the last allowed round counts.
func goalMet(run state.Run, opts config.Options) state.Reason {
	switch {
	case opts.Batch():
		if run.Batch.Done == run.Batch.Total {
			return state.BatchDone
		}
	case run.Loop.Exact(), run.Repair:
	case run.Reached != "" && (!run.Loop.Continued || run.Loop.Completed > 0 && run.Reached != state.Repaired):
		return run.Reached
	case opts.Converge > 0 && run.Loop.KeptStreak >= opts.Converge:
		return state.Converged
	case run.Loop.Claimed && !pending(run, opts) && (run.Kept > 0 || !run.Checked):
		return state.AgentDone
	}
	return ""
}

// limitMet gives the limit that allows no further round, if there is one.
func limitMet(run state.Run, opts config.Options) state.Reason {
	loop, budget := run.Loop, spentBudget(run, opts)
	switch patience := opts.PatienceLimit(); {
	case loop.Remaining() == 0:
		return state.RoundLimit
	case budget != "":
		return budget
	case loop.Target == config.Unlimited && loop.FailedStreak >= maxFailedRounds:
		return state.RoundsFailed
	case opts.Batch():
		if run.Batch.Done+run.Batch.Left == run.Batch.Total {
			return state.ItemsLeft
		}
	case loop.Typed && loop.Target > 0 && (loop.Continued || opts.Patience == nil):
		// A person who counted out the rounds gets them all.
	case patience > 0 && loop.IdleStreak >= patience:
		return state.NoProgress
	}
	return ""
}

// spentBudget names the budget that the run has used up, if there is one.
func spentBudget(run state.Run, opts config.Options) state.Reason {
	return overBudget(run.Usage, run.Elapsed.D(), opts)
}

func overBudget(spent state.Usage, elapsed time.Duration, opts config.Options) state.Reason {
	switch {
	case opts.MaxCost > 0 && spent.Cost != nil && *spent.Cost >= opts.MaxCost:
		return state.MaxCost
	case opts.MaxTokens > 0 && spent.Tokens >= opts.MaxTokens:
		return state.MaxTokens
	case opts.MaxTime > 0 && elapsed >= opts.MaxTime.D():
		return state.MaxTime
	}
	return ""
}

// pending reports whether the run has an end to reach that it has not reached.
func pending(run state.Run, opts config.Options) bool {
	if opts.Batch() {
		return run.Batch.Done < run.Batch.Total
	}
	return run.Repair || run.Reached == "" && (opts.Until != "" || opts.Target != nil)
}

// endingOf says how the loop ends as things stand. ok is false while it should go on.
func endingOf(run state.Run, opts config.Options) (ending state.Ending, ok bool) {
	if reason := goalMet(run, opts); reason != "" {
		return state.Ending{Status: state.Succeeded, Reason: reason, Message: words(reason, run, opts)}, true
	}
	reason := limitMet(run, opts)
	if reason == "" {
		return ending, false
	}
	ending = state.Ending{Status: state.Exhausted, Reason: reason, Message: words(reason, run, opts)}
	switch {
	case reason == state.RoundsFailed:
		ending.Status = state.Failed
	case run.Loop.Completed > 0 && run.Loop.Failed == run.Loop.Completed:
		ending.Status = state.Failed
		ending.Message += " Every round failed."
	case run.Repair && !opts.Batch():
		ending.Message += " Verify still fails."
	case pending(run, opts):
		ending.Message += " The goal was not reached."
	case run.Checked && run.Kept == 0:
		ending.Message += " Nothing was kept."
	default:
		ending.Status = state.Succeeded
	}
	return ending, true
}

func words(reason state.Reason, run state.Run, opts config.Options) string {
	switch reason {
	case state.Repaired:
		return "Verify passes now."
	case state.UntilPassed:
		if run.Kept == 0 {
			return "The --until check already passes on the base."
		}
		return "The --until check passes."
	case state.TargetReached:
		return "The metric reached its target."
	case state.Converged:
		return state.Count(opts.Converge, "round") + " in a row kept."
	case state.AgentDone:
		return "The agent says that the goal is reached."
	case state.BatchDone, state.ItemsLeft:
		return fmt.Sprintf("%d of %s done.", run.Batch.Done, state.Count(run.Batch.Total, "item"))
	case state.RoundLimit:
		return "Ran " + state.Count(run.Loop.Completed, "round") + ", as asked."
	case state.NoProgress:
		return "No progress in " + state.Count(run.Loop.IdleStreak, "round") + "."
	case state.RoundsFailed:
		return state.Count(run.Loop.FailedStreak, "round") + " in a row failed."
	default:
		return "The budget " + config.FlagName(string(reason)) + " is used up."
	}
}
