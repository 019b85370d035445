package stats_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
)

var simulatedRuns = flag.Int("runs", 60, "simulated runs for each cell of the noise table")

const roundsPerRun = 20

// noise makes a machine: a function that measures a true value. One sample's error has a standard deviation of about 1.
type noise struct {
	name    string
	machine func(r *rand.Rand) func(truth float64) float64
}

func additive(draw func(r *rand.Rand) float64) func(*rand.Rand) func(float64) float64 {
	return func(r *rand.Rand) func(float64) float64 {
		return func(truth float64) float64 { return truth + draw(r) }
	}
}

func normal() noise { return noise{"normal", additive((*rand.Rand).NormFloat64)} }

func noises() []noise {
	return []noise{
		normal(),
		{"skewed", additive(func(r *rand.Rand) float64 { return (math.Exp(r.NormFloat64()) - 1.6487) / 2.1612 })},
		{"outliers", additive(func(r *rand.Rand) float64 {
			if r.Float64() < 0.05 {
				return 10 * r.NormFloat64() / 2.4393
			}
			return r.NormFloat64() / 2.4393
		})},
		{"rounded", func(r *rand.Rand) func(float64) float64 {
			const step = 3
			offset := step * r.Float64()
			return func(truth float64) float64 { return step * math.Round((truth+offset+r.NormFloat64()/2)/step) }
		}},
		{"drifting", func(r *rand.Rand) func(float64) float64 {
			drift, trend := 0.0, 0.1*float64(1-2*r.IntN(2))
			return func(truth float64) float64 {
				drift += trend + 0.2*r.NormFloat64()
				return truth + drift + r.NormFloat64()
			}
		}},
	}
}

// machine gives samplers that each take a fixed time on the simulated clock.
type machine struct {
	measure func(truth float64) float64
	takes   time.Duration
}

func (m machine) at(truth float64) stats.Sampler {
	return func(context.Context, int32) (float64, error) {
		time.Sleep(m.takes)
		return m.measure(truth), nil
	}
}

// The settings. A minute holds 30 pairs of cheap samples, and no more than the usual 12 of costly ones.
var (
	byTime = stats.Goal{Minimize: true, Budget: stats.LeastBudget}
	single = stats.Goal{Minimize: true, MaxSamples: 1}
)

const cheap, costly = time.Second, time.Minute

type cell struct{ kept, keptFirst, runs float64 }

// simulate plays whole runs in which every candidate is better than the incumbent by gain.
func simulate(t *testing.T, n noise, goal stats.Goal, takes time.Duration, gain float64) cell {
	var c cell
	for seed := range uint64(*simulatedRuns) {
		host, truth := machine{n.machine(rand.New(rand.NewPCG(seed, 1))), takes}, 1000.0
		m := calibrate(t, goal, host.at(truth))
		for round := range roundsPerRun {
			var decision stats.Decision
			decision, m = compare(t, goal, m, host.at(truth-gain), host.at(truth))
			c.runs += float64(decision.Runs)
			if decision.Keep() {
				c.kept, truth = c.kept+1, truth-gain
				if round == 0 {
					c.keptFirst++
				}
			}
		}
	}
	rounds := float64(*simulatedRuns * roundsPerRun)
	return cell{100 * c.kept / rounds, 100 * c.keptFirst / float64(*simulatedRuns), c.runs / rounds}
}

// oneSampleRule gives the percentage of candidates whose single sample beats the best so far.
func oneSampleRule(n noise, gain float64) float64 {
	kept := 0.0
	for seed := range uint64(*simulatedRuns) {
		measure, truth := n.machine(rand.New(rand.NewPCG(seed, 2))), 1000.0
		best := measure(truth)
		for range roundsPerRun {
			if value := measure(truth - gain); value < best {
				kept, best, truth = kept+1, value, truth-gain
			}
		}
	}
	return 100 * kept / float64(*simulatedRuns*roundsPerRun)
}

