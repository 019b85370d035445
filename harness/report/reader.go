package report

import (
	"maps"
	"slices"

	"github.com/autosure/autosure/state"
)

// openRounds is how many of the latest rounds are read each time, because parallel ones end in any order.
const openRounds = 100

// Reader summarises a run as it goes on, without reading its older rounds again. The zero value is ready for use.
type Reader struct {
	// settled holds the rounds up to the one numbered upTo, as view has them.
	settled *tally
	upTo    int
	view    state.View
}

// tally gives a tally of all the run's rounds.
func (r *Reader) tally(view state.View, run state.Run, noRevert bool) (*tally, error) {
	last := *r
	*r = Reader{} // An error leaves a tally half made.
	fresh := newTally(run, noRevert)
	if last.settled == nil || !last.settled.countsLike(fresh) || !view.SameRounds(last.view, run.ID, last.upTo) {
		last = Reader{settled: fresh}
	}
	older := run
	older.Last = max(last.upTo, run.Last-openRounds)
	if err := view.EachRound(older, last.upTo+1, last.settled.add); err != nil {
		return nil, err
	}
	*r = Reader{last.settled, older.Last, view}
	all := r.settled.clone()
	return all, view.EachRound(run, r.upTo+1, all.add)
}

// countsLike reports whether two tallies would make the same of the same rounds.
func (t *tally) countsLike(other *tally) bool {
	return t.run.ID == other.run.ID && slices.Equal(t.run.Dropped, other.run.Dropped) &&
		t.noRevert == other.noRevert && t.baseline == other.baseline
}

func (t *tally) clone() *tally {
	c := *t
	c.amended, c.reasons, c.blockers = maps.Clone(t.amended), maps.Clone(t.reasons), maps.Clone(t.blockers)
	c.kept, c.rejected = slices.Clone(t.kept), slices.Clone(t.rejected)
	c.hits.picked, c.misses.picked = slices.Clone(t.hits.picked), slices.Clone(t.misses.picked)
	c.all, c.byFate = slices.Clone(t.all), map[state.Verdict][]int{}
	for fate, numbers := range t.byFate {
		c.byFate[fate] = slices.Clone(numbers)
	}
	return &c
}
