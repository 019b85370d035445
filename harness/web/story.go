package web

import (
	"cmp"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"time"

	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

// story is a summary, as both the page and the HTML report draw it.
type story struct {
	report.Summary
	Limits config.Options
	// Linked says that a round can be opened. Since is set while the run's clock is running.
	Linked bool
	Since  time.Time
}

// row is a round in a list.
type row struct {
	report.Change
	Verdict                     state.Verdict
	Link, Value, Took, FileList string
}

// WriteReport writes a run's summary as one HTML file that loads nothing and holds no script.
func WriteReport(out io.Writer, summary report.Summary, limits config.Options) error {
	return views(summary.Language).ExecuteTemplate(out, "report", struct {
		Story  story
		Policy string
		Style  template.CSS
	}{story{Summary: summary, Limits: limits}, policyFor(reportStyle()), template.CSS(reportStyle())})
}

func (s story) link(round int) string {
	if !s.Linked {
		return ""
	}
	return fmt.Sprintf("#run=%s&round=%d", s.Run, round)
}

func (s story) row(change report.Change, verdict state.Verdict) row {
	return row{
		Change: change, Verdict: verdict, Link: s.link(change.Round), FileList: s.Files(change), Value: s.Value(change),
	}
}

func (s story) rows(changes []report.Change, verdict state.Verdict) (rows []row) {
	for _, change := range slices.Backward(changes) {
		rows = append(rows, s.row(change, verdict))
	}
	return rows
}

// KeptRows lists the summary's kept changes, newest first.
func (s story) KeptRows() []row { return s.rows(s.Kept.Shown, state.Kept) }

// RejectedRows lists the summary's rejected ideas, newest first.
func (s story) RejectedRows() []row { return s.rows(s.Rejected.Shown, state.Reverted) }

// Elapsed is the time for which the run has been hosted.
func (s story) Elapsed() time.Duration { return time.Duration(s.Seconds * float64(time.Second)) }

// Dollars is the cost, or empty when the agent does not report it.
func (s story) Dollars() string {
	if s.Usage.Cost == nil {
		return ""
	}
	return fmt.Sprintf("$%.2f", *s.Usage.Cost)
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
		h.Change = fmt.Sprintf("%+.1f%%", 100*(gain.Result-gain.Base)/math.Abs(gain.Base))
	}
	h.Better = h.Better && (m.Gain == nil || m.Gain.Confirmed())
	return h
}
