package stats

import (
	"cmp"
	"math"
	"slices"

	"github.com/autosure/autosure/state"
)

// movedTail makes one in five hundred numbers that stand still look as if they had moved. A command may print dozens.
const movedTail = 0.001

// Summary gives what samples of one tree show about a number: their mean as the Level, and their noise.
func Summary(values []float64) state.Noise { return spread(values) }

// Moved compares the candidate's samples of a number with those of the kept work, and reports whether they differ
// by more than noise. The two lists are pairs. If kept is empty, what is known of the number stands in for it.
func Moved(known state.Number, candidate, kept []float64) (state.Change, bool) {
	change := state.Change{Name: known.Name, Unit: known.Unit, From: known.Kept, To: mean(candidate)}
	own, share := spread(candidate), 1/float64(len(candidate))+1/(known.Noise.Freedom+1)
	if len(kept) > 0 {
		differences := make([]float64, len(kept))
		for i := range kept {
			differences[i] = candidate[i] - kept[i]
		}
		own = spread(differences)
		own.Variance /= 2
		change.From, share = mean(kept), 2/float64(len(kept))
	}
	// The number's first noise is never refined, so a round's own is better once there is enough of it.
	noise := own
	if own.Freedom < known.Noise.Freedom {
		noise = pool(known.Noise, own)
	}
	change.Margin = margin(noise, share)
	if change.Margin == 0 {
		return change, change.From != change.To
	}
	return change, math.Abs(change.To-change.From) > critical(movedTail, noise.Freedom)*math.Sqrt(noise.Variance*share)
}

// MovedSinceBase gives the numbers beside the metric that the kept work has moved, from the samples that judged it.
func MovedSinceBase(m state.Metric) []state.Change {
	var changes []state.Change
	for _, number := range m.Others {
		now := number.Kept
		number.Kept = number.Baseline
		if change, moved := Moved(number, []float64{now}, nil); moved {
			changes = append(changes, change)
		}
	}
	LargestFirst(changes)
	return changes
}

// LargestFirst orders changes by their share of the larger of their two values.
func LargestFirst(changes []state.Change) {
	size := func(c state.Change) float64 { return math.Abs(c.To-c.From) / max(math.Abs(c.From), math.Abs(c.To)) }
	slices.SortStableFunc(changes, func(a, b state.Change) int { return cmp.Compare(size(b), size(a)) })
}
