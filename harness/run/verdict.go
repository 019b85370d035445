package run

import (
	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/state"
)

const (
	// maxSteps is how many rounds in a row may be carried on the way to one change.
	maxSteps = 3
	// maxVetoes is how often the reviewer may reject one claim before a person has to decide.
	maxVetoes = 3
)

// Judged is what the checks found of an attempt.
type Judged struct {
	Claim  state.Claim
	Result check.Result
	// Edited says that the turn changed a file, and Differs that the candidate is not the kept work.
	Edited, Differs bool
	// Adds says that it is not the carried work either.
	Adds bool
}

// Verdict says what becomes of an attempt.
func (s State) Verdict(job Job, j Judged) state.Verdict {
	reason := j.Result.Reason
	switch {
	case j.Result.Passed() && j.Differs:
		return state.Kept
	case j.Result.Ahead && j.Adds:
		return state.Carried
	case j.Result.Passed(), !j.Edited:
		return state.Unchanged
	case reason == state.Conflict:
		return state.Reverted
	case s.Options.NoRevert, s.Options.InPlace:
		return state.Carried
	case reason == state.Protected, reason == state.OutOfScope:
		return state.Reverted
	case s.Repair, reason == state.ReviewFailed:
		return state.Carried
	case (j.Claim == state.ClaimStep || reason == state.Vetoed) && job.Chain.Steps < maxSteps:
		return state.Carried
	default:
		return state.Reverted
	}
}

// carriesAll reports whether every round that fails is carried, and not only steps.
func (s State) carriesAll() bool { return s.Repair || s.Options.NoRevert || s.Options.InPlace }

// Reverts reports whether a round's attempt is followed by a revert on the attempts branch.
func (s State) Reverts(round state.Round) bool {
	stays := round.Verdict == state.Kept || round.Verdict == state.Carried || round.Verdict == state.Unchanged
	return round.Attempt != "" && !stays && !s.Options.InPlace
}

// ClaimsDone reports whether a last line says that the goal, or the job's task, is reached. A plain program
// prints no such line, so its work is taken to be whole where something else says what whole is.
func (s State) ClaimsDone(job Job, claim state.Claim, edited bool) bool {
	if job.Message != nil && !edited && s.Phase != state.Looping {
		return false // a mere answer changes no outcome, so checks and a review would be wasted on it
	}
	if claim != "" || !edited {
		return claim == state.ClaimDone
	}
	plain := s.Options.AgentCmd != ""
	if job.Item != nil {
		return plain || len(s.Options.Each) > 0
	}
	vetoedRepair := s.Reached == state.Repaired && s.Veto > 0
	return plain && (s.onlyRepairs() || vetoedRepair) && !s.Loop.Continued
}

// onlyRepairs reports whether verify fails, and making it pass is the run's only end.
func (s State) onlyRepairs() bool {
	opts := s.Options
	return s.Repair && opts.Until == "" && opts.Metric == "" && opts.Converge == 0
}
