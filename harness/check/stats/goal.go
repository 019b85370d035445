// Package stats decides whether a change really improves a noisy metric. It starts no process.
//
// Its constants were tuned on the simulations in this package's tests; see docs/internals/measurements.md.
package stats

import (
	"slices"
	"time"
)

const (
	// usualPairs is what a round may take however slow its samples are. It finds gains of 2σ.
	usualPairs = 12
	// mostPairs is what a round may take however cheap its samples are. It finds gains of 0.4σ, and bounds the
	// time that a change without effect takes to be turned down.
	mostPairs = 200
	// LeastBudget is how long a round may be sampled after even the shortest turn.
	LeastBudget = time.Minute
	// LargestValue leaves room to square and sum values without overflow.
	LargestValue = 1e100
)

// Goal says what counts as better, and how much measuring that may take.
type Goal struct {
	Minimize bool
	MinGain  float64 // in the metric's unit
	// MaxSamples bounds the pairs of a round. If it is 0, a round takes as many as fit into Budget.
	MaxSamples int
	Budget     time.Duration
}

// limit gives the most pairs that a round may take, given how long its samples have taken so far.
func (g Goal) limit(took []time.Duration) int {
	if g.MaxSamples > 0 {
		return g.MaxSamples
	}
	if len(took) == 0 || g.Budget == 0 {
		return usualPairs
	}
	// The median leaves out a first sample that had to build its workspace.
	typical := slices.Sorted(slices.Values(took))[(len(took)-1)/2]
	return int(min(max(g.Budget/max(2*typical, 1), usualPairs), mostPairs))
}

// single reports whether samples are so costly that a round gets only one a side.
func (g Goal) single() bool { return g.MaxSamples == 1 }

// gain is how much better value is than other.
func (g Goal) gain(value, other float64) float64 {
	if g.Minimize {
		return other - value
	}
	return value - other
}

// roundingError forgives the error of binary fractions, so that 0.3 - 0.2 meets a MinGain of 0.1.
const roundingError = 1e-9

func (g Goal) worthwhile(gain float64) bool { return gain > 0 && gain >= g.MinGain*(1-roundingError) }
