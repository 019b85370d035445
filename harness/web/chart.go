package web

import (
	"fmt"
	"html"
	"html/template"
	"math"
	"strconv"
	"strings"

	"github.com/autosure/autosure/harness/report"
)

// noiseBand is how many standard deviations of one sample the band reaches to each side.
const noiseBand = 2

// chart draws the metric by round. Places are percentages, so that it fits any width with no script.
type chart struct {
	strings.Builder
	story     story
	metric    report.Metric
	rounds    int
	low, high float64
}

// Chart gives the inside of the chart's svg element. It holds only numbers and escaped text.
func (s story) Chart() template.HTML {
	c := &chart{story: s, metric: *s.Metric, rounds: max(s.Rounds, 4)}
	for _, point := range c.metric.Points {
		c.rounds = max(c.rounds, point.Round)
	}
	c.fit()
	c.axes()
	c.best()
	c.points()
	return template.HTML(c.String())
}

// fit chooses the range. It always holds what was kept; a far outlier among the rest is drawn at the edge.
func (c *chart) fit() {
	m := c.metric
	low, high, lowest, highest := m.Baseline, m.Baseline, m.Baseline, m.Baseline
	for _, point := range m.Points {
		lowest, highest = min(lowest, point.Value), max(highest, point.Value)
		if point.Kept {
			low, high = min(low, point.Value), max(high, point.Value)
		}
	}
	if reach := high - low; reach > 0 {
		reach += 4 * noiseBand * m.Sigma
		lowest, highest = max(lowest, low-reach), min(highest, high+reach)
	}
	low, high = min(lowest, low-noiseBand*m.Sigma), max(highest, high+noiseBand*m.Sigma)
	margin := (high - low) * 0.08
	if margin <= math.Abs(high)*1e-14 {
		margin = max(math.Abs(high)*0.1, 1)
	}
	c.low, c.high = low-margin, high+margin
}

func (c *chart) x(round int) float64 { return 100 * float64(round) / float64(c.rounds) }

func (c *chart) y(value float64) float64 {
	return min(100, max(0, 100*(c.high-value)/(c.high-c.low)))
}

// tickStep gives a round step that divides a range into at most six parts.
func tickStep(width float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(width/6)))
	for _, factor := range []float64{1, 2, 5} {
		if width/(unit*factor) <= 6 {
			return unit * factor
		}
	}
	return unit * 10
}

func (c *chart) axes() {
	step := tickStep(c.high - c.low)
	for i := range 7 {
		value := (math.Ceil(c.low/step) + float64(i)) * step
		if value <= c.high {
			fmt.Fprintf(c, `<line class="grid" x2="100%%" y1="%.2f%%" y2="%.2[1]f%%"/>`+
				`<text class="y" x="-10" y="%.2[1]f%%">%s</text>`, c.y(value), tickLabel(value, step))
		}
	}
	for round := 0; round <= c.rounds; round += max(1, int(tickStep(float64(c.rounds)))) {
		fmt.Fprintf(c, `<text class="x" x="%.2f%%" y="100%%" dy="20">%d</text>`, c.x(round), round)
	}
}

func tickLabel(value, step float64) string {
	suffix := ""
	for _, larger := range []string{"k", "M", "G", "T"} {
		if step >= 1000 {
			value, step, suffix = value/1000, step/1000, larger
		}
	}
	if step >= 1e4 || step < 1e-5 {
		return strconv.FormatFloat(value, 'g', 4, 64) + suffix
	}
	return strconv.FormatFloat(value, 'f', max(0, int(math.Ceil(-math.Log10(step)-1e-9))), 64) + suffix
}

// best draws the best value so far, and around it the band in which one sample cannot be told from it.
func (c *chart) best() {
	var line, band strings.Builder
	from, level, noise := 0, c.metric.Baseline, noiseBand*c.metric.Sigma
	fmt.Fprintf(&line, "M0 %.1f", c.y(level))
	stretch := func(to int) {
		fmt.Fprintf(&line, "V%.2fH%.2f", c.y(level), c.x(to))
		if noise > 0 {
			fmt.Fprintf(&band, "M%.2f %.2fH%.2fV%.2fH%.2[1]fz", c.x(from), c.y(level+noise), c.x(to), c.y(level-noise))
		}
	}
	for _, point := range c.metric.Points {
		if point.Kept {
			stretch(point.Round)
			from, level = point.Round, point.Value
		}
	}
	stretch(c.rounds)
	fmt.Fprintf(c, `<svg viewBox="0 0 100 100" preserveAspectRatio="none">`+
		`<path class="band" d="%s"/><path class="best" d="%s"/></svg>`, &band, &line)
}

func (c *chart) points() {
	radius := 4.5
	if len(c.metric.Points) > 120 {
		radius = 2.2
	}
	fmt.Fprintf(c, `<circle class="base" cx="0" cy="%.2f%%" r="4"/>`, c.y(c.metric.Baseline))
	for _, point := range c.metric.Points {
		class := "reverted"
		if point.Kept {
			class = "kept"
		} else if point.Value < c.low || point.Value > c.high {
			class = "reverted far"
		}
		fmt.Fprintf(c, `<circle class="%s" cx="%.2f%%" cy="%.2f%%" r="%g" data-round="%d">`+
			`<title>#%[5]d · %s</title></circle>`,
			class, c.x(point.Round), c.y(point.Value), radius, point.Round,
			html.EscapeString(c.metric.Format(point.Value)))
	}
}
