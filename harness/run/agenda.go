package run

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// Agenda is all of a run's items, in the order of work.
type Agenda []Task

// Task is an item with its place in the order.
type Task struct {
	state.Item
	// Tasks of one Wave may run side by side, once no task of an earlier wave is pending.
	Wave int
	// Needs indexes the earlier tasks without which it cannot be done.
	Needs []int
}

// Next gives the first task that may start beside the running jobs, or nil.
func (a Agenda) Next(running []Job) *state.Item {
	first := slices.IndexFunc(a, Task.pending)
	if first < 0 {
		return nil
	}
	unmet := func(need int) bool { return a[need].pending() || a[need].Status.GivenUp() }
	for _, task := range a[first:] {
		taken := slices.ContainsFunc(running, func(job Job) bool { return job.Item != nil && job.Item.N == task.N })
		switch {
		case task.Wave != a[first].Wave:
			return nil
		case task.pending() && !taken && !slices.ContainsFunc(task.Needs, unmet):
			return &task.Item
		}
	}
	return nil
}

func (t Task) pending() bool { return t.Status == state.ItemPending }

// With gives the items that have a status.
func (a Agenda) With(status state.ItemStatus) (items []state.Item) {
	for _, task := range a {
		if task.Status == status {
			items = append(items, task.Item)
		}
	}
	return items
}

// BetweenTasks says that no job is running. It settles what would otherwise hold the agenda up.
type BetweenTasks struct{ Agenda Agenda }

func (e BetweenTasks) apply(t *transition) {
	if t.Phase != state.Looping {
		return
	}
	agenda, before := slices.Clone(e.Agenda), len(t.actions)
	t.skipDependents(agenda)
	switch carried := agenda.With(state.ItemCarried); {
	case t.mustDropWork():
		t.dropWork(agenda)
		t.skipDependents(agenda)
	case t.Batch.Pending() == 0 && len(carried) > 0 && !t.Batch.Setback:
		last := carried[len(carried)-1]
		last.Status, last.Tries = state.ItemPending, 0
		t.saveItem(state.ItemCarried, last)
		t.do(Say{"No task is left to make the carried work pass, so this one goes on: " + state.Brief(last.Name, 100)})
	}
	if len(t.actions) > before {
		t.record(state.EventProgress, "tasks are skipped or reopened")
	}
}

func (t *transition) skipDependents(agenda Agenda) {
	for i, task := range agenda {
		failed := slices.IndexFunc(task.Needs, func(need int) bool { return agenda[need].Status.GivenUp() })
		if task.pending() && failed >= 0 {
			need := agenda[task.Needs[failed]]
			t.skip(&agenda[i], state.NeedsFailedTask,
				fact.Of("It needs {1}, which is not done.", strconv.Quote(state.Brief(need.Name, 80))))
		}
	}
}

func (t *transition) skip(task *Task, reason state.Reason, detail *fact.Fact) {
	was := task.Status
	task.Status, task.Reason = state.ItemSkipped, reason
	task.Explain(detail)
	t.saveItem(was, task.Item)
	t.do(Say{fmt.Sprintf("Skipped: %s. %s", state.Brief(task.Name, 80), detail)})
}

// mustDropWork reports whether carried tests that may never pass stand in the way of tasks that could.
// While repairing there is no passing work to go back to.
func (s State) mustDropWork() bool {
	return s.Batch.Setback && s.Batch.Pending() > 0 && !s.carriesAll()
}

func (t *transition) dropWork(agenda Agenda) {
	detail := fact.Of("The tests that were written first never passed. The carried work is in commit {1}.",
		t.Work.Short())
	t.do(Say{"The other tasks go on from the kept work, without what was carried."})
	for i, task := range agenda {
		if task.Status == state.ItemCarried {
			t.skip(&agenda[i], state.NeverPassed, detail)
		}
	}
	t.Work, t.Batch.Setback = t.Head, false
}
