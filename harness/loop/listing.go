package loop

import (
	"context"
	"slices"
	"time"

	"github.com/autosure/autosure/harness/plan"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// listTasks gives a new run its items, as of its base.
func (d *Draft) listTasks(ctx context.Context) error {
	repo, opts := d.project.Repo, d.Options
	if opts.Plan == "" || opts.WritesPlan() {
		files, err := listFiles(repo, d.run.Base, opts)
		for i, file := range files {
			item := state.Item{N: i + 1, Name: file.Path, Status: state.ItemPending}
			if file.Skip != "" {
				item.Status, item.Reason = state.ItemSkipped, state.Reason(file.Skip)
			}
			d.run.Batch.Total++
			d.run.Batch.Count(item.Status, 1)
			d.items = append(d.items, item)
		}
		return fault.AsUsage(err)
	}
	file := &planFile{repo: repo, path: opts.Plan}
	err := file.findInTree(d.run, state.Local{Options: opts})
	if err == nil && file.inTree == "" {
		file.text, err = config.ReadFile(file.path)
	}
	if err != nil {
		return fault.Usage("cannot read the file of --plan: {1}; name a file that lists tasks, "+
			"or have the agent write one with --plan auto", err)
	}
	found, err := plan.Read(file.text)
	if err != nil {
		return err
	}
	planned, actions := run.Next(run.State{}, plannedFrom(found, nil), time.Now())
	d.run.Batch, d.items = planned.Batch, withSaved(nil, actions)
	d.planBranch, err = file.branchToFollow(ctx, opts)
	return err
}

// listFiles gives the files of --each.
func listFiles(repo *git.Repo, base git.Hash, opts config.Options) ([]plan.File, error) {
	if len(opts.Each) == 0 {
		return nil, nil
	}
	tree, err := repo.TreeOf(base)
	if err != nil {
		return nil, err
	}
	files, err := repo.Files(tree)
	if err != nil {
		return nil, err
	}
	return plan.Each(repo.Root, files, opts.Each)
}

// realNames maps the numbers of a run's items to their names before redaction, as far as their source is at hand.
func realNames(project *state.Project, view state.View, record state.Run, opts config.Options) (map[int]string, error) {
	names := map[int]string{}
	if opts.Plan == "" {
		files, err := listFiles(project.Repo, record.Base, opts)
		for i, file := range files {
			names[i+1] = file.Path
		}
		return names, err
	}
	file, err := openPlanFile(project, view, record, state.Local{Options: opts})
	if err != nil || len(file.text) == 0 {
		return nil, err
	}
	items, err := view.Items(record)
	if err != nil {
		return nil, err
	}
	found, event, err := readPlan(file.text, record.Batch, items)
	for i, task := range event.Tasks {
		if task.N > 0 {
			names[task.N] = found.Tasks[i].Name
		}
	}
	return names, err
}

// readPlan reads a version of the run's plan, and gives the event that brings the run's items into line with it.
func readPlan(data []byte, batch state.Batch, items []state.Item) (*plan.Plan, run.Planned, error) {
	boxes := batch.Total > 0 && batch.Unit == ""
	read := plan.Read
	if boxes {
		read = plan.ReadBoxes
	}
	found, err := read(data)
	if err != nil {
		return nil, run.Planned{}, err
	}
	event := plannedFrom(found, items)
	if boxes {
		event.Unit = ""
		for i := range event.Tasks {
			event.Tasks[i].Reworded = false // their texts were stored in another form
		}
	}
	return found, event, nil
}

// plannedFrom pairs a plan's tasks with the items. Both are compared as the journal stores them.
func plannedFrom(found *plan.Plan, items []state.Item) run.Planned {
	before, now := make([]plan.Known, len(items)), make([]plan.Known, len(found.Tasks))
	for i, item := range items {
		before[i] = plan.Known{Name: state.Stored(item.Name), Text: state.Stored(item.Task), Under: item.Under}
	}
	for i, task := range found.Tasks {
		now[i] = plan.Known{
			Name: state.Stored(task.Name), Text: state.Stored(task.Text), Under: state.Stored(task.Under),
		}
	}
	event := run.Planned{Items: items, Unit: found.Unit, NotRun: len(found.Left)}
	for i, at := range plan.Match(before, now) {
		event.Tasks = append(event.Tasks, run.Listed{
			N: at + 1, Name: now[i].Name, Task: now[i].Text, Under: now[i].Under, Ticked: found.Tasks[i].Done,
			Reworded: at >= 0 && plan.Wording(before[at].Text) != plan.Wording(now[i].Text),
		})
	}
	return event
}

// withSaved gives items, which are in the order of their numbers, with those that the actions save.
func withSaved(items []state.Item, actions []run.Action) []state.Item {
	items = slices.Clone(items)
	for _, action := range actions {
		saved, ok := action.(run.SaveItem)
		switch {
		case !ok:
		case saved.N > len(items):
			items = append(items, saved.Item)
		default:
			items[saved.N-1] = saved.Item
		}
	}
	return items
}

// Resumption gives the event that resumes a run, with what it has to know of the run's tasks.
func Resumption(project *state.Project, view state.View, record state.Run, local state.Local) (run.Resume, error) {
	var event run.Resume
	items, err := view.Items(record)
	if err != nil {
		return event, err
	}
	event.GivenUp = slices.DeleteFunc(slices.Clone(items), func(item state.Item) bool {
		return !item.Status.GivenUp() || item.Reason == plan.SystemFolder || item.Reason == plan.OtherHome
	})
	unplanned := local.Options.WritesPlan() && len(items) == 0
	if local.Options.Plan == "" || unplanned || !project.Repo.HasCommit(record.Head) {
		return event, nil
	}
	file, err := openPlanFile(project, view, record, local)
	if err != nil {
		return event, err
	}
	data, err := file.news(context.Background()) // it asks git one quick question at most
	if err != nil || data == nil {
		return event, err
	}
	_, planned, err := readPlan(data, record.Batch, items)
	if err != nil {
		return event, unreadable(file, record.ID, err)
	}
	after, _ := run.Next(run.State{Run: record}, planned, time.Now())
	event.NewTasks = after.Batch.Pending() > 0
	return event, nil
}

func unreadable(file *planFile, id state.ID, err error) error {
	return fault.Usage("{1} has changed, and cannot be followed: {2}\nThen go on with: autosure resume {3}",
		file.path, err, id)
}
