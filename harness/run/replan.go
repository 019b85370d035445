package run

import (
	"fmt"
	"slices"

	"github.com/autosure/autosure/state"
)

// maxAnnounced is how many changes to a plan are said one by one.
const maxAnnounced = 20

// Planned gives the tasks that the run's plan now has. No job is running.
type Planned struct {
	// Items are the run's, by number, and Tasks the plan's.
	Items []state.Item
	Tasks []Listed
	// Unit and NotRun are as in state.Batch.
	Unit   string
	NotRun int
	// Written, if set, is the text of a plan that only the journal keeps.
	Written string
}

// Listed is a task as the plan has it.
type Listed struct {
	// N is the number of its item, and zero if it has none yet.
	N                 int
	Name, Task, Under string
	Ticked            bool
	// Reworded says that it asks for something other than its item did.
	Reworded bool
}

func (e Planned) apply(t *transition) {
	before, actions := t.Batch, len(t.actions)
	var changes []string
	change := func(how string, was state.ItemStatus, item state.Item) {
		t.saveItem(was, item)
		if how != "" {
			changes = append(changes, fmt.Sprintf("  %s: %s", how, state.Brief(item.Name, 100)))
		}
	}
	listed := map[int]bool{}
	for _, task := range e.Tasks {
		if task.N == 0 && !task.Ticked {
			t.Batch.Total++
			change("added", state.ItemPending, task.onto(state.Item{N: t.Batch.Total, Status: state.ItemPending}))
		}
		if task.N == 0 {
			continue
		}
		listed[task.N] = true
		old := e.Items[task.N-1]
		if item, how := task.revise(old); item != old {
			change(how, old.Status, item)
		}
	}
	for _, item := range e.Items {
		if was := item.Status; !listed[item.N] && unfinished(was) {
			item.Status, item.Reason = state.ItemRemoved, ""
			change("removed", was, item)
		}
	}
	t.Batch.Unit, t.Batch.NotRun = e.Unit, e.NotRun
	if e.Written != "" {
		t.do(SavePlan{e.Written})
	}
	if len(t.actions) > actions || t.Batch != before {
		t.record(state.EventProgress, "the plan has "+state.Count(t.Batch.Size(), "task"))
	}
	if len(changes) > maxAnnounced {
		changes = append(changes[:maxAnnounced], fmt.Sprintf("  and %d more", len(changes)-maxAnnounced))
	}
	if len(changes) > 0 && len(e.Items) > 0 {
		for _, line := range slices.Insert(changes, 0, "The plan has changed.") {
			t.do(Say{line})
		}
	}
}

func unfinished(status state.ItemStatus) bool { return status == state.ItemPending || status.GivenUp() }

func (l Listed) onto(item state.Item) state.Item {
	item.Name, item.Task, item.Under = l.Name, l.Task, l.Under
	return item
}

// revise gives an item as its task now stands, and a word for a change that a person should hear of.
func (l Listed) revise(item state.Item) (_ state.Item, how string) {
	switch {
	case l.Ticked && unfinished(item.Status):
		item.Status, item.Reason = state.ItemRemoved, ""
		return item, "ticked"
	case l.Ticked:
		return item, ""
	case item.Status == state.ItemRemoved:
		return l.onto(retried(item)), "added"
	case l.Reworded && item.Status == state.ItemPending:
		item.Tries, item.Vetoes = 0, 0
		return l.onto(item), "reworded"
	case l.Reworded:
		return l.onto(retried(item)), "reworded, and open again"
	default:
		return l.onto(item), ""
	}
}
