package stats

import (
	"context"
	"math"

	"github.com/autosure/autosure/state"
)

const (
	// luckyShare is the part of the kept rounds' gain that the closing measurement counts on. They were kept for
	// their good samples, which overstate a gain near the limit of detection up to twofold.
	luckyShare = 0.5
	// confirmErrors is the gain in standard errors that gives a 95% interval a power of 99%.
	confirmErrors = 2 + 2.3
	// confirmStretch bounds the closing measurement by the pairs that a kept round could afford. With three times
	// as many, a gain that such a round finds only every other time is confirmed in about 95% of runs.
	confirmStretch = 3
)

// Confirm measures the result against the base afresh. The number of samples is fixed beforehand
// and none of them picked a winner, so the gain and its interval are free of selection.
func Confirm(ctx context.Context, goal Goal, m state.Metric, result, base Sampler) (state.Gain, error) {
	d := newDuel(goal, result, base)
	for pairs := closingPairs(goal, m); len(d.gains) < pairs; {
		if err := d.pair(ctx); err != nil {
			return state.Gain{}, err
		}
		if m.Noise.Variance == 0 && d.candidate.values[0] == m.Best && d.incumbent.values[0] == m.Baseline {
			break // deterministic, and both sides have repeated themselves
		}
	}
	noise := d.noise()
	if len(d.gains) < fewestPairs || noise.Variance == 0 && len(d.gains) < steadyPairs {
		noise = pool(m.Noise, noise)
	}
	gain, width := mean(d.gains), margin(noise, 2/float64(len(d.gains)))
	return state.Gain{
		Base: mean(d.incumbent.values), Result: mean(d.candidate.values),
		Gain: gain, Low: gain - width, High: gain + width, Samples: len(d.gains),
	}, nil
}

// closingPairs gives enough pairs to confirm the gain that the kept rounds showed, if it is real.
func closingPairs(goal Goal, m state.Metric) int {
	least := min(goal.limit(nil), usualPairs)
	if m.Gained <= 0 { // a person has changed the kept work, or an earlier version kept it
		return goal.limit(nil)
	}
	// The noise is only estimated too, so one standard error of that estimate is added.
	variance := m.Noise.Variance * (1 + math.Sqrt(2/max(1, m.Noise.Freedom)))
	needed := pairsFor(luckyShare*m.Gained, variance, confirmErrors)
	return int(max(min(needed, float64(confirmStretch*m.Pairs)), float64(least)))
}

// A tree falls short of a value if so many samples in a row are worse by so many σ. Noise alone hardly ever
// does that, so what it finds is the machine or the workspace.
const shortSamples, shortSigmas = 3, 2

// FallsShort reports whether a tree measures clearly worse than it did elsewhere. It usually costs one run.
func FallsShort(ctx context.Context, goal Goal, m state.Metric, expected float64, tree Sampler) (bool, error) {
	s := side{sample: tree, patience: flakyStreak}
	for n := 1; n <= shortSamples; n++ {
		if err := s.fill(ctx, n); err != nil {
			return false, err
		}
		if goal.gain(s.values[n-1], expected) >= -shortSigmas*m.Sigma() {
			return false, nil
		}
	}
	return true, nil
}

// Reached reports whether the kept tree really meets target. It costs no run while its level falls
// short or the metric is deterministic. Otherwise fresh samples must agree, and refine the Metric.
func Reached(ctx context.Context, goal Goal, m state.Metric, target float64, kept Sampler) (bool, state.Metric, error) {
	met := goal.gain(m.Level(), target) >= 0
	if !met || m.Noise.Variance == 0 {
		return met, m, nil
	}
	s, unanimous := side{sample: kept, patience: flakyStreak}, true
	for n := 1; n <= max(goal.limit(nil), fewestPairs); n++ {
		if err := s.fill(ctx, n); err != nil {
			return false, m, err
		}
		unanimous = unanimous && goal.gain(s.values[n-1], target) >= 0
		if n < fewestPairs {
			continue
		}
		own := spread(s.values)
		noise := pool(m.Noise, own)
		noise.Variance = max(noise.Variance, own.Variance)
		lead := goal.gain(own.Level, target)
		if lead < 0 || lead > margin(noise, 1/float64(n)) {
			return lead > 0, refine(m, s.values), nil
		}
	}
	// A target at the metric's ceiling, such as 100%, can be met every time but never exceeded.
	return unanimous, refine(m, s.values), nil
}
