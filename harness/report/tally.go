package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

// tally gathers a run's records a few at a time. Its size is bounded, and its fields are exported
// because a checkpoint stores them.
type tally struct {
	Rounds, KeptTotal int
	Kept              []step
	Rejected          []Change
	Level             float64 // the metric of the last kept round
	Reasons           map[state.Reason]int
	// Blockers is keyed by cause and text, a line each. Unlisted counts the denials that found no room in it.
	Blockers     map[string]int
	Unlisted     int
	Hits, Misses series
}

// step is a kept change and how far it moved the metric.
type step struct {
	Change
	Size float64
}

func newTally(run state.Run) *tally {
	t := &tally{Reasons: map[state.Reason]int{}, Blockers: map[string]int{}}
	if run.Metric != nil {
		t.Level = run.Metric.Baseline
	}
	return t
}

func (t *tally) addRounds(view state.View, id state.ID, first, last int) error {
	for ; first <= last; first += 100 {
		rounds, err := view.Rounds(id, first, min(first+99, last))
		if err != nil {
			return err
		}
		for _, round := range rounds {
			t.add(round)
		}
		// The largest steps stay, and among equals the latest.
		slices.SortFunc(t.Kept, func(a, b step) int { return cmp.Or(cmp.Compare(b.Size, a.Size), b.Round-a.Round) })
		t.Kept = t.Kept[:min(len(t.Kept), maxKept)]
		t.Rejected = t.Rejected[max(0, len(t.Rejected)-maxRejected):]
	}
	return nil
}

// addTroubles adds the latest recovery notes, and the items of a batch that were left.
func (t *tally) addTroubles(view state.View, run state.Run) error {
	notes, err := view.Notes(run, maxNotes)
	if err != nil {
		return err
	}
	for _, note := range notes {
		t.Blockers[blockerKey(string(note.Cause), cmp.Or(note.Operation, note.Error, note.Action))]++
	}
	items, err := view.Items(run)
	for _, item := range items {
		if item.Status == state.ItemSkipped || item.Status == state.ItemFailed {
			t.Blockers[blockerKey(string(item.Status), item.Name+": "+words(item.Reason))]++
		}
	}
	return err
}

func blockerKey(cause, what string) string { return text.Line(cause, 40) + "\n" + line(what) }

func (t *tally) add(round state.Round) {
	t.Rounds++
	for _, operation := range round.Denied {
		if key := blockerKey(string(state.CausePermission), operation); t.Blockers[key] > 0 || len(t.Blockers) < maxDenials {
			t.Blockers[key]++
		} else {
			t.Unlisted++
		}
	}
	change := ChangeOf(round)
	switch round.Verdict {
	case state.Kept:
		t.KeptTotal++
		kept := step{Change: change}
		if round.Metric != nil {
			kept.Size, t.Level = math.Abs(*round.Metric-t.Level), *round.Metric
			t.Hits.add(Point{round.N, *round.Metric, true})
		}
		t.Kept = append(t.Kept, kept)
	case state.Reverted:
		t.Reasons[change.Reason]++
		t.Rejected = append(t.Rejected, change)
		if round.Metric != nil {
			t.Misses.add(Point{round.N, *round.Metric, false})
		}
	}
}

// ChangeOf gives a round as a summary lists it.
func ChangeOf(round state.Round) Change {
	change := Change{
		Round: round.N, Commit: cmp.Or(round.Commit, round.Attempt), Summary: line(cmp.Or(round.Summary, round.Item)), Files: []string{},
		Changed: round.Changed, Metric: round.Metric, Reason: state.Reason(text.Line(string(round.Reason), 40)), Detail: line(round.Detail),
	}
	for _, file := range round.Files[:min(len(round.Files), maxFiles)] {
		change.Files = append(change.Files, text.Line(file, 50))
	}
	return change
}

func (t *tally) fill(s *Summary) {
	s.Rounds, s.Reasons = t.Rounds, []Tally{}
	s.Kept, s.Rejected = List[Change]{t.KeptTotal, []Change{}}, List[Change]{0, append([]Change{}, t.Rejected...)}
	for _, kept := range t.Kept {
		s.Kept.Shown = append(s.Kept.Shown, kept.Change)
	}
	slices.SortFunc(s.Kept.Shown, func(a, b Change) int { return a.Round - b.Round })
	for reason, count := range t.Reasons {
		s.Reasons = append(s.Reasons, Tally{reason, count})
		s.Rejected.Total += count
	}
	slices.SortFunc(s.Reasons, func(a, b Tally) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Reason, b.Reason)) })

	blockers := []Blocker{}
	for key, count := range t.Blockers {
		cause, what, _ := strings.Cut(key, "\n")
		blockers = append(blockers, Blocker{cause, what, count})
	}
	slices.SortFunc(blockers, func(a, b Blocker) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Text, b.Text))
	})
	s.Blockers = List[Blocker]{len(blockers) + t.Unlisted, blockers[:min(len(blockers), maxBlockers)]}

	if s.Metric != nil {
		s.Metric.Points = append(t.Hits.points(), t.Misses.points()...)
		slices.SortFunc(s.Metric.Points, func(a, b Point) int { return a.Round - b.Round })
	}
}

// series keeps at most maxPoints evenly spaced points of any number, and the last one.
type series struct {
	Picked []Point
	Last   Point
	// Every point whose place is a multiple of 1<<Halved is picked.
	Seen, Halved int
}

func (s *series) add(point Point) {
	if s.Seen%(1<<s.Halved) == 0 {
		if len(s.Picked) == maxPoints {
			for i := range maxPoints / 2 {
				s.Picked[i] = s.Picked[2*i]
			}
			s.Picked, s.Halved = s.Picked[:maxPoints/2], s.Halved+1
		}
		s.Picked = append(s.Picked, point)
	}
	s.Last, s.Seen = point, s.Seen+1
}

func (s *series) points() []Point {
	if s.Seen == 0 {
		return []Point{}
	}
	return slices.Compact(append(slices.Clone(s.Picked), s.Last))
}
