package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// tally gathers a run's records a few at a time. Apart from the rounds' numbers, its size is bounded.
type tally struct {
	run state.Run
	// noRevert says that a rejected round is carried.
	noRevert bool
	baseline float64
	// all holds the number of every round, and byFate the same under their fates.
	all      []int
	byFate   map[state.Verdict][]int
	amended  map[int]int
	kept     []step
	rejected []state.Round
	level    float64 // the metric of the last kept round
	reasons  map[state.Reason]int
	// blockers is keyed by cause and text. unlisted counts the denials that found no room in it.
	blockers     map[[2]string]Blocker
	unlisted     int
	hits, misses series
}

// step is a kept round and how far it moved the metric.
type step struct {
	round state.Round
	size  float64
}

func newTally(run state.Run, noRevert bool) *tally {
	t := &tally{
		run: run, noRevert: noRevert, amended: map[int]int{},
		byFate: map[state.Verdict][]int{}, reasons: map[state.Reason]int{}, blockers: map[[2]string]Blocker{},
	}
	if run.Metric != nil {
		t.baseline, t.level = run.Metric.Baseline, run.Metric.Baseline
	}
	return t
}

// trim keeps the largest steps, among equals the latest, and the latest rejections.
func (t *tally) trim() {
	slices.SortFunc(t.kept, func(a, b step) int { return cmp.Or(cmp.Compare(b.size, a.size), b.round.N-a.round.N) })
	t.kept = t.kept[:min(len(t.kept), maxKept)]
	t.rejected = t.rejected[max(0, len(t.rejected)-maxRejected):]
}

// addTroubles adds the latest recovery notes, and the items of a batch that were left.
func (t *tally) addTroubles(view state.View, run state.Run) error {
	notes, err := view.Notes(run, maxNotes)
	if err != nil {
		return err
	}
	for _, note := range notes {
		t.block(string(note.Cause), cmp.Or(fact.Text(note.Operation), note.Why(), note.Words()), math.MaxInt)
	}
	items, err := view.Items(run)
	for _, item := range items {
		if item.Status.GivenUp() {
			t.block(string(item.Status), fact.Of("{1}: {2}", item.Name, fact.Word(item.Reason)), math.MaxInt)
		}
	}
	return err
}

// block counts a blocker. A new one is listed only while there are fewer than room.
func (t *tally) block(cause string, what *fact.Fact, room int) {
	blocker := Blocker{Cause: text.Line(cause, 40), Text: line(what.String()), text: what}
	key := [2]string{blocker.Cause, blocker.Text}
	blocker.Count = t.blockers[key].Count + 1
	if blocker.Count == 1 && len(t.blockers) >= room {
		t.unlisted++
		return
	}
	t.blockers[key] = blocker
}

func (t *tally) add(round state.Round) {
	fate := fateOf(t.run, round)
	t.all, t.byFate[fate] = append(t.all, round.N), append(t.byFate[fate], round.N)
	if len(t.all)%100 == 0 {
		t.trim()
	}
	for _, operation := range round.Denials() {
		t.block(string(state.CausePermission), operation, maxDenials)
	}
	if target := round.Amendment.Accept + round.Amendment.Drop; target > 0 {
		t.amended[target] = round.N
	}
	switch {
	case round.Verdict == state.Kept:
		kept := step{round: round}
		if round.Metric != nil {
			kept.size, t.level = math.Abs(*round.Metric-t.level), *round.Metric
			if round.Change != nil {
				kept.size = math.Abs(round.Change.To - round.Change.From)
			}
			t.hits.add(Point{round.N, *round.Metric, true})
		}
		if fate == state.Kept {
			t.kept = append(t.kept, kept)
		}
	case fate == state.Reverted, fate == state.Carried && t.noRevert && round.Reason != "":
		t.reasons[reasonOf(round)]++
		t.rejected = append(t.rejected, round)
		if round.Metric != nil {
			t.misses.add(Point{round.N, *round.Metric, false})
		}
	}
}