// TestNoiseTable holds the judge to its targets. With -v, it and the next tests print the figures of
// docs/internals/measurements.md.
func TestNoiseTable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := "\n| Candidate | Noise | Kept, 1 s samples | In round 1 | Runs | Kept, slow samples | Runs " +
			"| Kept, `--max-samples 1` | Runs | Kept, one-sample rule |\n|---|---|--:|--:|--:|--:|--:|--:|--:|--:|\n"
		for _, row := range []struct {
			name                                           string
			gain, mostKept, leastKept, leastSlow, mostRuns float64
		}{
			{"No real change", 0, 2, 0, 0, 10},
			{"1σ better", 1, 100, 90, 45, 24},
			{"2σ better", 2, 100, 99, 90, 14},
			{"5σ better", 5, 100, 99, 99, 12},
			{"5σ worse", -5, 0, 0, 0, 3},
		} {
			for _, n := range noises() {
				fast, slow := simulate(t, n, byTime, cheap, row.gain), simulate(t, n, byTime, costly, row.gain)
				one := simulate(t, n, single, costly, row.gain)
				table += fmt.Sprintf("| %s | %s | %.1f%% | %.1f%% | %.1f | %.1f%% | %.1f | %.1f%% | %.1f | %.1f%% |\n",
					row.name, n.name, fast.kept, fast.keptFirst, fast.runs, slow.kept, slow.runs, one.kept, one.runs,
					oneSampleRule(n, row.gain))
				weak := fast.kept < row.leastKept || slow.kept < row.leastSlow || slow.runs > row.mostRuns
				if max(fast.kept, slow.kept) > row.mostKept || n.name == "normal" && weak {
					t.Errorf("%s, %s noise: %+v and %+v miss the target %+v", row.name, n.name, fast, slow, row)
				}
				if one.runs > 2 || row.gain <= 0 && one.kept > 2 {
					t.Errorf("%s, %s noise, one sample a side: %+v", row.name, n.name, one)
				}
			}
		}
		t.Log(table)
	})
}

// trials is the size of the tables that have one round in each trial.
func trials() int { return 10 * *simulatedRuns }

// percent repeats a seeded trial, and gives the percentage that came out true.
func percent(trial func(r *rand.Rand) bool) float64 {
	count := 0
	for seed := range uint64(trials()) {
		if trial(rand.New(rand.NewPCG(seed, 4))) {
			count++
		}
	}
	return 100 * float64(count) / float64(trials())
}

func TestSamplingLastsAsLongAsTheTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		goal := stats.Goal{Minimize: true, Budget: 5 * time.Minute}
		for gain, bounds := range map[float64][2]float64{0: {0, 2}, 0.5: {90, 100}} {
			kept := percent(func(r *rand.Rand) bool {
				host := machine{normal().machine(r), cheap}
				m := calibrate(t, goal, host.at(100))
				started := time.Now()
				decision, _ := compare(t, goal, m, host.at(100-gain), host.at(100))
				if took := time.Since(started); took > goal.Budget {
					t.Fatalf("a round was sampled for %v", took)
				}
				return decision.Keep()
			})
			t.Logf("%gσ after a turn of five minutes: %.1f%% kept", gain, kept)
			if kept < bounds[0] || kept > bounds[1] {
				t.Errorf("want %v", bounds)
			}
		}
	})
}

func TestClosingConfirmsWhatWasKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := "\n| Samples | The one kept gain | Confirmed | Pairs |\n|---|--:|--:|--:|\n"
		for _, row := range []struct {
			name        string
			goal        stats.Goal
			takes       time.Duration
			gain, least float64
		}{
			{"1 s", byTime, cheap, 0.7, 95}, {"1 s", byTime, cheap, 1, 97}, {"1 s", byTime, cheap, 5, 100},
			{"slow", byTime, costly, 1, 90}, {"slow", byTime, costly, 2, 98},
			{"`--max-samples 1`", single, costly, 5, 90},
		} {
			pairs := 0
			confirmed := percent(func(r *rand.Rand) bool {
				host := machine{normal().machine(r), row.takes}
				base, result := host.at(100), host.at(100-row.gain)
				var decision stats.Decision
				var m state.Metric
				for !decision.Keep() {
					decision, m = compare(t, row.goal, calibrate(t, row.goal, base), result, base)
				}
				gain, err := stats.Confirm(t.Context(), row.goal, m, result, base)
				pairs += gain.Samples
				return err == nil && gain.Confirmed()
			})
			table += fmt.Sprintf("| %s | %gσ | %.1f%% | %.0f |\n", row.name, row.gain, confirmed,
				float64(pairs)/float64(trials()))
			if confirmed < row.least {
				t.Errorf("%+v: %.1f%% confirmed", row, confirmed)
			}
		}
		t.Log(table)
	})
}

