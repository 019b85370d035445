package stats_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
)

// cycle gives the values in turn, over and over.
func cycle(values ...float64) stats.Sampler {
	next := -1
	return func(context.Context) (float64, error) {
		next++
		return values[next%len(values)], nil
	}
}

func gaussian(r *rand.Rand, mean, sigma float64) stats.Sampler {
	return func(context.Context) (float64, error) { return mean + sigma*r.NormFloat64(), nil }
}

// expectShare repeats a seeded trial, and checks the percentage of them that came out true.
func expectShare(t *testing.T, what string, low, high float64, trial func(r *rand.Rand) bool) {
	t.Helper()
	const trials = 3000
	share := 0.0
	for seed := range uint64(trials) {
		if trial(rand.New(rand.NewPCG(seed, 3))) {
			share += 100.0 / trials
		}
	}
	if t.Logf("%s: %.1f%%", what, share); share < low || share > high+1e-6 {
		t.Errorf("%s: want %g%% to %g%%", what, low, high)
	}
}

func TestDeterministicMetric(t *testing.T) {
	for _, c := range []struct {
		goal  stats.Goal
		value float64
		keep  bool
		runs  int
		why   string
	}{
		{stats.Goal{Minimize: true}, 0.29999, true, 2, "0.29999 against 0.3: better"},
		{stats.Goal{Minimize: true}, 0.3, false, 1, "no change"},
		{stats.Goal{Minimize: true}, 0.4, false, 1, "worse"},
		{stats.Goal{}, 0.4, true, 2, "better"},
		{stats.Goal{MaxSamples: 1}, 0.4, true, 1, "better"},
		{stats.Goal{Minimize: true, MinGain: 0.1}, 0.2, true, 2, "better"},
		{stats.Goal{Minimize: true, MinGain: 0.1}, 0.21, false, 1, "--min-gain 0.1"},
	} {
		got, m := compare(t, c.goal, calibrate(t, c.goal, cycle(0.3)), cycle(c.value), cycle(0.3))
		if got.Keep != c.keep || got.Runs != c.runs || got.Value != c.value || !strings.Contains(got.Why, c.why) {
			t.Errorf("%+v: got %+v", c, got)
		}
		if m.Sigma() != 0 || m.Baseline != 0.3 || (m.Best == c.value) != (c.keep || c.value == 0.3) {
			t.Errorf("%+v: learnt %+v", c, m)
		}
	}
}

func TestNoiseThatTheBaseHides(t *testing.T) {
	goal := stats.Goal{Minimize: true}
	firstRound := func(base, candidate stats.Sampler) bool {
		decision, _ := compare(t, goal, calibrate(t, goal, base), candidate, base)
		return decision.Keep
	}
	for _, flips := range []float64{0.05, 0.3, 0.5} {
		expectShare(t, "coarse rounding, no change", 0, 2, func(r *rand.Rand) bool {
			coarse := func(context.Context) (float64, error) { return math.Floor(42 - flips + r.Float64()), nil }
			return firstRound(coarse, coarse)
		})
	}
	expectShare(t, "steady base, erratic candidate", 0, 2, func(r *rand.Rand) bool { return firstRound(cycle(100), gaussian(r, 100, 1)) })
	expectShare(t, "calm base, candidate ten times as noisy", 0, 4, func(r *rand.Rand) bool { return firstRound(gaussian(r, 100, 1), gaussian(r, 100, 10)) })
	expectShare(t, "steady base, erratic but far better", 99, 100, func(r *rand.Rand) bool { return firstRound(cycle(100), gaussian(r, 90, 1)) })
}

func TestErraticLoserLeavesTheNoiseAlone(t *testing.T) {
	goal := stats.Goal{Minimize: true}
	decision, m := compare(t, goal, calibrate(t, goal, cycle(100)), cycle(99, 140, 120), cycle(100))
	if decision.Keep || m.Sigma() != 0 {
		t.Errorf("got %+v, %+v", decision, m)
	}
}

func TestNoiseThatScalesWithTheValue(t *testing.T) {
	afterLeap := func(r *rand.Rand, goal stats.Goal, leap, next float64) bool {
		at := func(value float64) stats.Sampler { return gaussian(r, value, value/100) }
		_, m := compare(t, goal, calibrate(t, goal, at(100)), at(leap), at(100))
		decision, _ := compare(t, goal, m, at(next), at(leap))
		return decision.Keep
	}
	expectShare(t, "3σ better after a hundredfold fall", 90, 100, func(r *rand.Rand) bool { return afterLeap(r, stats.Goal{Minimize: true}, 1, 0.97) })
	expectShare(t, "no change after a hundredfold rise", 0, 2, func(r *rand.Rand) bool { return afterLeap(r, stats.Goal{}, 1e4, 1e4) })
	expectShare(t, "the same with one sample", 0, 2, func(r *rand.Rand) bool { return afterLeap(r, stats.Goal{MaxSamples: 1}, 1e4, 1e4) })
}

