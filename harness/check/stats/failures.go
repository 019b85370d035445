package stats

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/autosure/autosure/state"
)

const (
	// trialRuns is how often each side runs at most to compare their failures. Kept work that fails one time in five
	// gets through so many without a failure 0.1% of the time.
	trialRuns = 30
	// leastTrialRuns is for the costliest samples. A change that fails every other run fails again within so many
	// in 94% of rounds.
	leastTrialRuns = 6
	// trialRunsPerPair scales the runs in between by the pairs that a round may take.
	trialRunsPerPair = 2.5
	// The chances below which the candidate's failures are too many to be the kept work's: at any look, and at the
	// last. Together they lose about 2% of good rounds where both sides fail one time in five.
	earlyExcess = 0.002
	lastExcess  = 0.03
)

// failsMoreOften reports whether a candidate that has failed brings its failures with it. Failed samples are
// taken again, which must not help such a change. past counts the kept work's earlier runs.
func (d *duel) failsMoreOften(ctx context.Context, past state.Attempts) (bool, error) {
	if d.candidate.attempts.Failed == 0 {
		return false, nil
	}
	runs := int(min(max(trialRunsPerPair*float64(d.limit()), leastTrialRuns), trialRuns))
	for {
		own, kept := d.candidate.attempts, past.Plus(d.incumbent.attempts)
		chance := chanceOfAsMany(own, kept)
		switch {
		case own.Failed > 1 && chance < earlyExcess:
			return true, nil
		case own.Runs >= runs && kept.Runs >= runs:
			return own.Failed > 1 && (kept.Failed == 0 || chance < lastExcess), nil
		case own.Runs >= runs/3 && own.Failed*kept.Runs <= kept.Failed*own.Runs:
			return false, nil // so far it fails no more often than the kept work
		}
		next := &d.candidate
		if kept.Runs < own.Runs {
			next = &d.incumbent
		}
		if _, _, err := next.try(ctx, rand.Int32()); err != nil {
			return false, err
		}
	}
}

// chanceOfAsMany is Fisher's exact test: the chance that at least so many of all failures fall to own's runs,
// if both sides are alike.
func chanceOfAsMany(own, other state.Attempts) float64 {
	all := own.Plus(other)
	chance := 0.0
	for failed := own.Failed; failed <= min(own.Runs, all.Failed); failed++ {
		ways := logChoose(own.Runs, failed) + logChoose(other.Runs, all.Failed-failed)
		chance += math.Exp(ways - logChoose(all.Runs, all.Failed))
	}
	return chance
}

func logChoose(n, k int) float64 {
	return combin.LogGeneralizedBinomial(float64(n), float64(k))
}
