// Package stats decides whether a change really improves a noisy metric. It starts no process.
package stats

import (
	"context"
	"errors"
	"math"
)

// DefaultMaxSamples is how often a side is measured at most, unless the Goal says otherwise.
const DefaultMaxSamples = 12

// LargestValue leaves room to square and sum values without overflow.
const LargestValue = 1e100

// Goal says what counts as better, and how much measuring that may take.
type Goal struct {
	Minimize   bool
	MinGain    float64 // in the metric's unit
	MaxSamples int     // a side and a round; 0 means DefaultMaxSamples
}

func (g Goal) limit() int {
	if g.MaxSamples <= 0 {
		return DefaultMaxSamples
	}
	return g.MaxSamples
}

// gain is how much better value is than other.
func (g Goal) gain(value, other float64) float64 {
	if g.Minimize {
		return other - value
	}
	return value - other
}

// worthwhile forgives the error of binary fractions, so that 0.3 - 0.2 meets a MinGain of 0.1.
func (g Goal) worthwhile(gain float64) bool { return gain > 0 && gain >= g.MinGain*(1-1e-9) }

// Sampler runs the metric command once on one tree.
type Sampler func(ctx context.Context) (float64, error)

// SampleError wraps a Sampler's error with the side that it came from.
type SampleError struct {
	Candidate bool // false for the incumbent or the base, whose failure is not the agent's doing
	Err       error
}

func (e *SampleError) Error() string { return e.Err.Error() }
func (e *SampleError) Unwrap() error { return e.Err }

// CandidateFailed reports whether err says that the changed tree gave no metric.
func CandidateFailed(err error) bool {
	var failed *SampleError
	return errors.As(err, &failed) && failed.Candidate
}

// side collects the samples of one tree.
type side struct {
	sample    Sampler
	candidate bool
	values    []float64
}

// fill samples until the side holds n values.
func (s *side) fill(ctx context.Context, n int) error {
	for len(s.values) < n {
		if err := ctx.Err(); err != nil {
			return err
		}
		value, err := s.sample(ctx)
		if err == nil && !(math.Abs(value) <= LargestValue) {
			err = errors.New("the metric is not a finite number of at most 1e100")
		}
		if err != nil {
			return &SampleError{Candidate: s.candidate, Err: err}
		}
		s.values = append(s.values, value)
	}
	return nil
}

// duel measures a candidate and an incumbent in turns.
type duel struct {
	goal                 Goal
	candidate, incumbent side
	gains                []float64 // one for each pair of samples
}

func newDuel(goal Goal, candidate, incumbent Sampler) *duel {
	return &duel{goal: goal, candidate: side{sample: candidate, candidate: true}, incumbent: side{sample: incumbent}}
}

// pair adds one sample a side. The sides take turns to go first, so that a steady drift cancels.
func (d *duel) pair(ctx context.Context) error {
	n := len(d.gains)
	order := [2]*side{&d.candidate, &d.incumbent}
	for i := range order {
		if err := order[(n+i)%2].fill(ctx, n+1); err != nil {
			return err
		}
	}
	d.gains = append(d.gains, d.goal.gain(d.candidate.values[n], d.incumbent.values[n]))
	return nil
}
