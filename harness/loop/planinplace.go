package loop

import (
	"os"
	"slices"

	"github.com/autosure/autosure/harness/plan"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
)

// In place, the agent can write the person's plan, and must not be able to tick or remove its own tasks. So a version
// counts only if it was saved while no turn ran. A private file holds the plan's time of change at the end of the
// last turn, and is empty during one.

func (f *planFile) stampFile() string { return f.last + ".turn" }

// stamp gives the plan's time of change, or nothing if it is gone.
func (f *planFile) stamp() string {
	info, err := os.Stat(f.path)
	if err != nil {
		return ""
	}
	return info.ModTime().UTC().String()
}

// savedSinceTurn reports whether the plan was saved after the last turn had ended.
func (f *planFile) savedSinceTurn() bool {
	atEnd, _ := os.ReadFile(f.stampFile()) // without it, any edit may be the agent's
	return len(atEnd) > 0 && string(atEnd) != f.stamp()
}

// duringTurns runs an attempt's turns, and notes in it a change to the tasks that is not followed for that.
func (t *tasks) duringTurns(a *attempt, turns func() error) error {
	f := t.file
	if !f.inPlace {
		return turns()
	}
	before := f.stamp()
	if err := writePrivate(f.stampFile(), nil); err != nil {
		return err
	}
	if err := turns(); err != nil {
		return err
	}
	after := f.stamp()
	if after != before && t.tasksDiffer() {
		a.planEdit = fact.Of("The tasks in {1} changed during the turn. That may be the agent's doing, "+
			"so the run kept its own. To have them followed, save the file again while no turn runs, and resume.",
			f.inTreeOrPath())
	}
	return writePrivate(f.stampFile(), []byte(after))
}

// tasksDiffer reports whether the person's file has other tasks than the run's plan, ticks aside.
func (t *tasks) tasksDiffer() bool {
	data, err := config.ReadFile(t.file.path)
	if err != nil || t.plan == nil {
		return false
	}
	found, err := plan.Read(data)
	same := func(a, b plan.Task) bool { return plan.Wording(a.Text) == plan.Wording(b.Text) }
	return err != nil || !slices.EqualFunc(found.Tasks, t.plan.Tasks, same)
}