func fateOf(run state.Run, round state.Round) state.Verdict {
	return state.Verdict(text.Line(string(run.FateOf(round)), 40))
}

func reasonOf(round state.Round) state.Reason {
	return state.Reason(text.Line(string(round.Reason), 40))
}

// ChangeOf gives a round as a summary lists it.
func ChangeOf(round state.Round) Change {
	subject, _, _ := strings.Cut(round.Summary, "\n")
	change := Change{
		Round: round.N, Commit: cmp.Or(round.Commit, round.Attempt),
		Summary: line(cmp.Or(subject, round.Item)), Files: []string{}, Changed: round.Changed,
		Metric: round.Metric, Reason: reasonOf(round), Detail: line(round.Explanation()), detail: round.Words(),
		Evidence: state.Evidence(text.Line(string(round.Evidence), 40)), Paired: shortened(round.Change),
	}
	for _, file := range round.Files[:min(len(round.Files), maxFiles)] {
		change.Files = append(change.Files, text.Line(file, 50))
	}
	return change
}

// shortened bounds the words of a change, which may come from another machine's journal.
func shortened(change *state.Change) *state.Change {
	if change == nil {
		return nil
	}
	short := *change
	short.Name, short.Unit = text.Line(short.Name, 60), text.Line(short.Unit, 20)
	return &short
}

func (t *tally) fill(s *Summary) {
	t.trim()
	s.Rounds, s.Verdicts, s.Amended, s.Reasons = len(t.all), map[state.Verdict]int{}, t.amended, []Tally{}
	s.all, s.byFate = t.all, t.byFate
	for fate, numbers := range t.byFate {
		s.Verdicts[fate] = len(numbers)
	}
	s.Kept, s.Rejected = List[Change]{s.Verdicts[state.Kept], []Change{}}, List[Change]{0, []Change{}}
	for _, round := range t.rejected {
		s.Rejected.Shown = append(s.Rejected.Shown, ChangeOf(round))
	}
	for _, kept := range t.kept {
		s.Kept.Shown = append(s.Kept.Shown, ChangeOf(kept.round))
	}
	slices.SortFunc(s.Kept.Shown, func(a, b Change) int { return a.Round - b.Round })
	for reason, count := range t.reasons {
		s.Reasons = append(s.Reasons, Tally{reason, count})
		s.Rejected.Total += count
	}
	slices.SortFunc(s.Reasons, func(a, b Tally) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Reason, b.Reason)) })

	blockers := slices.AppendSeq([]Blocker{}, maps.Values(t.blockers))
	slices.SortFunc(blockers, func(a, b Blocker) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Text, b.Text))
	})
	s.Blockers = List[Blocker]{len(blockers) + t.unlisted, blockers[:min(len(blockers), maxBlockers)]}

	if s.Metric != nil {
		s.Metric.Points = append(t.hits.points(), t.misses.points()...)
		slices.SortFunc(s.Metric.Points, func(a, b Point) int { return a.Round - b.Round })
	}
}

// series keeps at most maxPoints evenly spaced points of any number, and the last one.
type series struct {
	picked []Point
	last   Point
	// Every point whose place is a multiple of 1<<halved is picked.
	seen, halved int
}

func (s *series) add(point Point) {
	if s.seen%(1<<s.halved) == 0 {
		if len(s.picked) == maxPoints {
			for i := range maxPoints / 2 {
				s.picked[i] = s.picked[2*i]
			}
			s.picked, s.halved = s.picked[:maxPoints/2], s.halved+1
		}
		s.picked = append(s.picked, point)
	}
	s.last, s.seen = point, s.seen+1
}

func (s *series) points() []Point {
	if s.seen == 0 {
		return []Point{}
	}
	return slices.Compact(append(slices.Clone(s.picked), s.last))
}
