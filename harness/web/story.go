package web

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

// story is a summary, as both the page and the HTML report draw it.
type story struct {
	report.Summary
	Limits config.Options
	// Batch counts the tasks, and Items lists them.
	Batch   state.Batch
	Items   []state.Item
	Numbers []number
	// Since is set while the run's clock is running.
	Since time.Time
}

func storyOf(summary report.Summary, run state.Run, options config.Options) story {
	return story{Summary: summary, Limits: options, Batch: run.Batch, Numbers: numbersOf(run.Metric)}
}

// Elapsed is the time for which the run has been hosted.
func (s story) Elapsed() time.Duration { return time.Duration(s.Seconds * float64(time.Second)) }

// Dollars is the cost, or empty when the agent does not report it.
func (s story) Dollars() string { return dollars(s.Usage) }

func dollars(usage state.Usage) string {
	if usage.Cost == nil {
		return ""
	}
	return fmt.Sprintf("$%.2f", *usage.Cost)
}

// headline is the metric's result in figures.
type headline struct {
	From, To, Change string
	Better           bool
}

// Headline prefers fresh samples, because those that won may flatter.
func (s story) Headline() headline {
	m := s.Metric
	gain := *cmp.Or(m.Gain, &state.Gain{Base: m.Baseline, Result: m.Best})
	if s.Kept.Total == 0 {
		return headline{To: m.Format(m.Baseline)}
	}
	h := headline{From: m.Format(gain.Base), To: m.Format(gain.Result), Better: gain.Result < gain.Base == m.Minimize}
	if gain.Base != 0 {
		percent, sign := 100*(gain.Result-gain.Base)/math.Abs(gain.Base), "+"
		if percent < 0 {
			sign = "-"
		}
		h.Change = sign + stats.Share(math.Abs(percent)) + "%"
	}
	h.Better = h.Better && (m.Gain == nil || m.Gain.Confirmed())
	return h
}

// number is one of the numbers that the metric prints beside the one that is judged.
type number struct{ Name, From, To string }

func numbersOf(metric *state.Metric) (numbers []number) {
	if metric == nil {
		return nil
	}
	for _, other := range metric.Others {
		form := state.Metric{MetricForm: other.MetricForm, Noise: other.Noise}
		numbers = append(numbers,
			number{other.Name, stats.Format(other.Baseline, form), stats.Format(other.Kept, form)})
	}
	return numbers
}
