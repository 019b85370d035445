package stats_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
)

// cycle gives the values in turn, over and over.
func cycle(values ...float64) stats.Sampler {
	next := -1
	return func(context.Context, int32) (float64, error) {
		next++
		return values[next%len(values)], nil
	}
}

func gaussian(r *rand.Rand, mean, sigma float64) stats.Sampler {
	return func(context.Context, int32) (float64, error) { return mean + sigma*r.NormFloat64(), nil }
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
	t.Logf("%s: %.1f%%", what, share)
	if share < low || share > high+1e-6 {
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
		{stats.Goal{Minimize: true}, 0.29999, true, 2, "0.3 → 0.29999, −0.0033%: better"},
		{stats.Goal{Minimize: true}, 0.3, false, 1, "no change"},
		{stats.Goal{Minimize: true}, 0.4, false, 1, "worse"},
		{stats.Goal{}, 0.4, true, 2, "better"},
		{stats.Goal{MaxSamples: 1}, 0.4, true, 1, "better"},
		{stats.Goal{Minimize: true, MinGain: 0.1}, 0.2, true, 2, "better"},
		{stats.Goal{Minimize: true, MinGain: 0.1}, 0.21, false, 1, "--min-gain 0.1"},
	} {
		got, m := compare(t, c.goal, calibrate(t, c.goal, cycle(0.3)), cycle(c.value), cycle(0.3))
		if got.Keep() != c.keep || got.Runs != c.runs || got.Change.To != c.value ||
			!strings.Contains(got.Why.String(), c.why) {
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
		return decision.Keep()
	}
	for _, flips := range []float64{0.05, 0.3, 0.5} {
		expectShare(t, "coarse rounding, no change", 0, 2, func(r *rand.Rand) bool {
			coarse := func(context.Context, int32) (float64, error) { return math.Floor(42 - flips + r.Float64()), nil }
			return firstRound(coarse, coarse)
		})
	}
	expectShare(t, "steady base, erratic candidate", 0, 2, func(r *rand.Rand) bool {
		return firstRound(cycle(100), gaussian(r, 100, 1))
	})
	expectShare(t, "calm base, candidate ten times as noisy", 0, 4, func(r *rand.Rand) bool {
		return firstRound(gaussian(r, 100, 1), gaussian(r, 100, 10))
	})
	expectShare(t, "steady base, erratic but far better", 99, 100, func(r *rand.Rand) bool {
		return firstRound(cycle(100), gaussian(r, 90, 1))
	})
}

func TestErraticLoserLeavesTheNoiseAlone(t *testing.T) {
	goal := stats.Goal{Minimize: true}
	decision, m := compare(t, goal, calibrate(t, goal, cycle(100)), cycle(99, 140, 120), cycle(100))
	if decision.Keep() || m.Sigma() != 0 {
		t.Errorf("got %+v, %+v", decision, m)
	}
}

func TestNoiseThatScalesWithTheValue(t *testing.T) {
	afterLeap := func(r *rand.Rand, goal stats.Goal, leap, next float64) bool {
		at := func(value float64) stats.Sampler { return gaussian(r, value, value/100) }
		_, m := compare(t, goal, calibrate(t, goal, at(100)), at(leap), at(100))
		decision, _ := compare(t, goal, m, at(next), at(leap))
		return decision.Keep()
	}
	expectShare(t, "3σ better after a hundredfold fall", 90, 100, func(r *rand.Rand) bool {
		return afterLeap(r, stats.Goal{Minimize: true}, 1, 0.97)
	})
	expectShare(t, "no change after a hundredfold rise", 0, 2, func(r *rand.Rand) bool {
		return afterLeap(r, stats.Goal{}, 1e4, 1e4)
	})
	expectShare(t, "the same with one sample", 0, 2, func(r *rand.Rand) bool {
		return afterLeap(r, stats.Goal{MaxSamples: 1}, 1e4, 1e4)
	})
}

func TestLuckIsNotTheBar(t *testing.T) {
	lucky := state.Metric{Baseline: 110, Best: 90, Noise: state.Noise{Variance: 1, Freedom: 30, Level: 100}}
	for _, goal := range []stats.Goal{{Minimize: true}, {Minimize: true, MaxSamples: 1}} {
		if decision, _ := compare(t, goal, lucky, cycle(95, 94, 96), cycle(100, 101, 99)); !decision.Keep() {
			t.Errorf("a real gain was held against a lucky record: %+v", decision)
		}
		_, m := compare(t, goal, lucky, cycle(120), cycle(100))
		if m.Level() != 100 || m.Best != 90 || m.Baseline != 110 {
			t.Errorf("fresh samples did not replace the lucky ones: %+v", m)
		}
	}
}

func TestMinGainUnderNoise(t *testing.T) {
	goal := stats.Goal{MinGain: 6}
	keeps := func(gain float64) func(*rand.Rand) bool {
		return func(r *rand.Rand) bool {
			decision, _ := compare(t, goal, calibrate(t, goal, gaussian(r, 100, 1)), gaussian(r, 100+gain, 1),
				gaussian(r, 100, 1))
			return decision.Keep()
		}
	}
	expectShare(t, "half of the least gain", 0, 1, keeps(3))
	expectShare(t, "well above it", 97, 100, keeps(9))
}

func TestBestStandsStillWithTheCode(t *testing.T) {
	r, goal := rand.New(rand.NewPCG(1, 1)), stats.Goal{Minimize: true}
	m := calibrate(t, goal, gaussian(r, 100, 1))
	baseline := m.Baseline
	_, m = compare(t, goal, m, gaussian(r, 110, 1), gaussian(r, 100, 1))
	_, m = compare(t, goal, m, gaussian(r, 90, 1), gaussian(r, 100, 1))
	best := m.Best
	for range 5 {
		_, m = compare(t, goal, m, gaussian(r, 120, 1), gaussian(r, 95, 1)) // the machine has slowed down
	}
	if m.Best != best || m.Baseline != baseline || math.Abs(best-90) > 2 || math.Abs(m.Level()-95) > 2 {
		t.Errorf("best was %v, and the baseline %v: %+v", best, baseline, m)
	}
}

func TestUndecidedRoundSaysWhatWouldSettleIt(t *testing.T) {
	m := state.Metric{Best: 100, Noise: state.Noise{Variance: 4, Freedom: 60}}
	got, _ := compare(t, stats.Goal{MaxSamples: 4}, m, cycle(105, 101), cycle(100))
	want := "100.0 → 103.0, +3% ±3: perhaps better, but not shown in 8 runs. " +
		"A larger gain or a steadier metric would settle it, or about --max-samples 12"
	if got.Finding != stats.Inconclusive || got.Why.String() != want {
		t.Errorf("got %+v", got)
	}
}

func TestSeeds(t *testing.T) {
	// Only the seed makes this metric noisy, by a hundred times the gain.
	seeded := func(gain float64, seen *[]int32) stats.Sampler {
		return func(_ context.Context, seed int32) (float64, error) {
			*seen = append(*seen, seed)
			return float64(seed%400) + gain, nil
		}
	}
	for gain, keep := range map[float64]bool{1: true, 0: false, -1: false} {
		var base, candidate, incumbent []int32
		goal := stats.Goal{Budget: time.Minute}
		got, m := compare(t, goal, calibrate(t, goal, seeded(0, &base)), seeded(gain, &candidate),
			seeded(0, &incumbent))
		distinct := slices.Compact(slices.Sorted(slices.Values(candidate)))
		if got.Keep() != keep || got.Runs != 12 || !slices.Equal(candidate, incumbent) ||
			len(distinct) != len(candidate) {
			t.Errorf("gain %v: %+v with the seeds %v and %v", gain, got, candidate, incumbent)
		}
		closing, _ := stats.Confirm(t.Context(), goal, m, seeded(gain, &base), seeded(0, &base))
		if closing.Low != gain {
			t.Errorf("gain %v: confirmed as %+v", gain, closing)
		}
	}
}

func TestRelative(t *testing.T) {
	for want, change := range map[string]state.Change{
		"−12% ±3":      {From: 293, To: 258, Margin: 9},
		"+0.4% ±1.2":   {From: 100, To: 100.42, Margin: 1.234},
		"0% ±8":        {From: 100, To: 99.9, Margin: 8},
		"+927%":        {From: 500, To: 5137},
		"−1%":          {From: 100, To: 99},
		"+50%":         {From: -10, To: -5},
		"0%":           {From: 3, To: 3},
		"+2.5 ms":      {Unit: "ms", To: 2.5},
		"−0.05% ±0.02": {From: 1, To: 0.9995, Margin: 0.00021},
	} {
		if got := stats.Relative(change); got != want {
			t.Errorf("%+v: got %s, want %s", change, got, want)
		}
	}
}

func TestMoved(t *testing.T) {
	draw := func(r *rand.Rand, mean float64, n int) (values []float64) {
		for range n {
			values = append(values, mean+r.NormFloat64())
		}
		return values
	}
	moves := func(by float64, samples, pairs int) func(*rand.Rand) bool {
		return func(r *rand.Rand) bool {
			noise := stats.Summary(draw(r, 100, 5))
			_, moved := stats.Moved(state.Number{Kept: noise.Level, Noise: noise}, draw(r, 100+by, samples),
				draw(r, 100, pairs))
			return moved
		}
	}
	expectShare(t, "standing still, in pairs", 0, 0.6, moves(0, 6, 6))
	expectShare(t, "standing still, against the record", 0, 0.6, moves(0, 1, 0))
	expectShare(t, "6σ, in pairs", 97, 100, moves(6, 4, 4))
	expectShare(t, "20σ, against the record", 99, 100, moves(20, 1, 0))
	if change, moved := stats.Moved(state.Number{Kept: 500}, []float64{501}, nil); !moved || change.From != 500 {
		t.Errorf("a deterministic number: %+v", change)
	}
}

func TestColdFirstRunIsLeftOut(t *testing.T) {
	if m := calibrate(t, stats.Goal{}, cycle(900, 10, 11, 9, 10, 10)); m.Baseline != 10 || m.Sigma() > 1 {
		t.Errorf("got %+v", m)
	}
}

func TestSampleErrorsNameTheirSide(t *testing.T) {
	crash := errors.New("exit 1")
	failing := func(context.Context, int32) (float64, error) { return 0, crash }
	m := calibrate(t, stats.Goal{}, cycle(1, 2))
	_, _, err := stats.Compare(t.Context(), stats.Goal{}, m, failing, cycle(1))
	if !stats.CandidateFailed(err) || !errors.Is(err, crash) {
		t.Errorf("candidate: %v", err)
	}
	_, _, err = stats.Compare(t.Context(), stats.Goal{}, m, cycle(1), failing)
	if stats.CandidateFailed(err) || !errors.Is(err, crash) {
		t.Errorf("incumbent: %v", err)
	}
	_, _, err = stats.Compare(t.Context(), stats.Goal{}, m, cycle(math.NaN()), cycle(1))
	if !stats.CandidateFailed(err) {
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
	got := stats.DescribeGain(gain, m).String()
	if gain.Samples != 1 || got != "size 40 kB → 30 kB, 25.0% better (measured afresh; deterministic)" {
		t.Errorf("got %+v: %s", gain, got)
	}
}

func TestMetricSurvivesTheJournal(t *testing.T) {
	m := calibrate(t, stats.Goal{}, cycle(0.1, 0.7, 0.3))
	m.MetricForm = state.MetricForm{Name: "time", Unit: "ms", Comma: "decimal"}
	m.Others = []state.Number{{MetricForm: m.MetricForm, Baseline: 1, Kept: 2, Noise: m.Noise}}
	data, err := toml.Marshal(m)
	var back state.Metric
	if err = errors.Join(err, toml.Unmarshal(data, &back)); err != nil || !reflect.DeepEqual(back, m) {
		t.Errorf("%+v came back as %+v: %v", m, back, err)
	}
}
