package mine

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// Frequent sequences alone are not workflows: common commands fall into the same order three times
// by chance. So a workflow is grown from its rarest step, and takes in another step only if that
// stands beside it more often than chance explains.

const (
	// minConversations is how many separate conversations make a workflow.
	minConversations = 3
	maxSteps         = 16
	// stepDoubt and workflowDoubt are how many equally good finds chance may be expected to give,
	// for one added step and for the whole.
	stepDoubt     = 0.1
	workflowDoubt = 0.02
	// everydayLuck is how likely by chance a step may be that every run of a settled workflow has.
	// Without it, a command that is common elsewhere too would be lost from a workflow seen three times.
	everydayLuck = 0.01
	// exclusiveDoubt replaces the two doubts for steps that hardly occur apart, which is all that a short history can
	// show.
	exclusiveDoubt = 1.0
	// surely is the doubt below which nothing else needs to speak for a step.
	surely = 1e-3
	// sharedValueChance is a generous guess at how often unrelated commands name the same thing.
	sharedValueChance = 0.1
)

// run is one time that a workflow was carried out: an action for each of its steps.
type run []int

type search struct {
	*timeline
	taken []bool
	// least is the number of runs that a workflow needs.
	least int
	// rivals is the number of shapes that are frequent enough to be mistaken for a step.
	rivals float64
}

// workflows finds the workflows of at least least runs among the actions that are not taken yet.
func (t *timeline) workflows(taken []bool, least int) []workflow {
	s := &search{timeline: t, taken: taken, least: least}
	anchors := slices.DeleteFunc(slices.Clone(t.shapes), func(sh shape) bool { return len(sh.actions) < least })
	slices.SortStableFunc(anchors, func(a, b shape) int { return len(a.actions) - len(b.actions) })
	s.rivals = float64(len(anchors))
	var found []workflow
	for _, anchor := range anchors {
		for runs := s.grow(anchor); runs != nil; runs = s.grow(anchor) {
			s.mark(runs, true)
			found = append(found, workflow{timeline: t, runs: runs})
		}
	}
	return found
}

func (s *search) mark(runs []run, taken bool) {
	for _, r := range runs {
		for _, i := range r {
			s.taken[i] = taken
		}
	}
}

// grow gives the runs of the workflow around a shape, or nil if there is none.
func (s *search) grow(anchor shape) []run {
	var runs []run
	for _, i := range anchor.actions {
		if !s.taken[i] && s.actions[i].exit == 0 {
			runs = append(runs, run{i})
		}
	}
	if len(runs) < s.least {
		return nil
	}
	doubt, allowed := s.rivals, exclusiveDoubt
	for len(runs[0]) < maxSteps {
		best := s.bestAddition(runs)
		if best == nil {
			break
		}
		settled := len(runs[0]) > 1 && doubt <= allowed
		if !settled {
			doubt *= best.doubt
			if !best.exclusive {
				allowed = workflowDoubt
			}
		}
		runs = best.apply(runs)
	}
	if len(runs[0]) < 2 || doubt > allowed {
		return nil
	}
	return runs
}

// addition is a shape that could become a step at one place in a workflow.
type addition struct {
	slot      int // it would come before the step of this index
	matches   []match
	doubt     float64
	exclusive bool
}

type match struct {
	run, action int
	distance    int
	// shared is a value that the action has in common with the run.
	shared string
}

func (s *search) bestAddition(runs []run) *addition {
	s.mark(runs, true)
	defer s.mark(runs, false)
	var best *addition
	for slot := range len(runs[0]) + 1 {
		near := s.neighbours(runs, slot)
		for _, shape := range slices.Sorted(maps.Keys(near)) {
			a := &addition{slot: slot, matches: near[shape]}
			if len(a.matches) >= s.least && s.weigh(a, runs) && (best == nil || a.doubt < best.doubt) {
				best = a
			}
		}
	}
	return best
}

