package stats

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/autosure/autosure/state"
)

const (
	calibrationSamples = 5
	steadySamples      = 8
	// noiseMemory caps the weight of the past, in degrees of freedom, so that the pool follows a
	// machine that grows busier or calmer.
	noiseMemory = 60
	// sampleMemory does the same for the estimate of the kept tree's value.
	sampleMemory = 20
)

// Calibrate measures the base and its noise. The caller fills in the Metric's form.
func Calibrate(ctx context.Context, goal Goal, base Sampler) (state.Metric, error) {
	m, err := measure(ctx, goal, &side{sample: base}, state.Metric{})
	m.Baseline = m.Best
	return m, err
}

// measure replaces what m knows of the kept tree and the noise with fresh samples.
func measure(ctx context.Context, goal Goal, s *side, m state.Metric) (state.Metric, error) {
	if err := s.fill(ctx, calibrationSamples); err != nil {
		return m, err
	}
	// A first run on cold caches says nothing about the runs that follow.
	if rest := spread(s.values[1:]); rest.Variance > 0 && math.Abs(s.values[0]-rest.Level) > 12*math.Sqrt(rest.Variance) {
		s.values = s.values[1:]
		if err := s.fill(ctx, calibrationSamples); err != nil {
			return m, err
		}
	}
	// Coarse rounding can hide noise for a while, and a deterministic metric is trusted on far fewer runs.
	if spread(s.values).Variance == 0 && goal.limit() > 1 {
		if err := s.fill(ctx, steadySamples); err != nil {
			return m, err
		}
	}
	m.Noise = spread(s.values)
	m.Best, m.Samples, m.Stale = m.Noise.Level, len(s.values), 0
	return m, nil
}

// mean sums offsets from the first value, so that equal values give exactly that value.
func mean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += v - values[0]
	}
	return values[0] + sum/float64(len(values))
}

// spread is the noise that samples of one tree show.
func spread(values []float64) state.Noise {
	if len(values) == 0 {
		return state.Noise{}
	}
	noise := state.Noise{Level: mean(values), Freedom: float64(len(values) - 1)}
	if noise.Freedom == 0 {
		return noise
	}
	for _, v := range values {
		noise.Variance += (v - noise.Level) * (v - noise.Level) / noise.Freedom
	}
	return noise
}

// noise is the noise of one sample as the pairs show it, which leaves out what both sides share.
func (d *duel) noise() state.Noise {
	noise := spread(d.gains)
	noise.Variance /= 2
	return noise
}

func pool(past, fresh state.Noise) state.Noise {
	if past.Variance == 0 && fresh.Variance > 0 {
		past.Freedom = min(past.Freedom, calibrationSamples-1) // the metric only looked deterministic
	}
	total := past.Freedom + fresh.Freedom
	if total == 0 {
		return past
	}
	past.Variance = (past.Variance*past.Freedom + fresh.Variance*fresh.Freedom) / total
	past.Freedom = min(total, noiseMemory)
	return past
}

// wilder reports whether fresh scatters too much to be the same noise as past.
func wilder(fresh, past state.Noise) bool {
	if fresh.Freedom == 0 || fresh.Variance == 0 {
		return false
	}
	// The upper tail of Fisher's F distribution.
	x := past.Freedom * past.Variance / (past.Freedom*past.Variance + fresh.Freedom*fresh.Variance)
	return x == 0 || mathext.RegIncBeta(past.Freedom/2, fresh.Freedom/2, x) < 0.02
}

// critical is the value that Student's t exceeds with the given chance, which is below one half.
func critical(chance, freedom float64) float64 {
	x := mathext.InvRegIncBeta(freedom/2, 0.5, 2*chance)
	return math.Sqrt(freedom * (1 - x) / x)
}

// refine folds fresh samples of the kept tree into Best. The first ones replace those that won.
func refine(m state.Metric, fresh []float64) state.Metric {
	if len(fresh) == 0 {
		m.Stale++
		return m
	}
	best := mean(slices.Concat(fresh, slices.Repeat([]float64{m.Best}, max(0, min(m.Samples, sampleMemory)))))
	if m.Baseline == m.Best {
		m.Baseline = best // nothing has been kept, so these are samples of the base
	}
	m.Best, m.Samples, m.Stale = best, min(m.Samples+len(fresh), sampleMemory), 0
	return m
}
