package stats

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// How many failures in a row show that a tree gives no number. The chances are for one failure in five runs.
const (
	// plainStreak is for a candidate that has not worked yet, where the kept work has never failed. It keeps a
	// broken candidate cheap, and is wrong 0.8% of the time.
	plainStreak = 3
	// firstStreak is for a base that has not worked yet. It refuses 0.2% of runs wrongly.
	firstStreak = 4
	// flakyStreak is for a tree that has worked, or a command that is known to be flaky. It is wrong in 0.1% of
	// rounds of a hundred samples.
	flakyStreak = 7
)

// Sampler runs the metric command once on one tree. The two samples of a pair get the same seed.
// An error ends the measurement, unless it is a *Failure.
type Sampler func(ctx context.Context, seed int32) (float64, error)

// Failure is a run that gave no number, which another run might.
type Failure struct {
	Err error
	// Costly says that it ran into a time limit, and makes it count as two failures in a row.
	Costly bool
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// SampleError wraps a Sampler's error with the side that it came from.
type SampleError struct {
	Candidate bool // false for the incumbent or the base, whose failure is not the agent's doing
	Err       error
}

func (e *SampleError) Error() string { return e.Err.Error() }
func (e *SampleError) Unwrap() error { return e.Err }

// CandidateFailed reports whether err says that the changed tree gave no metric.
func CandidateFailed(err error) bool {
	failed, ok := errors.AsType[*SampleError](err)
	return ok && failed.Candidate
}

// side collects the samples of one tree.
type side struct {
	sample    Sampler
	candidate bool
	values    []float64
	attempts  state.Attempts
	// patience is the streak of failures that ends the measurement.
	streak, patience int
	lastFailure      *Failure
}

// try takes one sample. It gives no error for a failure that chance can explain.
func (s *side) try(ctx context.Context, seed int32) (value float64, ok bool, err error) {
	if err := ctx.Err(); err != nil {
		return 0, false, err
	}
	value, err = s.sample(ctx, seed)
	if err == nil && !(math.Abs(value) <= LargestValue) {
		err = &Failure{Err: fact.Error("the metric is not a finite number of at most 1e100")}
	}
	s.attempts.Runs++
	if err == nil {
		s.streak, s.patience = 0, flakyStreak
		return value, true, nil
	}
	if failure, isFailure := errors.AsType[*Failure](err); isFailure {
		s.attempts.Failed++
		s.streak, s.lastFailure = s.streak+1, failure
		if failure.Costly {
			s.streak++
		}
		if s.streak < s.patience {
			return 0, false, nil
		}
	}
	return 0, false, &SampleError{Candidate: s.candidate, Err: err}
}

// fill samples a tree that is compared with no other, until the side holds n values.
func (s *side) fill(ctx context.Context, n int) error {
	for len(s.values) < n {
		value, ok, err := s.try(ctx, rand.Int32())
		if err != nil {
			return err
		}
		if ok {
			s.values = append(s.values, value)
		}
	}
	return nil
}

// duel measures a candidate and an incumbent in turns. The values of one pair have the same index on both sides.
type duel struct {
	goal                 Goal
	candidate, incumbent side
	seeds                []int32
	gains                []float64       // one for each complete pair
	took                 []time.Duration // by each sample that gave a number
}

// newDuel is for two trees that have both given numbers before.
func newDuel(goal Goal, candidate, incumbent Sampler) *duel {
	return &duel{
		goal:      goal,
		candidate: side{sample: candidate, candidate: true, patience: flakyStreak},
		incumbent: side{sample: incumbent, patience: flakyStreak},
	}
}

func (d *duel) limit() int { return d.goal.limit(d.took) }

func (d *duel) runs() int { return d.candidate.attempts.Runs + d.incumbent.attempts.Runs }

// extend takes the next sample of one side. A failure may be due to the seed, so it cancels the whole pair.
func (d *duel) extend(ctx context.Context, s *side) error {
	n := len(s.values)
	if n == len(d.seeds) {
		d.seeds = append(d.seeds, rand.Int32())
	}
	started := time.Now()
	value, ok, err := s.try(ctx, d.seeds[n])
	if ok {
		s.values, d.took = append(s.values, value), append(d.took, time.Since(started))
		return nil
	}
	d.seeds = slices.Delete(d.seeds, n, n+1)
	for _, each := range []*side{&d.candidate, &d.incumbent} {
		if n < len(each.values) {
			each.values = slices.Delete(each.values, n, n+1)
		}
	}
	return err
}

// lead samples the candidate ahead of the incumbent, until it has n values.
func (d *duel) lead(ctx context.Context, n int) error {
	for len(d.candidate.values) < n {
		if err := d.extend(ctx, &d.candidate); err != nil {
			return err
		}
	}
	return nil
}

// pair completes one more pair. The sides take turns to go first, so that a steady drift cancels.
func (d *duel) pair(ctx context.Context) error {
	n := len(d.gains)
	first, second := &d.candidate, &d.incumbent
	if n%2 == 1 {
		first, second = second, first
	}
	for len(first.values) <= n || len(second.values) <= n {
		next := first
		if len(first.values) > n {
			next = second
		}
		if err := d.extend(ctx, next); err != nil {
			return err
		}
	}
	d.gains = append(d.gains, d.goal.gain(d.candidate.values[n], d.incumbent.values[n]))
	return nil
}
