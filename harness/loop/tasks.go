package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/autosure/autosure/harness/plan"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// tasks is a host's copy of its run's items, each with the words that the plan or the repository has for it.
// A run that is no batch has none.
type tasks struct {
	recorder *recorder
	say      func(...string)

	// These change only while no job is running. file has no path, and plan is nil, in a run without a plan.
	file *planFile
	plan *plan.Plan
	// inPlan maps an item's number to the index of its task in plan, and paths to its file with --each.
	inPlan map[int]int
	paths  map[int]string

	mu     sync.Mutex
	agenda run.Agenda
	// place maps an item's number to its index in agenda.
	place map[int]int
	// closed counts the tasks of a plan that have become done or carried. What is ticked depends on those.
	closed int
}

// loadTasks reads the items, and then their source, which the journal's redacted words cannot stand in for.
func (r *runner) loadTasks(ctx context.Context) error {
	t, record := r.tasks, r.recorder.state().Run
	view, err := r.host.Journal.View()
	if err != nil {
		return err
	}
	items, err := view.Items(record)
	if err != nil {
		return err
	}
	t.arrange(items, nil)
	if r.opts.Plan == "" {
		t.paths, err = realNames(r.host.Project, view, record, r.opts)
		return err
	}
	t.file, err = openPlanFile(r.host.Project, view, record, r.local)
	if err != nil || r.recorder.state().Unplanned() {
		return err
	}
	// A run that only answers a message or closes would not get to a new task.
	if record.Phase == state.Looping || len(t.file.text) == 0 {
		if err := t.follow(ctx); err != nil {
			return err
		}
	}
	if t.plan == nil && len(t.file.text) > 0 {
		err = t.use(t.file.text, false)
	}
	t.say(t.describe()...)
	return err
}

// follow takes up a person's changes to the plan. No job may be running.
func (t *tasks) follow(ctx context.Context) error {
	data, err := t.news(ctx)
	if err != nil || data == nil {
		return err
	}
	earlier := t.plan
	if err := t.use(data, true); err != nil {
		return err
	}
	if earlier != nil && len(t.plan.Left) > len(earlier.Left) {
		t.say(t.plan.DescribeLeft()...)
	}
	return t.file.takeUp(data)
}

// news gives the person's plan if they have changed it.
func (t *tasks) news(ctx context.Context) ([]byte, error) {
	if t.file.path == "" || t.recorder.state().Unplanned() {
		return nil, nil
	}
	data, err := t.file.news(ctx)
	return data, cutOff(ctx, err)
}

// use makes data the run's plan.
func (t *tasks) use(data []byte, changed bool) error {
	s, items := t.recorder.state(), t.items()
	found, event, err := readPlan(data, s.Batch, items)
	if err != nil {
		return unreadable(t.file, s.ID, err)
	}
	if changed && s.Options.WritesPlan() {
		event.Written = text.Decode(data)
	}
	actions, err := t.recorder.apply(event)
	if err != nil {
		return err
	}
	// New items are numbered in the plan's order.
	added := len(items)
	t.plan, t.inPlan = found, map[int]int{}
	var order []int
	for i, task := range event.Tasks {
		if task.N == 0 && !task.Ticked {
			added++
			task.N = added
		}
		if task.N > 0 {
			t.inPlan[task.N], order = i, append(order, task.N)
		}
	}
	t.arrange(withSaved(items, actions), order)
	return nil
}

// arrange makes the agenda: the items that the plan does not have, and then its own in that order.
func (t *tasks) arrange(items []state.Item, order []int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.agenda, t.place = nil, map[int]int{}
	inOrder := t.recorder.settings.Options.Plan != ""
	for i, item := range items {
		if _, listed := t.inPlan[item.N]; listed {
			continue
		}
		task := run.Task{Item: item}
		if inOrder {
			task.Wave = i - len(items)
		}
		t.place[item.N], t.agenda = len(t.agenda), append(t.agenda, task)
	}
	placeOfTask := map[int]int{}
	for _, n := range order {
		source := t.plan.Tasks[t.inPlan[n]]
		task := run.Task{Item: items[n-1], Wave: source.Wave}
		for _, need := range source.Needs {
			if place, ok := placeOfTask[need]; ok && !t.plan.Tasks[need].Done {
				task.Needs = append(task.Needs, place)
			}
		}
		placeOfTask[t.inPlan[n]], t.place[n] = len(t.agenda), len(t.agenda)
		t.agenda = append(t.agenda, task)
	}
}