// neighbours gives, by shape, each run's best action at a slot: the nearest that shares a value
// with the run, or else the nearest.
func (s *search) neighbours(runs []run, slot int) map[int][]match {
	near := map[int][]match{}
	for n, r := range runs {
		from, direction := r[0], -1
		if slot > 0 {
			from, direction = r[slot-1], 1
		}
		for distance := 1; distance <= maxGap+1; distance++ {
			i := from + distance*direction
			if i < 0 || i >= len(s.actions) || s.actions[i].conversation != s.actions[from].conversation ||
				s.endsWindow(r, i) {
				break
			}
			shape := s.actions[i].shape
			if s.taken[i] || len(s.shapes[shape].actions) < s.least {
				continue
			}
			m, earlier := match{n, i, distance, s.sharedValue(r, i)}, near[shape]
			last := len(earlier) - 1
			switch {
			case last >= 0 && earlier[last].run == n:
				if earlier[last].shared == "" && m.shared != "" {
					earlier[last] = m
				}
			case last < 0 || earlier[last].action != i:
				near[shape] = append(earlier, m)
			}
		}
	}
	return near
}

// endsWindow reports whether an action is a step of this run, or of the next run of the same workflow.
func (s *search) endsWindow(r run, i int) bool {
	return s.taken[i] && slices.ContainsFunc(r, func(j int) bool { return s.actions[j].shape == s.actions[i].shape })
}

func (s *search) sharedValue(r run, i int) string {
	for _, value := range s.actions[i].values {
		if slices.ContainsFunc(r, func(j int) bool { return slices.Contains(s.actions[j].values, value) }) {
			return value
		}
	}
	return ""
}

// weigh works out an addition's doubt, and reports whether it belongs to the workflow.
func (s *search) weigh(a *addition, runs []run) bool {
	all := s.shapes[s.actions[a.matches[0].action].shape].actions
	farthest, distances, linked, values := 0, 0, 0, map[string]bool{}
	stray := 0 // matches that failed, or that name things the run has nothing to do with
	for _, m := range a.matches {
		action := s.actions[m.action]
		if action.exit != 0 || m.shared == "" && action.isNovel {
			stray++
		}
		farthest, distances = max(farthest, m.distance), distances+m.distance
		if m.shared != "" {
			linked, values[m.shared] = linked+1, true
		}
	}
	hits, tries := float64(len(a.matches)), float64(len(runs))
	reach := min(float64(farthest), 2*float64(distances)/hits)
	chance := 1 - math.Pow(1-float64(len(all))/float64(len(s.actions)), reach)
	luck := atLeast(hits, tries, chance)
	if len(values) > 1 {
		luck = min(luck, atLeast(float64(linked), tries, chance*sharedValueChance))
	} else if len(runs[0]) > 1 && s.isAnotherRequest(a, runs) {
		return false
	}
	a.doubt = luck * max(1, s.rivals-1)
	a.exclusive = hits >= 0.8*tries && hits >= 0.8*float64(len(all))
	switch {
	case a.exclusive:
		return a.doubt < exclusiveDoubt
	case stray > 0 && len(values) < 2 && a.doubt*s.rivals >= surely:
		return false
	case len(runs[0]) > 1:
		return hits >= 0.7*tries && a.doubt < stepDoubt || hits == tries && luck < everydayLuck
	}
	// The first step may also be used outside the workflow.
	return hits >= 0.6*tries && a.doubt < stepDoubt || hits >= 0.2*tries && a.doubt*s.rivals < surely
}

// isAnotherRequest reports whether every run answers one message, and the addition always another.
func (s *search) isAnotherRequest(a *addition, runs []run) bool {
	return !slices.ContainsFunc(a.matches, func(m match) bool {
		r := runs[m.run]
		request := s.actions[r[0]].request
		return s.actions[r[len(r)-1]].request != request || s.actions[m.action].request == request
	})
}

// atLeast is the probability of at least hits successes in tries, each with the given chance.
func atLeast(hits, tries, chance float64) float64 {
	return cmp.Or(mathext.RegIncBeta(hits, tries-hits+1, chance), math.SmallestNonzeroFloat64)
}

// apply gives the runs that have the added step, with it.
func (a *addition) apply(runs []run) []run {
	grown := make([]run, len(a.matches))
	for i, m := range a.matches {
		grown[i] = slices.Insert(slices.Clone(runs[m.run]), a.slot, m.action)
	}
	return grown
}
