package stats

import (
	"context"
	"math"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

const (
	// staleRounds is how long a single sample may be turned down against a remembered value. A machine that has
	// slowed down would otherwise make every candidate lose.
	staleRounds = 3
	// clearlyWorse is how many σ below the remembered value a single sample is called worse, and not just no better.
	clearlyWorse = 3
	// singleLead is how many σ a single sample must also beat the remembered value by. A lone pair can be won by the
	// incumbent's bad luck, which its earlier samples would show.
	singleLead = 2
	// steadyRepeats is how often the winner of a deterministic metric runs: the base may only have looked
	// deterministic, or the change may not be.
	steadyRepeats = 2
)

// Finding is what the samples say about a candidate.
type Finding int

// The findings. Only Better keeps a candidate.
const (
	undecided Finding = iota
	Better
	Worse
	TooSmall     // better, but by less than MinGain
	Indistinct   // nothing speaks for it
	Inconclusive // it looks better, and the samples ran out before they showed it
	Unreliable   // better, but the command fails more often with it
)

// Decision is the verdict on one candidate's metric.
type Decision struct {
	Finding Finding
	// Change goes from the incumbent's samples, or what is remembered of them, to the candidate's.
	Change state.Change
	Runs   int        // of the metric command, on both sides
	Why    *fact.Fact // one line, for the user and for the agent's next prompt
	// Failure is the candidate's last, if it had any.
	Failure *Failure
}

// Keep reports whether the candidate is really better.
func (d Decision) Keep() bool { return d.Finding == Better }

// Compare samples the candidate against the incumbent until it can decide. The Metric that it
// returns holds what the round taught, and replaces m whatever the verdict.
func Compare(
	ctx context.Context, goal Goal, m state.Metric, candidate, incumbent Sampler,
) (Decision, state.Metric, error) {
	d := newDuel(goal, candidate, incumbent)
	if m.Attempts.Failed == 0 {
		d.candidate.patience = plainStreak
	}
	found, err := d.decide(ctx, m)
	if err != nil {
		return Decision{}, m, err
	}
	decision := Decision{Finding: found, Change: d.change(m), Runs: d.runs(), Failure: d.candidate.lastFailure}
	decision.Why = d.explain(decision, m)
	learnt := d.learn(m, decision.Keep())
	if decision.Keep() && !goal.single() && outgrown(learnt) {
		fresh := side{sample: candidate, candidate: true, patience: flakyStreak}
		learnt, err = measure(ctx, goal, &fresh, learnt)
		if err != nil {
			return Decision{}, m, err
		}
		decision.Runs += fresh.attempts.Runs
	}
	return decision, learnt, nil
}

func (d *duel) decide(ctx context.Context, m state.Metric) (Finding, error) {
	found, err := d.shortcut(ctx, m)
	for err == nil && found == undecided {
		if err = d.pair(ctx); err == nil {
			found = d.test(m.Noise)
		}
	}
	if err != nil || found != Better {
		return found, err
	}
	if d.goal.single() && m.Samples > 0 && d.goal.gain(d.candidate.values[0], m.Level()) < singleLead*m.Sigma() {
		return Inconclusive, nil
	}
	if unreliable, err := d.failsMoreOften(ctx, m.Attempts); unreliable || err != nil {
		return Unreliable, err
	}
	return Better, nil
}

// shortcut decides what needs no fresh sample of the incumbent.
func (d *duel) shortcut(ctx context.Context, m state.Metric) (Finding, error) {
	if err := d.lead(ctx, 1); err != nil {
		return undecided, err
	}
	gain := d.goal.gain(d.candidate.values[0], m.Level())
	if m.Noise.Variance > 0 {
		remembered := m.Samples > 0 && m.Stale < staleRounds
		if d.goal.single() && remembered && gain <= 0 {
			return shortfall(gain, clearlyWorse*m.Sigma()), nil
		}
		return undecided, nil
	}
	if gain <= 0 {
		return shortfall(gain, 0), nil
	}
	if !d.goal.worthwhile(gain) {
		return TooSmall, nil
	}
	err := d.lead(ctx, min(steadyRepeats, d.limit()))
	if err != nil || spread(d.candidate.values).Variance > 0 {
		return undecided, err
	}
	return Better, nil
}

func shortfall(gain, margin float64) Finding {
	if gain < -margin {
		return Worse
	}
	return Indistinct
}

// change sums up the samples. A candidate that was turned down without a pair is compared with what is remembered.
func (d *duel) change(m state.Metric) state.Change {
	change := state.Change{Name: m.Name, Unit: m.Unit, From: m.Level(), To: mean(d.candidate.values)}
	pairs := len(d.gains)
	if pairs == 0 {
		change.Margin = margin(m.Noise, 1+1/float64(max(1, m.Samples)))
		return change
	}
	change.From, change.To = mean(d.incumbent.values[:pairs]), mean(d.candidate.values[:pairs])
	change.Margin = margin(d.noiseToJudgeBy(m.Noise), 2/float64(pairs))
	return change
}

func (d *duel) explain(decision Decision, m state.Metric) *fact.Fact {
	finding := func(words *fact.Fact) *fact.Fact { return fact.Of("{1}: {2}", DescribeChange(decision.Change), words) }
	var why *fact.Fact
	switch decision.Finding {
	case Better:
		why = fact.Of("better")
	case Worse:
		why = fact.Of("worse")
	case TooSmall:
		why = fact.Of("better, but by less than --min-gain {1}", d.goal.MinGain)
	case Unreliable:
		own, kept := d.candidate.attempts, m.Attempts.Plus(d.incumbent.attempts)
		return finding(fact.Of("better, but the metric command failed in {1} of {2} runs with this change, "+
			"and in {3} of {4} without it", own.Failed, own.Runs, kept.Failed, kept.Runs))
	case Inconclusive:
		return finding(fact.Of("perhaps better, but not shown in {1} runs. A larger gain or a steadier metric "+
			"would settle it, or about --max-samples {2}", decision.Runs, d.pairsToSettle(m.Noise)))
	default:
		if decision.Change.Margin == 0 && decision.Change.From == decision.Change.To {
			return finding(fact.Of("no change"))
		}
		why = fact.Of("within the noise")
	}
	if decision.Change.Margin > 0 {
		why = fact.Of("{1} ({2} runs)", why, decision.Runs)
	}
	return finding(why)
}

// pairsToSettle gives the pairs with which a gain of the measured size would be kept nine times in ten.
func (d *duel) pairsToSettle(past state.Noise) int {
	const (
		errors = 2.4 + 1.3 // standard errors: those that the last look demands, and those that give 90% power
		most   = 1000      // that --max-samples allows
	)
	needed := pairsFor(mean(d.gains), d.noiseToJudgeBy(past).Variance, errors)
	return int(min(max(needed, 2*float64(len(d.gains)), fewestPairs), most))
}

// pairsFor gives the pairs at which gain is so many standard errors.
func pairsFor(gain, variance, errors float64) float64 {
	return math.Ceil(2 * variance * (errors / gain) * (errors / gain))
}