// items gives them in the order of their numbers.
func (t *tasks) items() []state.Item {
	t.mu.Lock()
	defer t.mu.Unlock()
	items := make([]state.Item, len(t.agenda))
	for _, task := range t.agenda {
		items[task.N-1] = task.Item
	}
	return items
}

// describe says what the plan holds, and what of it is not run.
func (t *tasks) describe() []string {
	s := t.recorder.state()
	if t.plan == nil {
		return []string{t.file.path + " is gone, so its tasks are run as the journal has them."}
	}
	name := t.file.inTreeOrPath()
	lines := []string{fmt.Sprintf("Plan: %s has %s, one for each %s; %d to do.",
		name, state.Count(len(t.plan.Tasks), "task"), t.plan.Unit, s.Batch.Pending()+s.Batch.Carried)}
	if last := len(t.plan.Tasks) - 1; s.Options.Parallel > 1 && last > 0 && t.plan.Tasks[last].Wave == last {
		lines = append(lines, "They run one at a time. Only neighbours that start with [P] run side by side.")
	}
	return append(lines, t.plan.DescribeLeft()...)
}

// tidy does what has to wait until no job is running: it follows the plan, and skips what cannot be done.
func (t *tasks) tidy(ctx context.Context) error {
	if t.file.path == "" || t.recorder.state().Phase != state.Looping {
		return nil
	}
	if err := t.follow(ctx); err != nil {
		return err
	}
	actions, err := t.recorder.apply(run.BetweenTasks{Agenda: t.snapshot()})
	t.update(actions)
	return err
}

func (t *tasks) snapshot() run.Agenda {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.agenda)
}

// next gives a task that may start, or nil.
func (t *tasks) next(running []run.Job) *state.Item {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.agenda.Next(running)
}

// update takes in the items that an event has saved.
func (t *tasks) update(actions []run.Action) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, action := range actions {
		saved, ok := action.(run.SaveItem)
		if !ok {
			continue
		}
		if _, known := t.place[saved.N]; !known {
			t.place[saved.N], t.agenda = len(t.agenda), append(t.agenda, run.Task{})
		}
		t.agenda[t.place[saved.N]].Item = saved.Item
		if t.file.path != "" && (saved.Status == state.ItemDone || saved.Status == state.ItemCarried) {
			t.closed++
		}
	}
}

func (t *tasks) closedSoFar() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.closed
}

func (t *tasks) with(status state.ItemStatus) []state.Item {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.agenda.With(status)
}

// realName gives the name that the agent and the checks are given, and none for no item.
func (t *tasks) realName(item *state.Item) string {
	if item == nil {
		return ""
	}
	if i, listed := t.inPlan[item.N]; listed {
		return t.plan.Tasks[i].Name
	}
	return cmp.Or(t.paths[item.N], item.Name)
}

// done gives the real names of the finished tasks.
func (t *tasks) done() (names []string) {
	for _, item := range t.with(state.ItemDone) {
		names = append(names, t.realName(&item))
	}
	return names
}

// indexes gives the places in the plan of those items that it has.
func (t *tasks) indexes(items []state.Item) (indexes []int) {
	for _, item := range items {
		if i, listed := t.inPlan[item.N]; listed {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// tick puts the plan into each tree, with the tasks ticked that are done, and those of closing.
func (t *tasks) tick(closing []state.Item, trees ...*git.Hash) (err error) {
	if t.file.inTree == "" {
		return nil
	}
	ticked := t.plan.Tick(t.indexes(append(t.with(state.ItemDone), closing...))...)
	for _, tree := range trees {
		if *tree == "" {
			continue
		}
		*tree, err = t.file.put(*tree, ticked)
		if err != nil {
			return err
		}
	}
	return nil
}

// untick gives tree with the ticks taken away of a task, and of those that were kept in one commit with it.
func (t *tasks) untick(task state.Item, tree git.Hash) (git.Hash, error) {
	if t.file.inTree == "" {
		return tree, nil
	}
	data, err := t.file.repo.ReadFile(tree, t.file.inTree)
	if err != nil {
		return tree, unlessMissing(err)
	}
	items := t.items()
	found, event, err := readPlan(data, t.recorder.state().Batch, items)
	if err != nil {
		return "", err
	}
	var undone []int
	for i, listed := range event.Tasks {
		if listed.N > 0 && (listed.N == task.N || items[listed.N-1].With == task.N) {
			undone = append(undone, i)
		}
	}
	return t.file.put(tree, found.Untick(undone...))
}
