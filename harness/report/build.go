package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/text"
)

// The bounds of a summary. Together they keep its Markdown within what the code hosts accept.
const (
	maxKept     = 20
	maxRejected = 10
	maxBlockers = 8
	maxNotes    = 200
	maxFiles    = 3
	maxPoints   = 500 // of kept rounds, and as many of the others
	goalLength  = 1200
	lineLength  = 160
)

// Of summarises a run as it stands now.
func Of(project *state.Project, view state.View, run state.Run) (Summary, error) {
	run.Ending, _ = project.Home.Standing(run, time.Now())
	return build(view, run)
}

func build(view state.View, run state.Run) (Summary, error) {
	goal, err := view.Goal(run.ID)
	if err != nil {
		return Summary{}, err
	}
	options, err := view.Options(run.ID)
	if err != nil {
		return Summary{}, err
	}
	s := Summary{
		Run: run.ID, Title: text.Line(run.Title, 100), Goal: shorten(goal, goalLength),
		Status: state.Status(line(string(run.Status))), Reason: state.Reason(line(string(run.Reason))), Message: text.Line(run.Message, 600),
		Base: run.Base, Head: run.Head, Branch: run.ID.Branch(), Uncommitted: run.Uncommitted,
		Checks: checksOf(options), Rechecked: run.Rechecked == run.Head, Metric: metricOf(run, options),
		Started: run.Started, Seconds: run.Elapsed.D().Seconds(), Usage: run.Usage,
		Reproduce: reproduce(run, goal, options.Options), Private: []string{},
	}
	for _, key := range slices.Sorted(maps.Keys(options.Private)) {
		s.Private = append(s.Private, line(config.FlagName(key)))
	}
	t := tally{reasons: map[state.Reason]int{}, blockers: map[Blocker]int{}}
	if run.Metric != nil {
		t.level = run.Metric.Baseline
	}
	if err := t.read(view, run); err != nil {
		return Summary{}, err
	}
	t.fill(&s)
	s.Needs = needsOf(s, run)
	return s, nil
}

func checksOf(options config.Public) []Check {
	checks := []Check{}
	for _, c := range []Check{{"verify", options.Verify}, {"until", options.Until}, {"metric", options.Metric}, {"holdout", ""}} {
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
	return &Metric{
		Name: text.Line(cmp.Or(m.Name, "metric"), 60), Unit: text.Line(m.Unit, 20), Minimize: options.Minimize,
		Baseline: m.Baseline, Best: m.Best, Gain: run.Gain, Sigma: m.Sigma(),
	}
}

// tally gathers a run's records a few at a time.
type tally struct {
	rounds, keptTotal int
	kept              []step
	rejected          []Change
	level             float64 // the metric of the last kept round
	reasons           map[state.Reason]int
	blockers          map[Blocker]int
	hits, misses      []Point
}

// step is a kept change and how far it moved the metric.
type step struct {
	Change
	size float64
}

func (t *tally) read(view state.View, run state.Run) error {
	for first := 0; first <= run.Last; first += 100 {
		rounds, err := view.Rounds(run.ID, first, min(first+99, run.Last))
		if err != nil {
			return err
		}
		for _, round := range rounds {
			t.add(round)
		}
		// The largest steps stay, and among equals the latest.
		slices.SortFunc(t.kept, func(a, b step) int { return cmp.Or(cmp.Compare(b.size, a.size), b.Round-a.Round) })
		t.kept = t.kept[:min(len(t.kept), maxKept)]
		t.rejected = t.rejected[max(0, len(t.rejected)-maxRejected):]
	}
	notes, err := view.Notes(run, maxNotes)
	if err != nil {
		return err
	}
	for _, note := range notes {
		t.block(string(note.Cause), cmp.Or(note.Operation, note.Error, note.Action))
	}
	items, err := view.Items(run)
	for _, item := range items {
		if item.Status == state.ItemSkipped || item.Status == state.ItemFailed {
			t.block(string(item.Status), item.Name+": "+words(item.Reason))
		}
	}
	return err
}

func (t *tally) add(round state.Round) {
	t.rounds++
	for _, operation := range round.Denied {
		t.block(string(state.CausePermission), operation)
	}
	change := Change{
		Round: round.N, Commit: cmp.Or(round.Commit, round.Attempt), Summary: line(cmp.Or(round.Summary, round.Item)), Files: []string{},
		Changed: round.Changed, Metric: round.Metric, Reason: state.Reason(text.Line(string(round.Reason), 40)), Detail: line(round.Detail),
	}
	for _, file := range round.Files[:min(len(round.Files), maxFiles)] {
		change.Files = append(change.Files, text.Line(file, 50))
	}
	switch round.Verdict {
	case state.Kept:
		t.keptTotal++
		kept := step{Change: change}
		if round.Metric != nil {
			kept.size, t.level = math.Abs(*round.Metric-t.level), *round.Metric
			t.hits = append(t.hits, Point{round.N, *round.Metric, true})
		}
		t.kept = append(t.kept, kept)
	case state.Reverted:
		t.reasons[change.Reason]++
		t.rejected = append(t.rejected, change)
		if round.Metric != nil {
			t.misses = append(t.misses, Point{round.N, *round.Metric, false})
		}
	}
}

func (t *tally) block(cause, what string) {
	t.blockers[Blocker{Cause: text.Line(cause, 40), Text: line(what)}]++
}

func (t *tally) fill(s *Summary) {
	s.Rounds, s.Reasons = t.rounds, []Tally{}
	s.Kept, s.Rejected = List[Change]{t.keptTotal, []Change{}}, List[Change]{0, append([]Change{}, t.rejected...)}
	for _, kept := range t.kept {
		s.Kept.Shown = append(s.Kept.Shown, kept.Change)
	}
	slices.SortFunc(s.Kept.Shown, func(a, b Change) int { return a.Round - b.Round })
	for reason, count := range t.reasons {
		s.Reasons = append(s.Reasons, Tally{reason, count})
		s.Rejected.Total += count
	}
	slices.SortFunc(s.Reasons, func(a, b Tally) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Reason, b.Reason)) })

	blockers := []Blocker{}
	for blocker, count := range t.blockers {
		blocker.Count = count
		blockers = append(blockers, blocker)
	}
	slices.SortFunc(blockers, func(a, b Blocker) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Text, b.Text))
	})
	s.Blockers = List[Blocker]{len(blockers), blockers[:min(len(blockers), maxBlockers)]}

	if s.Metric != nil {
		s.Metric.Points = append(thin(t.hits), thin(t.misses)...)
		slices.SortFunc(s.Metric.Points, func(a, b Point) int { return a.Round - b.Round })
	}
}

// thin picks at most maxPoints evenly spaced points, the first and the last among them.
func thin(points []Point) []Point {
	picked := make([]Point, min(len(points), maxPoints))
	for i := range picked {
		picked[i] = points[i*(len(points)-1)/max(1, len(picked)-1)]
	}
	return picked
}

func line(s string) string { return text.Line(s, lineLength) }
