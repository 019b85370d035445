package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/text"
	"github.com/autosure/autosure/templates"
)

// The bounds of a summary. Together they keep its Markdown within what the code hosts accept.
const (
	maxKept       = 20
	maxRejected   = 10
	maxBlockers   = 8
	maxAttention  = 20
	maxDenials    = 100
	maxNotes      = 200
	maxFiles      = 3
	maxPoints     = 256 // of kept rounds, and as many of the others
	goalLength    = 1200
	messageLength = 1400
	lineLength    = 160
)

// Of summarises a run as it stands now.
func Of(project *state.Project, view state.View, run state.Run) (Summary, error) {
	return new(Reader).Of(project, view, run)
}

// Of summarises a run as it stands now.
func (r *Reader) Of(project *state.Project, view state.View, run state.Run) (Summary, error) {
	run.Ending, _ = project.Home.Standing(run, time.Now())
	cfg, _ := project.Config() // A mistake in the configuration must not keep a person from the report.
	return r.build(view, run, cfg.Notify.Language)
}

func (r *Reader) build(view state.View, run state.Run, configuredLanguage string) (Summary, error) {
	goal, err := view.Goal(run.ID)
	if err != nil {
		return Summary{}, err
	}
	options, err := view.Options(run.ID)
	if err != nil {
		return Summary{}, err
	}
	s := Summary{
		Language: templates.LanguageOf(configuredLanguage, goal),
		Run:      run.ID, Title: text.Line(run.Title, 100), Goal: shorten(goal, goalLength),
		Status: state.Status(line(string(run.Status))), Reason: state.Reason(line(string(run.Reason))),
		Message: text.Line(run.Message, messageLength), message: run.Words(),
		Base: run.Base, Head: run.Head, Branch: run.ID.Branch(), Uncommitted: run.Uncommitted,
		Checks: checksOf(options), Rechecked: run.Rechecked == run.Head, Metric: metricOf(run, options),
		Started: run.Started, Seconds: run.Elapsed.D().Seconds(), Usage: run.Usage,
		Reproduce: reproduce(run, goal, options.Options), Private: []string{},
	}
	for _, key := range slices.Sorted(maps.Keys(options.Private)) {
		s.Private = append(s.Private, line(config.FlagName(key)))
	}
	if own := state.DefaultGoal(options.Plan); own.String() == goal {
		s.ownGoal = own
	}
	t, err := r.tally(view, run, options.NoRevert)
	if err == nil {
		err = t.addTroubles(view, run)
	}
	if err != nil {
		return Summary{}, err
	}
	t.fill(&s)
	s.Needs = needsOf(s, run)
	s.Attention, err = attentionOf(view, run)
	return s, err
}

// attentionOf gives the run's attention list. If it is too long, each kind keeps its first entries.
func attentionOf(view state.View, run state.Run) (List[state.Attention], error) {
	all, err := view.Attention(run)
	list := List[state.Attention]{Total: len(all), Shown: []state.Attention{}}
	counts := map[state.AttentionKind]int{}
	for _, entry := range all {
		counts[entry.Kind]++
		if len(list.Shown) < maxAttention && (len(all) <= maxAttention || counts[entry.Kind] <= maxAttention/5) {
			entry.Kind = state.AttentionKind(text.Line(string(entry.Kind), 40))
			entry.Detail = text.Line(entry.Detail, 2*lineLength)
			list.Shown = append(list.Shown, entry)
		}
	}
	return list, err
}

func checksOf(options config.Public) []Check {
	checks := []Check{}
	all := []Check{{"verify", options.Verify}, {"until", options.Until}, {"metric", options.Metric}, {"holdout", ""}}
	for _, c := range all {
		if c.Command != "" || options.Private[c.Kind] != "" {
			checks = append(checks, Check{c.Kind, line(c.Command)})
		}
	}
	return checks
}

func metricOf(run state.Run, options config.Public) *Metric {
	m := run.Metric
	if m == nil {
		return nil
	}
	moved := []state.Change{}
	for _, change := range stats.MovedSinceBase(*m) {
		moved = append(moved, *shortened(&change))
	}
	return &Metric{
		Name: text.Line(cmp.Or(m.Name, "metric"), 60), Unit: text.Line(m.Unit, 20), Minimize: options.Minimize,
		Baseline: m.Baseline, Best: m.Best, Gain: run.Gain, Sigma: m.Sigma(), Moved: moved,
	}
}

func line(s string) string { return text.Line(s, lineLength) }
