package stats

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/autosure/autosure/state"
)

const (
	// fewestPairs must agree before a noisy candidate is kept, so that one outlier cannot win.
	fewestPairs = 4
	// falseKeeps is the share of changes without effect that the test is built to let through.
	falseKeeps = 0.01
	// staleRounds is how long a single sample may be turned down against a remembered value.
	staleRounds = 3
)

// Decision is the verdict on one candidate's metric.
type Decision struct {
	Keep  bool
	Value float64 // the mean of the candidate's samples
	Runs  int     // of the metric command, on both sides
	Why   string  // one line, for the user and for the agent's next prompt
}

type finding int

const (
	undecided finding = iota
	better
	worse
	tooSmall
	indistinct
)

// Compare samples the candidate against the incumbent until it can decide. The Metric that it
// returns holds what the round taught, and replaces m whatever the verdict.
func Compare(ctx context.Context, goal Goal, m state.Metric, candidate, incumbent Sampler) (Decision, state.Metric, error) {
	d := newDuel(goal, candidate, incumbent)
	found, err := d.shortcut(ctx, m)
	for err == nil && found == undecided {
		if err = d.pair(ctx); err == nil {
			found = d.test(m.Noise)
		}
		// A lone pair can be won by the incumbent's bad luck, which its earlier samples would show.
		if found == better && goal.limit() == 1 && m.Samples > 0 && goal.gain(d.candidate.values[0], m.Best) < 2*m.Sigma() {
			found = indistinct
		}
	}
	if err != nil {
		return Decision{}, m, err
	}
	decision := Decision{Keep: found == better, Value: mean(d.candidate.values), Runs: len(d.candidate.values) + len(d.incumbent.values)}
	learnt := d.learn(m, decision.Keep)
	decision.Why = d.explain(found, m)
	if decision.Keep && goal.limit() > 1 && outgrown(learnt) {
		fresh := side{sample: candidate, candidate: true}
		if learnt, err = measure(ctx, goal, &fresh, learnt); err != nil {
			return Decision{}, m, err
		}
		decision.Runs += len(fresh.values)
	}
	return decision, learnt, nil
}

// shortcut decides what needs no fresh sample of the incumbent.
func (d *duel) shortcut(ctx context.Context, m state.Metric) (finding, error) {
	if err := d.candidate.fill(ctx, 1); err != nil {
		return undecided, err
	}
	gain := d.goal.gain(d.candidate.values[0], m.Best)
	if m.Noise.Variance > 0 {
		if d.goal.limit() == 1 && gain <= 0 && m.Samples > 0 && m.Stale < staleRounds {
			return shortfall(gain, 3*m.Sigma()), nil
		}
		return undecided, nil
	}
	if gain > 0 && !d.goal.worthwhile(gain) {
		return tooSmall, nil
	}
	if gain <= 0 {
		return shortfall(gain, 0), nil
	}
	// A winner must repeat itself: the base may only have looked deterministic, or the change may not be.
	if err := d.candidate.fill(ctx, min(2, d.goal.limit())); err != nil || spread(d.candidate.values).Variance > 0 {
		return undecided, err
	}
	return better, nil
}

func shortfall(gain, margin float64) finding {
	if gain < -margin {
		return worse
	}
	return indistinct
}

// test is one look of a paired sequential t-test. It always decides at the sample limit.
func (d *duel) test(past state.Noise) finding {
	pairs, limit := float64(len(d.gains)), float64(d.goal.limit())
	noise := pool(past, d.noise())
	if wilder(d.noise(), past) {
		noise = d.noise()
	}
	if noise.Variance == 0 || noise.Freedom == 0 {
		if pairs < limit {
			return undecided
		}
		return indistinct
	}
	gain, stderr := mean(d.gains), math.Sqrt(2*noise.Variance/pairs)
	first := min(fewestPairs, limit)
	// Looks at growing samples overlap, so their chances add up with the logarithm of their number.
	significant := gain > 2*stderr && gain > stderr*critical(falseKeeps/(1+1.7*math.Log(limit/first)), noise.Freedom)
	// Wald's lower boundary, stretched so that a higher limit waits for smaller gains.
	progress := pairs / limit
	hopeless := gain/stderr*math.Sqrt(progress) < 2.2*progress-0.6-1/noise.Freedom
	switch {
	case significant && pairs >= first && d.goal.worthwhile(gain):
		return better
	case pairs < limit && !hopeless && (d.goal.MinGain == 0 || gain+3*stderr >= d.goal.MinGain):
		return undecided
	case significant:
		return tooSmall
	}
	return shortfall(gain, stderr*critical(falseKeeps, noise.Freedom))
}

// learn updates m from the round. Only trees that stay teach the noise: an erratic loser would
// otherwise blunt the test for the rest of the run.
func (d *duel) learn(m state.Metric, kept bool) state.Metric {
	held := d.incumbent.values
	switch wild := wilder(d.noise(), m.Noise); {
	case wild && kept:
		m.Noise = spread(d.candidate.values)
	case m.Noise.Variance == 0:
		m.Noise = pool(m.Noise, spread(slices.Concat(held, []float64{m.Best})))
	case wild:
		m.Noise = pool(m.Noise, spread(held))
	case d.goal.limit() == 1 && len(held) == 1 && m.Samples > 0:
		miss := held[0] - m.Best
		m.Noise = pool(m.Noise, state.Noise{Variance: miss * miss / (1 + 1/float64(m.Samples)), Freedom: 1})
	case len(held) > 0:
		m.Noise = pool(m.Noise, d.noise())
	}
	m = refine(m, held)
	if !kept {
		return m
	}
	m.Best, m.Samples, m.Stale = mean(d.candidate.values), 0, 0
	if d.goal.limit() == 1 && outgrown(m) {
		// With no samples to spare, assume the worse of constant and proportional noise.
		if growth := m.Best / m.Noise.Level; m.Noise.Level != 0 && math.Abs(growth) > 1 {
			m.Noise.Variance *= growth * growth
		}
		m.Noise.Level = m.Best
	}
	return m
}

// outgrown reports whether the value has moved so far that noise which scales with it would be misjudged.
func outgrown(m state.Metric) bool {
	now, then := math.Abs(m.Best), math.Abs(m.Noise.Level)
	return m.Sigma() > 0 && math.Abs(now-then) > 10*m.Sigma() && max(now, then) > 1.5*min(now, then)
}

func (d *duel) explain(found finding, m state.Metric) string {
	value, other := mean(d.candidate.values), m.Best
	if len(d.incumbent.values) > 0 {
		other = mean(d.incumbent.values)
	}
	sigma := max(m.Sigma(), math.Sqrt(spread(d.candidate.values).Variance))
	why := fmt.Sprintf("%s %s against %s: ", label(m), Format(value, m), Format(other, m))
	switch {
	case found == better:
		why += "better"
	case found == worse:
		why += "worse"
	case found == tooSmall:
		why += fmt.Sprintf("better, but by less than --min-gain %g", d.goal.MinGain)
	case sigma == 0:
		why += "no change"
	default:
		why += "within the noise"
	}
	if sigma > 0 {
		why += fmt.Sprintf(" (noise ±%s, %d runs)", rounded(sigma, sigma), len(d.candidate.values)+len(d.incumbent.values))
	}
	if m.Name == "" {
		return why[1:]
	}
	return why
}
