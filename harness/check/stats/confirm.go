package stats

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/autosure/autosure/state"
)

// Confirm measures the result against the base afresh. The number of samples is fixed beforehand
// and none of them picked a winner, so the gain and its interval are free of selection.
func Confirm(ctx context.Context, goal Goal, m state.Metric, result, base Sampler) (state.Gain, error) {
	d := newDuel(goal, result, base)
	for len(d.gains) < goal.limit() {
		if err := d.pair(ctx); err != nil {
			return state.Gain{}, err
		}
		if m.Noise.Variance == 0 && d.candidate.values[0] == m.Best && d.incumbent.values[0] == m.Baseline {
			break // deterministic, and both sides have repeated themselves
		}
	}
	noise := d.noise()
	if len(d.gains) < fewestPairs || noise.Variance == 0 {
		noise = pool(m.Noise, noise)
	}
	gain, margin := mean(d.gains), 0.0
	if noise.Variance > 0 {
		margin = critical(0.025, noise.Freedom) * math.Sqrt(2*noise.Variance/float64(len(d.gains)))
	}
	return state.Gain{
		Base: mean(d.incumbent.values), Result: mean(d.candidate.values),
		Gain: gain, Low: gain - margin, High: gain + margin, Samples: len(d.gains),
	}, nil
}

// Reached reports whether the kept tree really meets target. It costs no run while Best falls
// short or the metric is deterministic. Otherwise fresh samples must agree, and refine the Metric.
func Reached(ctx context.Context, goal Goal, m state.Metric, target float64, kept Sampler) (bool, state.Metric, error) {
	if met := goal.gain(m.Best, target) >= 0; !met || m.Noise.Variance == 0 {
		return met, m, nil
	}
	s, unanimous := side{sample: kept}, true
	for n := 1; n <= max(goal.limit(), fewestPairs); n++ {
		if err := s.fill(ctx, n); err != nil {
			return false, m, err
		}
		unanimous = unanimous && goal.gain(s.values[n-1], target) >= 0
		if n < fewestPairs {
			continue
		}
		own := spread(s.values)
		noise := pool(m.Noise, own)
		lead, stderr := goal.gain(own.Level, target), math.Sqrt(max(noise.Variance, own.Variance)/float64(n))
		if lead < 0 || lead > stderr*critical(0.025, noise.Freedom) {
			return lead > 0, refine(m, s.values), nil
		}
	}
	// A target at the metric's ceiling, such as 100%, can be met every time but never exceeded.
	return unanimous, refine(m, s.values), nil
}

// Format writes a value of the metric with its unit, and with no more digits than the noise supports.
func Format(value float64, m state.Metric) string {
	number := rounded(value, m.Sigma())
	if m.Unit == "" || m.Unit == "%" {
		return number + m.Unit
	}
	return number + " " + m.Unit
}

// label is the metric's name for a line that also shows its unit.
func label(m state.Metric) string { return strings.TrimSuffix(m.Name, "."+m.Unit) }

// DescribeGain gives the line that reports a run's result.
func DescribeGain(g state.Gain, m state.Metric) string {
	line := fmt.Sprintf("%s %s → %s", label(m), Format(g.Base, m), Format(g.Result, m))
	if percent, ok := g.Percent(); ok && percent >= 0 {
		line += fmt.Sprintf(", %.1f%% better", percent)
	} else if ok {
		line += fmt.Sprintf(", %.1f%% worse", -percent)
	}
	if g.Low == g.High {
		return line + " (measured afresh; deterministic)"
	}
	line += fmt.Sprintf(" (measured afresh; gain %s, 95%% interval %s to %s)", Format(g.Gain, m), rounded(g.Low, m.Sigma()), rounded(g.High, m.Sigma()))
	if !g.Confirmed() {
		line += "; this measurement does not confirm a gain"
	}
	return line
}

// rounded keeps the digits of value down to the second digit of sigma, or twelve without noise.
func rounded(value, sigma float64) string {
	if size := math.Abs(value); size >= 1e15 || size > 0 && size < 1e-6 {
		return strconv.FormatFloat(value, 'g', 6, 64)
	}
	if sigma == 0 {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 12, 64), 64)
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strconv.FormatFloat(value, 'f', min(12, max(0, 1-int(math.Floor(math.Log10(sigma))))), 64)
}
