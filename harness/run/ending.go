package run

import (
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
)

// maxFailedRounds ends a loop without a round limit when no circuit breaker does.
const maxFailedRounds = 20

// ending says how the loop ends as things stand. over is false while it should go on.
// A goal is looked at before any limit, so that one which is met in the last allowed round counts.
func (s State) ending() (ending state.Ending, over bool) {
	if reason := s.goalMet(); reason != "" {
		return state.End(state.Succeeded, reason, s.describe(reason)), true
	}
	reason := s.limitMet()
	if reason == "" {
		return ending, false
	}
	return s.endingAt(reason), true
}

// goalMet gives the reason for which the loop has succeeded, if it has.
func (s State) goalMet() state.Reason {
	// A loop that a person added to a finished run is not over before it has begun.
	begun := !s.Loop.Continued || s.Loop.Completed > 0
	claimHolds := s.Loop.Claimed && !s.endPending() && s.Kept > 0
	switch {
	case s.Options.Batch():
		if !s.endPending() {
			return state.BatchDone
		}
	case s.Loop.Exact(), s.Repair, s.Veto > 0:
	case begun && (s.Reached == state.UntilPassed || s.Reached == state.TargetReached):
		return s.Reached
	case s.Options.Converge > 0 && s.Loop.KeptStreak >= s.Options.Converge:
		return state.Converged
	case claimHolds && s.Reached == state.Repaired && !s.Loop.Continued:
		return state.Repaired
	case claimHolds:
		return state.AgentDone
	}
	return ""
}

// limitMet gives what allows no further round, if anything does.
func (s State) limitMet() state.Reason {
	loop, patience := s.Loop, s.Options.PatienceLimit()
	switch {
	case loop.Remaining() == 0:
		return state.RoundLimit
	case s.SpentBudget() != "":
		return s.SpentBudget()
	case loop.Target == config.Unlimited && loop.FailedStreak >= maxFailedRounds:
		return state.RoundsFailed
	case s.Options.Batch() && !s.Unplanned():
		if s.itemsOver() {
			return state.ItemsLeft
		}
	case loop.Claimed && loop.IdleStreak > 0 && !loop.Exact():
		return state.AgentDone // it changes nothing more, although the goal does not hold
	case loop.Typed && loop.Target > 0 && (loop.Continued || s.Options.Patience == nil):
		// A person who counted out the rounds gets them all.
	case patience > 0 && loop.IdleStreak >= patience:
		return state.NoProgress
	}
	return ""
}

// endingAt says how a loop ends that has met a limit. That is a success only if something else shows it.
func (s State) endingAt(limit state.Reason) state.Ending {
	status := state.Exhausted
	var shortfall, said *fact.Fact
	switch {
	case limit == state.RoundsFailed:
		status = state.Failed
	case s.Loop.Completed > 0 && s.Loop.Failed == s.Loop.Completed:
		status, shortfall = state.Failed, fact.Of("Every round failed.")
	case s.Repair && !s.Options.Batch():
		shortfall = fact.Of("Verify still fails.")
	case s.Veto > 0:
		shortfall = fact.Of("The reviewer's veto stands.")
	case s.Batch.Total > 0 && limit != state.ItemsLeft:
		shortfall = s.describeItems()
	case s.endPending():
		shortfall = fact.Of("The goal was not reached.")
	case s.Kept == 0 && (s.Checked || limit != state.RoundLimit):
		shortfall = fact.Of("Nothing was kept.")
	case limit == state.RoundLimit && s.Loop.Counted, s.gained():
		return state.End(state.Succeeded, limit, s.describe(limit))
	case s.Metric != nil && s.Head != s.Measured:
		shortfall = fact.Of("Measured afresh, the gain is not confirmed.")
	default:
		shortfall = fact.Of("Nothing shows that the goal was reached.")
	}
	if s.Loop.Said != "" && !s.Options.Batch() {
		said = fact.Of("The agent last said: {1}", s.Loop.Said)
	}
	return state.End(status, limit, fact.Join(s.describe(limit), shortfall, said))
}

// gained reports whether the kept work has improved the metric, as far as is known so far.
func (s State) gained() bool {
	if s.Metric == nil || s.Head == s.Measured {
		return false
	}
	return s.Rechecked != s.Head || s.Gain != nil && s.Gain.Confirmed()
}

// endPending reports whether the run has an end to reach that it has not reached.
func (s State) endPending() bool {
	if s.Options.Batch() {
		return s.Unplanned() || s.Batch.Done < s.Batch.Size()
	}
	return s.Repair || s.Reached == "" && (s.Options.Until != "" || s.Options.Target != nil)
}

// SpentBudget names the budget that the run has used up, if there is one.
func (s State) SpentBudget() state.Reason {
	if s.SpentAllowance() == "" && s.Options.MaxTime > 0 && s.Elapsed >= s.Options.MaxTime {
		return state.MaxTime
	}
	return s.SpentAllowance()
}

// SpentAllowance is SpentBudget for money and tokens alone.
func (s State) SpentAllowance() state.Reason {
	switch {
	case s.Options.MaxCost > 0 && s.Usage.Cost != nil && *s.Usage.Cost >= s.Options.MaxCost:
		return state.MaxCost
	case s.Options.MaxTokens > 0 && s.Usage.Tokens >= s.Options.MaxTokens:
		return state.MaxTokens
	}
	return ""
}

func (s State) describe(reason state.Reason) *fact.Fact {
	switch reason {
	case state.Repaired:
		return fact.Of("Verify passes now.")
	case state.UntilPassed:
		if s.Kept == 0 {
			return fact.Of("The --until check already passes on the base.")
		}
		return fact.Of("The --until check passes.")
	case state.TargetReached:
		return fact.Of("The metric reached its target.")
	case state.Converged:
		return fact.Of("{1} in a row kept.", state.RoundsOf(s.Options.Converge))
	case state.AgentDone:
		return fact.Of("The agent says that it is done.")
	case state.BatchDone, state.ItemsLeft:
		return s.describeItems()
	case state.RoundLimit:
		if !s.Loop.Counted {
			return fact.Of("Ran {1}, the default limit.", state.RoundsOf(s.Loop.Completed))
		}
		return fact.Of("Ran {1}, as asked.", state.RoundsOf(s.Loop.Completed))
	case state.NoProgress:
		return fact.Of("No progress in {1}.", state.RoundsOf(s.Loop.IdleStreak))
	case state.RoundsFailed:
		return fact.Of("{1} in a row failed.", state.RoundsOf(s.Loop.FailedStreak))
	default:
		return fact.Of("The budget {1} is used up.", config.FlagName(string(reason)))
	}
}