func failing(r *rand.Rand, share float64, s stats.Sampler) stats.Sampler {
	return func(ctx context.Context, seed int32) (float64, error) {
		value, err := s(ctx, seed)
		if r.Float64() < share {
			err = &stats.Failure{Err: errors.New("exit 1")}
		}
		return value, err
	}
}

func TestFailingSamples(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := "\n| Kept work fails | Candidate fails | Kept, no noise | Kept, 5σ gain | Kept, `--max-samples 1`, " +
			"no noise |" +
			"\n|--:|--:|--:|--:|--:|\n"
		for _, row := range []struct{ kept, candidate float64 }{
			{0.01, 0.01}, {0.05, 0.05}, {0.2, 0.2}, {0, 0.2}, {0, 0.5}, {0.2, 0.7},
		} {
			table += fmt.Sprintf("| %g%% | %g%% |", 100*row.kept, 100*row.candidate)
			for _, c := range []struct {
				goal        stats.Goal
				sigma, runs float64 // runs of the candidate that decide if none fails
			}{{byTime, 0, 2}, {byTime, 1, 4}, {single, 0, 1}} {
				kept := percent(func(r *rand.Rand) bool {
					host := machine{func(truth float64) float64 { return truth + c.sigma*r.NormFloat64() }, cheap}
					base := failing(r, row.kept, host.at(100))
					m, err := stats.Calibrate(t.Context(), c.goal, base)
					if err != nil {
						return false
					}
					decision, _, err := stats.Compare(t.Context(), c.goal, m, failing(r, row.candidate, host.at(95)),
						base)
					return err == nil && decision.Keep()
				})
				table += fmt.Sprintf(" %.1f%% |", kept)
				withoutRetries := 100 * math.Pow(1-row.candidate, c.runs)
				if row.kept == row.candidate && kept < 95 {
					t.Errorf("%+v, %+v: only %.1f%% of good rounds were kept", row, c, kept)
				} else if row.kept == 0 && c.goal != single && kept > withoutRetries+4 {
					t.Errorf("%+v, %+v: %.1f%% were kept, and %.1f%% without retries", row, c, kept, withoutRetries)
				}
			}
			table += "\n"
		}
		t.Log(table)
	})
}

func TestGuardUnderNoise(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := "\n| Guard | True change | Passes | Runs |\n|---|--:|--:|--:|\n"
		for _, relative := range []bool{true, false} {
			name, bound := "`<=105`", stats.Bound{Limit: 105}
			if relative {
				name, bound = "`<=+5%`", stats.Bound{Limit: 0.05, Relative: true}
			}
			for _, row := range []struct{ change, least, most float64 }{{0, 99, 100}, {3, 90, 100}, {7, 0, 10},
				{10, 0, 1}} {
				runs := 0
				passes := percent(func(r *rand.Rand) bool {
					host := machine{func(truth float64) float64 { return truth + 5*r.NormFloat64() }, cheap}
					past := calibrate(t, byTime, host.at(100)).Noise
					standing, err := stats.Within(t.Context(), byTime, bound, past, host.at(100+row.change),
						host.at(100))
					runs += standing.Runs
					return err == nil && standing.Within
				})
				table += fmt.Sprintf("| %s | +%g%% | %.1f%% | %.0f |\n", name, row.change, passes,
					float64(runs)/float64(trials()))
				if passes < row.least || passes > row.most {
					t.Errorf("%s, %+v: %.1f%% pass", name, row, passes)
				}
			}
		}
		t.Log(table)
	})
}

func calibrate(t *testing.T, goal stats.Goal, base stats.Sampler) state.Metric {
	m, err := stats.Calibrate(t.Context(), goal, base)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func compare(
	t *testing.T, goal stats.Goal, m state.Metric, candidate, incumbent stats.Sampler,
) (stats.Decision, state.Metric) {
	decision, m, err := stats.Compare(t.Context(), goal, m, candidate, incumbent)
	if err != nil {
		t.Fatal(err)
	}
	return decision, m
}
