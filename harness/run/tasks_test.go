package run_test

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
)

// These are the parts of the property test's world that play a plan.

// agenda puts a plan's tasks in waves of two, and has every third need the one before it.
func (w *world) agenda() (agenda run.Agenda) {
	for i, item := range w.items {
		task := run.Task{Item: item}
		if w.s.Options.Plan != "" {
			task.Wave = (i + 1) / 2
			if i%3 == 2 {
				task.Needs = []int{i - 1}
			}
		}
		agenda = append(agenda, task)
	}
	return agenda
}

func (w *world) tidy() {
	if len(w.running) == 0 && w.s.Options.Plan != "" {
		w.fromHost(run.BetweenTasks{Agenda: w.agenda()})
	}
}

// EditPlan is a person who rewords, ticks, removes and adds tasks. A host takes that up while the run loops.
func (w *world) EditPlan(t *rapid.T) {
	if len(w.running) > 0 || w.s.Options.Plan == "" || w.s.Unplanned() || w.s.Phase != state.Looping {
		return
	}
	event := run.Planned{Items: slices.Clone(w.items), Unit: "box"}
	for _, item := range w.items {
		edit := rapid.SampledFrom([]string{"", "", "", "reword", "tick", "remove"}).Draw(t, "edit")
		if edit != "remove" {
			listed := run.Listed{N: item.N, Name: item.Name, Reworded: edit == "reword", Ticked: edit == "tick"}
			event.Tasks = append(event.Tasks, listed)
		}
	}
	if len(w.items) < 6 && rapid.Bool().Draw(t, "add") {
		event.Tasks = append(event.Tasks, run.Listed{Name: fmt.Sprint("task ", len(w.items)+1)})
	}
	w.fromHost(event)
}

func (w *world) writePlan(t *rapid.T, e *run.RoundEnded) {
	e.Round.Verdict = state.Unchanged
	if rapid.Bool().Draw(t, "planned") {
		e.Plan = &run.Planned{Tasks: []run.Listed{{Name: "a"}, {Name: "b"}, {Name: "c"}}, Unit: "box", Written: "text"}
	}
}

// judgeTask lets work fail only for tests that are ahead, and has carried work fail until a round edits it.
func (w *world) judgeTask(t *rapid.T, e *run.RoundEnded) {
	if e.Round.Attempt == "" && w.s.Work != w.s.Head {
		e.Result.Reason, e.Round.Review = state.VerifyFailed, nil
	}
	e.Result.Ahead = e.Result.Reason == state.VerifyFailed && rapid.Bool().Draw(t, "ahead")
	if e.Round.Attempt == "" && w.s.Work == w.s.Head && !w.s.Repair {
		e.Result.Ahead = false
	}
	e.Carried = w.agenda().With(state.ItemCarried)
}

func (w *world) checkOrder(job run.Job) {
	if job.Item == nil {
		return
	}
	agenda := w.agenda()
	task := agenda[job.Item.N-1]
	for _, other := range agenda {
		if other.Wave < task.Wave && other.Status == state.ItemPending {
			w.Fatalf("%s starts before %s", task.Name, other.Name)
		}
	}
	for _, need := range task.Needs {
		if status := agenda[need].Status; status == state.ItemPending || status.GivenUp() {
			w.Fatalf("%s starts, and needs a task that is %s", task.Name, status)
		}
	}
}

// checkTasks holds after every step.
func (w *world) checkTasks() {
	batch := w.s.Batch
	counted := state.Batch{Total: len(w.items), Unit: batch.Unit, Setback: batch.Setback}
	for _, item := range w.items {
		counted.Count(item.Status, 1)
	}
	if counted != batch {
		w.Fatalf("%+v counts %+v", batch, w.items)
	}
}
