package stats

import (
	"context"
	"math"

	"github.com/autosure/autosure/state"
)

// boundErrors is the chance, at each look, of deciding early on the wrong side of a bound. It is this small
// because there may be two hundred looks.
const boundErrors = 0.001

// Bound is a limit on a number.
type Bound struct {
	// Lower says that the number must stay above the limit. Strict says that it must not equal it.
	Lower, Strict bool
	// Limit is a value. If Relative is set, it is a signed share of the base's value.
	Limit    float64
	Relative bool
}

// room is how far value lies within the bound.
func (b Bound) room(value, base float64) float64 {
	limit := b.Limit
	if b.Relative {
		limit = base + b.Limit*math.Abs(base)
	}
	if math.Abs(limit-value) <= roundingError*math.Abs(limit) {
		return 0
	}
	return Goal{Minimize: !b.Lower}.gain(value, limit)
}

// Allows reports whether a value that has no noise keeps the bound.
func (b Bound) Allows(value, base float64) bool { return b.allows(b.room(value, base)) }

func (b Bound) allows(room float64) bool { return room > 0 || room == 0 && !b.Strict }

// Standing says where a candidate lies with respect to a bound.
type Standing struct {
	// Within says on which side the samples fell, and Clear that noise does not explain it.
	Within, Clear bool
	// Change has no From if the bound is not relative.
	Change state.Change
	Runs   int
}

// Within samples a noisy number until it is clear on which side of a bound it lies, or the goal allows no more.
// The base is measured in turns with the candidate, if the bound is relative to it. past is the number's noise.
func Within(ctx context.Context, goal Goal, b Bound, past state.Noise, candidate, base Sampler) (Standing, error) {
	d := newDuel(goal, candidate, base)
	var rooms []float64
	// Both sides' noise is in the room under a relative bound.
	if b.Relative {
		past.Variance *= 1 + (1+b.Limit)*(1+b.Limit)
	}
	for n := 1; ; n++ {
		var change state.Change
		if b.Relative {
			if err := d.pair(ctx); err != nil {
				return Standing{}, err
			}
			change.From = mean(d.incumbent.values)
			rooms = append(rooms, b.room(d.candidate.values[n-1], d.incumbent.values[n-1]))
		} else {
			if err := d.lead(ctx, n); err != nil {
				return Standing{}, err
			}
			rooms = append(rooms, b.room(d.candidate.values[n-1], 0))
		}
		own := spread(rooms)
		noise := pool(past, own)
		if wilder(own, past) || n >= fewestPairs && calmer(own, past) {
			noise = own
		}
		change.To, change.Margin = mean(d.candidate.values), margin(noise, 1/float64(n))
		standing := Standing{Within: b.allows(own.Level), Change: change, Runs: d.runs()}
		if n >= d.limit() {
			standing.Clear = math.Abs(own.Level) >= change.Margin
			return standing, nil
		}
		if n >= fewestPairs && isClear(own.Level, noise, n) {
			standing.Clear = true
			return standing, nil
		}
	}
}

func isClear(room float64, noise state.Noise, n int) bool {
	if noise.Variance == 0 {
		return n >= steadyPairs
	}
	return math.Abs(room) > critical(boundErrors, noise.Freedom)*math.Sqrt(noise.Variance/float64(n))
}
