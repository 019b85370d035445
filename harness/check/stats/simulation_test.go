package stats_test

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
)

var simulatedRuns = flag.Int("runs", 150, "simulated runs for each cell of the noise table")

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

func sampler(measure func(float64) float64, truth float64) stats.Sampler {
	return func(context.Context) (float64, error) { return measure(truth), nil }
}

type cell struct{ kept, keptFirst, runs, oneSample float64 }

// simulate plays whole runs in which every candidate is better than the incumbent by gain, under
// the judge and under the rule "keep it if one sample beats the best so far".
func simulate(t *testing.T, n noise, goal stats.Goal, gain float64) cell {
	t.Helper()
	var c cell
	for seed := range uint64(*simulatedRuns) {
		measure, truth := n.machine(rand.New(rand.NewPCG(seed, 1))), 1000.0
		m := calibrate(t, goal, sampler(measure, truth))
		for round := range roundsPerRun {
			var decision stats.Decision
			decision, m = compare(t, goal, m, sampler(measure, truth-gain), sampler(measure, truth))
			c.runs += float64(decision.Runs)
			if decision.Keep {
				c.kept, truth = c.kept+1, truth-gain
				if round == 0 {
					c.keptFirst++
				}
			}
		}
		measure, truth = n.machine(rand.New(rand.NewPCG(seed, 2))), 1000.0
		for round, best := 0, measure(truth); round < roundsPerRun; round++ {
			if value := measure(truth - gain); value < best {
				c.oneSample, best, truth = c.oneSample+1, value, truth-gain
			}
		}
	}
	rounds := float64(*simulatedRuns * roundsPerRun)
	return cell{100 * c.kept / rounds, 100 * c.keptFirst / float64(*simulatedRuns), c.runs / rounds, 100 * c.oneSample / rounds}
}

// TestNoiseTable holds the judge to its targets. With -v it prints the table of docs/judging.md.
func TestNoiseTable(t *testing.T) {
	var table strings.Builder
	table.WriteString("\n| Candidate | Noise | Kept | Kept in round 1 | Metric runs | Kept, `--max-samples 1` | Metric runs | Kept, one-sample rule |\n|---|---|--:|--:|--:|--:|--:|--:|\n")
	for _, row := range []struct {
		name                                string
		gain, mostKept, leastKept, mostRuns float64
	}{
		{"No real change", 0, 2, 0, 10},
		{"1σ better", 1, 100, 0, 24},
		{"2σ better", 2, 100, 90, 12},
		{"5σ better", 5, 100, 99, 12},
		{"5σ worse", -5, 0, 0, 3},
	} {
		for _, n := range noises() {
			c := simulate(t, n, stats.Goal{Minimize: true}, row.gain)
			single := simulate(t, n, stats.Goal{Minimize: true, MaxSamples: 1}, row.gain)
			fmt.Fprintf(&table, "| %s | %s | %.1f%% | %.1f%% | %.1f | %.1f%% | %.1f | %.1f%% |\n",
				row.name, n.name, c.kept, c.keptFirst, c.runs, single.kept, single.runs, c.oneSample)
			if c.kept > row.mostKept || n.name == "normal" && (c.kept < row.leastKept || c.runs > row.mostRuns) {
				t.Errorf("%s, %s noise: %+v misses the target %+v", row.name, n.name, c, row)
			}
			if single.runs > 2 || row.gain <= 0 && single.kept > 2 {
				t.Errorf("%s, %s noise, one sample a side: %+v", row.name, n.name, single)
			}
		}
	}
	t.Log(table.String())
}

func calibrate(t *testing.T, goal stats.Goal, base stats.Sampler) state.Metric {
	m, err := stats.Calibrate(t.Context(), goal, base)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func compare(t *testing.T, goal stats.Goal, m state.Metric, candidate, incumbent stats.Sampler) (stats.Decision, state.Metric) {
	decision, m, err := stats.Compare(t.Context(), goal, m, candidate, incumbent)
	if err != nil {
		t.Fatal(err)
	}
	return decision, m
}
