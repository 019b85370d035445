package stats

import (
	"context"
	"math"
	"slices"

	"github.com/autosure/autosure/state"
)

const (
	// calibrationSamples give a rough σ, which the rounds then refine.
	calibrationSamples = 5
	// steadySamples must agree exactly before a metric counts as deterministic. Coarse rounding can hide noise for
	// a while, and a deterministic metric is trusted on far fewer runs.
	steadySamples = 8
	// coldStart is how many σ of the other samples the first must lie away to be taken for a cold cache. With so few
	// samples, chance gets that far in 0.2% of runs.
	coldStart = 12
	// sampleMemory caps the weight of the past in the kept work's level, so that it follows a machine that drifts.
	sampleMemory = 20
	// The noise is measured again once the value has moved by this factor, which would bias noise that scales with
	// it, and by this many σ, which a value near zero does not do by chance.
	outgrownFactor = 1.5
	outgrownSigmas = 10
)

// Calibrate measures the base and its noise. The caller fills in the Metric's form.
func Calibrate(ctx context.Context, goal Goal, base Sampler) (state.Metric, error) {
	m, err := measure(ctx, goal, &side{sample: base, patience: firstStreak}, state.Metric{})
	m.Best, m.Baseline, m.Drift = m.Noise.Level, m.Noise.Level, 0
	return m, err
}

// measure replaces what m knows of the kept work's level and noise with fresh samples.
func measure(ctx context.Context, goal Goal, s *side, m state.Metric) (state.Metric, error) {
	if err := s.fill(ctx, calibrationSamples); err != nil {
		return m, err
	}
	rest := spread(s.values[1:])
	if rest.Variance > 0 && math.Abs(s.values[0]-rest.Level) > coldStart*math.Sqrt(rest.Variance) {
		s.values = s.values[1:]
		if err := s.fill(ctx, calibrationSamples); err != nil {
			return m, err
		}
	}
	if spread(s.values).Variance == 0 && !goal.single() {
		if err := s.fill(ctx, steadySamples); err != nil {
			return m, err
		}
	}
	m.Noise, m.Attempts = spread(s.values), m.Attempts.Plus(s.attempts)
	m.Drift, m.Samples, m.Stale = m.Noise.Level-m.Best, len(s.values), 0
	return m, nil
}

// learn updates m from the round.
func (d *duel) learn(m state.Metric, kept bool) state.Metric {
	m.Noise = d.learnNoise(m, kept)
	m.Attempts = m.Attempts.Plus(d.incumbent.attempts)
	if !kept {
		return refine(m, d.incumbent.values)
	}
	change := d.change(m)
	m.Gained += d.goal.gain(change.To, change.From)
	m.Pairs = max(m.Pairs, d.limit())
	m.Best, m.Drift, m.Samples, m.Stale = change.To, 0, 0, 0
	if d.goal.single() && outgrown(m) {
		// With no samples to spare, assume the worse of constant and proportional noise.
		growth := m.Best / m.Noise.Level
		if m.Noise.Level != 0 && math.Abs(growth) > 1 {
			m.Noise.Variance *= growth * growth
		}
		m.Noise.Level = m.Best
	}
	return m
}

// learnNoise learns only from trees that stay: an erratic loser would otherwise blunt the test for the rest of the run.
func (d *duel) learnNoise(m state.Metric, kept bool) state.Noise {
	held := d.incumbent.values
	wild := wilder(d.noise(), m.Noise)
	switch {
	case wild && kept:
		return spread(d.candidate.values)
	case m.Noise.Variance == 0:
		return pool(m.Noise, spread(slices.Concat(held, []float64{m.Level()})))
	case wild, calmer(d.noise(), m.Noise): // pairs that the seed makes calm say nothing about the next change
		return pool(m.Noise, spread(held))
	case d.goal.single() && len(held) == 1 && m.Samples > 0:
		// One pair shows no scatter, but the incumbent's distance from its earlier samples does.
		miss := held[0] - m.Level()
		return pool(m.Noise, state.Noise{Variance: miss * miss / (1 + 1/float64(m.Samples)), Freedom: 1})
	}
	return pool(m.Noise, d.noise())
}

// outgrown reports whether the value has moved so far that noise which scales with it would be misjudged.
func outgrown(m state.Metric) bool {
	now, then := math.Abs(m.Best), math.Abs(m.Noise.Level)
	farInSigmas := m.Sigma() > 0 && math.Abs(now-then) > outgrownSigmas*m.Sigma()
	return farInSigmas && max(now, then) > outgrownFactor*min(now, then)
}

// refine folds fresh samples of the kept work into its level. The first ones replace those that won.
func refine(m state.Metric, fresh []float64) state.Metric {
	if len(fresh) == 0 {
		m.Stale++
		return m
	}
	weight := max(0, min(m.Samples, sampleMemory))
	level := mean(slices.Concat(fresh, slices.Repeat([]float64{m.Level()}, weight)))
	m.Drift, m.Samples, m.Stale = level-m.Best, min(weight+len(fresh), sampleMemory), 0
	return m
}
