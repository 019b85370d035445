package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/text"
)

// Outcome says how the run stands, in one line.
func (s Summary) Outcome() string {
	if why := cmp.Or(s.Message, words(s.Reason)); why != "" {
		return string(s.Status) + ": " + why
	}
	return string(s.Status)
}

// Cost says what the run has spent. An unknown cost is not shown as zero.
func (s Summary) Cost() string {
	spent := []string{state.Count(s.Rounds, "round") + " in " + config.Duration(time.Duration(s.Seconds*float64(time.Second)).Round(time.Second)).String()}
	if s.Usage.Tokens > 0 {
		spent = append(spent, state.Count(int(s.Usage.Tokens), "token"))
	}
	if s.Usage.Cost == nil {
		return strings.Join(append(spent, "cost not reported"), ", ")
	}
	return strings.Join(append(spent, fmt.Sprintf("$%.2f", *s.Usage.Cost)), ", ")
}

// Result says what became of the metric, and how far that can be trusted.
func (s Summary) Result() string {
	m := s.Metric
	switch {
	case m == nil:
		return ""
	case s.Kept.Total == 0:
		return fmt.Sprintf("%s stays at %s", m.Name, m.Format(m.Baseline))
	case m.Gain == nil:
		return fmt.Sprintf("%s %s → %s while judging; not measured afresh", m.Name, m.Format(m.Baseline), m.Format(m.Best))
	}
	return stats.DescribeGain(*m.Gain, m.record())
}

// Format writes a value with the metric's unit, and no more digits than its noise allows.
func (m Metric) Format(value float64) string { return stats.Format(value, m.record()) }

func (m Metric) record() state.Metric {
	return state.Metric{MetricForm: state.MetricForm{Name: m.Name, Unit: m.Unit}, Noise: state.Noise{Variance: m.Sigma * m.Sigma}}
}

func words(reason state.Reason) string { return strings.ReplaceAll(string(reason), "_", " ") }

func shorten(s string, limit int) string {
	if len(s) > limit {
		s = text.Head(s, limit) + "…"
	}
	return strings.TrimSpace(text.Plain(s))
}

func (s Summary) keptHeading() string {
	if s.Metric != nil {
		return heading("Kept changes", "largest steps", s.Kept)
	}
	return heading("Kept changes", "latest", s.Kept)
}

func heading[T Change | Blocker](name, chosen string, list List[T]) string {
	if len(list.Shown) < list.Total {
		return fmt.Sprintf("%s (%d, of which the %d %s)", name, list.Total, len(list.Shown), chosen)
	}
	return fmt.Sprintf("%s (%d)", name, list.Total)
}

func (s Summary) reasons() string {
	var parts []string
	for _, t := range s.Reasons {
		parts = append(parts, fmt.Sprintf("%d %s", t.Count, words(t.Reason)))
	}
	return text.Line(strings.Join(parts, ", "), 400)
}

func (s Summary) value(c Change) string {
	if c.Metric == nil || s.Metric == nil {
		return ""
	}
	return s.Metric.Format(*c.Metric)
}

func (c Change) what() string { return cmp.Or(c.Summary, "(no summary)") }

func (c Change) why() string { return cmp.Or(c.Detail, words(c.Reason)) }

// FileList names the first changed files, and counts the others.
func (c Change) FileList() string {
	if more := c.Changed - len(c.Files); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(c.Files, ", "), more)
	}
	return strings.Join(c.Files, ", ")
}

func (b Blocker) String() string {
	s := words(state.Reason(b.Cause)) + ": " + b.Text
	if b.Count > 1 {
		s += fmt.Sprintf(" (%d times)", b.Count)
	}
	return s
}

func (c Check) String() string { return c.Kind + ": " + cmp.Or(c.Command, "(private)") }

// LeftOut says which options Reproduce lacks, if any.
func (s Summary) LeftOut() string {
	if len(s.Private) == 0 {
		return ""
	}
	return "The run also had " + text.Line(strings.Join(s.Private, ", "), 400) + ", which stayed on its machine."
}