func TestLuckIsNotTheBar(t *testing.T) {
	lucky := state.Metric{Baseline: 110, Best: 90, Noise: state.Noise{Variance: 1, Freedom: 30, Level: 100}}
	for _, goal := range []stats.Goal{{Minimize: true}, {Minimize: true, MaxSamples: 1}} {
		if decision, _ := compare(t, goal, lucky, cycle(95, 94, 96), cycle(100, 101, 99)); !decision.Keep {
			t.Errorf("a real gain was held against a lucky record: %+v", decision)
		}
		if _, m := compare(t, goal, lucky, cycle(120), cycle(100)); m.Best != 100 || m.Baseline != 110 {
			t.Errorf("fresh samples did not replace the lucky ones: %+v", m)
		}
	}
}

func TestMinGainUnderNoise(t *testing.T) {
	goal := stats.Goal{MinGain: 6}
	keeps := func(gain float64) func(*rand.Rand) bool {
		return func(r *rand.Rand) bool {
			decision, _ := compare(t, goal, calibrate(t, goal, gaussian(r, 100, 1)), gaussian(r, 100+gain, 1), gaussian(r, 100, 1))
			return decision.Keep
		}
	}
	expectShare(t, "half of the least gain", 0, 1, keeps(3))
	expectShare(t, "well above it", 97, 100, keeps(9))
}

func TestColdFirstRunIsLeftOut(t *testing.T) {
	if m := calibrate(t, stats.Goal{}, cycle(900, 10, 11, 9, 10, 10)); m.Baseline != 10 || m.Sigma() > 1 {
		t.Errorf("got %+v", m)
	}
}

func TestSampleErrorsNameTheirSide(t *testing.T) {
	crash := errors.New("exit 1")
	failing := func(context.Context) (float64, error) { return 0, crash }
	m := calibrate(t, stats.Goal{}, cycle(1, 2))
	if _, _, err := stats.Compare(t.Context(), stats.Goal{}, m, failing, cycle(1)); !stats.CandidateFailed(err) || !errors.Is(err, crash) {
		t.Errorf("candidate: %v", err)
	}
	if _, _, err := stats.Compare(t.Context(), stats.Goal{}, m, cycle(1), failing); stats.CandidateFailed(err) || !errors.Is(err, crash) {
		t.Errorf("incumbent: %v", err)
	}
	if _, _, err := stats.Compare(t.Context(), stats.Goal{}, m, cycle(math.NaN()), cycle(1)); !stats.CandidateFailed(err) {
		t.Errorf("NaN: %v", err)
	}
}

func TestReached(t *testing.T) {
	reached := func(m state.Metric, target float64, kept stats.Sampler) bool {
		met, _, err := stats.Reached(t.Context(), stats.Goal{}, m, target, kept)
		if err != nil {
			t.Fatal(err)
		}
		return met
	}
	if exact := (state.Metric{Best: 5}); !reached(exact, 5, nil) || reached(exact, 5.1, nil) {
		t.Error("a deterministic metric is compared as it stands")
	}
	noisy := state.Metric{Best: 100, Noise: state.Noise{Variance: 1, Freedom: 10}}
	if !reached(noisy, 100, cycle(100)) || reached(noisy, 100, cycle(500, 98, 99, 98, 99, 98, 99, 98, 99, 98, 99, 98)) {
		t.Error("a ceiling met every time counts, and one lucky sample does not")
	}
	expectShare(t, "1σ short", 0, 1, func(r *rand.Rand) bool { return reached(noisy, 100, gaussian(r, 99, 1)) })
	expectShare(t, "2σ past", 99, 100, func(r *rand.Rand) bool { return reached(noisy, 100, gaussian(r, 102, 1)) })
}

func TestConfirm(t *testing.T) {
	confirm := func(goal stats.Goal, m state.Metric, result, base stats.Sampler) state.Gain {
		gain, err := stats.Confirm(t.Context(), goal, m, result, base)
		if err != nil {
			t.Fatal(err)
		}
		return gain
	}
	for _, goal := range []stats.Goal{{Minimize: true}, {Minimize: true, MaxSamples: 1}} {
		expectShare(t, "the interval holds the true gain", 93.5, 96.5, func(r *rand.Rand) bool {
			gain := confirm(goal, calibrate(t, goal, gaussian(r, 100, 1)), gaussian(r, 97, 1), gaussian(r, 100, 1))
			return gain.Low < 3 && 3 < gain.High
		})
	}
	m := state.Metric{MetricForm: state.MetricForm{Name: "size", Unit: "kB"}, Baseline: 40, Best: 30}
	gain := confirm(stats.Goal{Minimize: true}, m, cycle(30), cycle(40))
	if got := stats.DescribeGain(gain, m); gain.Samples != 1 || got != "size 40 kB → 30 kB, 25.0% better (measured afresh; deterministic)" {
		t.Errorf("got %+v: %s", gain, got)
	}
}

func TestMetricSurvivesTheJournal(t *testing.T) {
	m := calibrate(t, stats.Goal{}, cycle(0.1, 0.7, 0.3))
	m.MetricForm = state.MetricForm{Name: "time", Unit: "ms", Comma: "decimal"}
	data, err := toml.Marshal(m)
	var back state.Metric
	if err = errors.Join(err, toml.Unmarshal(data, &back)); err != nil || back != m {
		t.Errorf("%+v came back as %+v: %v", m, back, err)
	}
}
