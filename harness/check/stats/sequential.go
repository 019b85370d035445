package stats

import (
	"math"

	"github.com/autosure/autosure/state"
)

const (
	// fewestPairs must agree before a noisy candidate is kept, so that one outlier cannot win.
	fewestPairs = 4

	// The shares of changes without effect that the test lets through at all its early looks together, and at its
	// last. Most is saved for the last, where small gains are decided; large ones pass an early look anyway.
	// The sum stays below 2% because the noise is only estimated, and is not always Gaussian.
	earlyFalseKeeps = 0.004
	lastFalseKeeps  = 0.009
	// lookOverlap says how the chances of early looks add up. Looks at growing samples overlap, so that each
	// e-fold growth counts as about this many independent ones (Siegmund's approximation, near 3 standard errors).
	lookOverlap = 1.7

	// lastChance is the fewest standard errors of gain with which a candidate is still sampled just before the
	// limit. One more pair cannot lift a lower score to significance.
	lastChance = 1.6
	// The slack is how far behind a candidate may fall early on. With costly samples a change without effect
	// should be dropped after 4 or 5 pairs, which loses a few of the small gains that 12 pairs could find at all.
	// With cheap samples only time is at stake, and the slack is set to lose 1% of gains of 1σ.
	costlySlack = 0.6
	cheapSlack  = 1.3

	// minGainDoubt is how many standard errors below MinGain a gain may lie and still be sampled: 99.9% one-sided.
	minGainDoubt = 3
	// promising is how many standard errors of gain make an undecided round inconclusive. Changes without effect
	// get that far less than one time in ten.
	promising = 1.3
	// steadyPairs must show the very same gain before that alone decides. A coarsely rounded metric does so by
	// chance in at most 0.25⁶ of rounds.
	steadyPairs = 6
)

// test is one look of a paired sequential t-test. It always decides at the limit.
func (d *duel) test(past state.Noise) Finding {
	pairs, limit := len(d.gains), d.limit()
	isLast := pairs >= limit
	gain, noise := mean(d.gains), d.noiseToJudgeBy(past)
	if noise.Variance == 0 || noise.Freedom == 0 {
		return d.testWithoutNoise(gain, isLast)
	}
	stderr := math.Sqrt(2 * noise.Variance / float64(pairs))
	score := gain / stderr
	significant := score > lastChance && score > critical(falseKeeps(pairs, limit), noise.Freedom)
	tooSmall := d.goal.MinGain > 0 && gain+minGainDoubt*stderr < d.goal.MinGain
	switch {
	case significant && d.goal.worthwhile(gain) && (isLast || pairs >= fewestPairs):
		return Better
	case !isLast && !tooSmall && !hopeless(score, noise.Freedom, pairs, limit):
		return undecided
	case significant:
		return TooSmall
	case score > promising && !tooSmall:
		return Inconclusive
	}
	return shortfall(gain, stderr*critical(lastFalseKeeps, noise.Freedom))
}

// testWithoutNoise is for pairs that all differ by the same amount, as they do when the seed is the only noise.
func (d *duel) testWithoutNoise(gain float64, isLast bool) Finding {
	pairs := len(d.gains)
	switch {
	case pairs < steadyPairs && !isLast:
		return undecided
	case gain <= 0:
		return shortfall(gain, 0)
	case !d.goal.worthwhile(gain):
		return TooSmall
	case pairs < fewestPairs:
		return Inconclusive
	}
	return Better
}

// falseKeeps gives the share of changes without effect that one look may let through.
func falseKeeps(pairs, limit int) float64 {
	if pairs >= limit {
		return lastFalseKeeps
	}
	growth := max(1, float64(limit)/fewestPairs)
	return earlyFalseKeeps / (1 + lookOverlap*math.Log(growth))
}

// hopeless is Wald's lower boundary: a straight line from the slack to lastChance, under the sum of the gains so
// far. A higher limit stretches it, and so waits for smaller gains. An uncertain noise lowers it.
func hopeless(score, freedom float64, pairs, limit int) bool {
	slack := costlySlack
	if limit > usualPairs {
		slack = cheapSlack
	}
	progress := float64(pairs) / float64(limit)
	return score*math.Sqrt(progress) < (lastChance+slack)*progress-slack-1/freedom
}

// noiseToJudgeBy pools the round's noise with the past, unless the two clearly differ.
func (d *duel) noiseToJudgeBy(past state.Noise) state.Noise {
	own := d.noise()
	if wilder(own, past) || len(d.gains) >= fewestPairs && calmer(own, past) {
		return own
	}
	return pool(past, own)
}
