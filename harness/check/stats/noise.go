package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/autosure/autosure/state"
)

const (
	// noiseMemory caps the weight of the past, in degrees of freedom, so that the pool follows a
	// machine that grows busier or calmer.
	noiseMemory = 60
	// The chances below which a round's noise is taken to differ from the past. To miss a wilder round risks a false
	// keep, and to miss a calmer one only a gain, so the first is suspected sooner.
	wilderChance = 0.02
	calmerChance = 0.0002
	// intervalTail leaves 95% between the two ends of an interval.
	intervalTail = 0.025
)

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
	if total == 0 || fresh.Freedom == 0 {
		return past
	}
	past.Variance = (past.Variance*past.Freedom + fresh.Variance*fresh.Freedom) / total
	past.Freedom = min(total, noiseMemory)
	return past
}

// wilder reports whether fresh scatters too much to be the same noise as past.
func wilder(fresh, past state.Noise) bool { return chanceOfScatter(fresh, past) < wilderChance }

// calmer reports whether fresh scatters too little to be the same noise as past.
func calmer(fresh, past state.Noise) bool {
	return fresh.Freedom > 0 && chanceOfScatter(past, fresh) < calmerChance
}

// chanceOfScatter is the chance that a would scatter so much more than b if both had the same noise:
// the upper tail of Fisher's F distribution.
func chanceOfScatter(a, b state.Noise) float64 {
	if a.Freedom == 0 || a.Variance == 0 {
		return 1
	}
	x := b.Freedom * b.Variance / (b.Freedom*b.Variance + a.Freedom*a.Variance)
	if x == 0 {
		return 0
	}
	return mathext.RegIncBeta(b.Freedom/2, a.Freedom/2, x)
}

// critical is the value that Student's t exceeds with the given chance, which is below one half.
func critical(chance, freedom float64) float64 {
	x := mathext.InvRegIncBeta(freedom/2, 0.5, 2*chance)
	return math.Sqrt(freedom * (1 - x) / x)
}

// margin is half the 95% interval of an estimate whose variance is the given share of one sample's.
func margin(noise state.Noise, share float64) float64 {
	if noise.Variance == 0 || noise.Freedom == 0 {
		return 0
	}
	return critical(intervalTail, noise.Freedom) * math.Sqrt(noise.Variance*share)
}
