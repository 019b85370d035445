package loop

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"github.com/autosure/autosure/harness/batch"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// tasks are the items of a batch. Any other run has none.
type tasks struct {
	repo *git.Repo
	plan string
	// real maps an item's number to its name as the repository has it. The journal's is redacted.
	real map[int]string

	mu    sync.Mutex
	items []state.Item
	// settled counts the leading items that are no longer pending.
	settled int
}

// listItems gives the tasks of a batch as of its base, and none for any other run.
func listItems(repo *git.Repo, base git.Hash, opts config.Options) ([]state.Item, error) {
	if !opts.Batch() {
		return nil, nil
	}
	found, err := findItems(repo, base, opts)
	if err != nil {
		return nil, fault.AsUsage(err)
	}
	items := make([]state.Item, len(found))
	for i, item := range found {
		items[i] = state.Item{N: i + 1, Name: item.Name, Task: item.Task, Status: state.ItemPending}
		if item.Skip != "" {
			items[i].Status, items[i].Reason = state.ItemSkipped, state.Reason(item.Skip)
		}
	}
	return items, nil
}

func findItems(repo *git.Repo, base git.Hash, opts config.Options) ([]batch.Item, error) {
	tree, err := repo.TreeOf(base)
	if err != nil {
		return nil, err
	}
	if opts.Plan == "" {
		files, err := repo.Files(tree)
		if err != nil {
			return nil, err
		}
		return batch.Each(repo.Root, files, opts.Each)
	}
	plan, err := repo.ReadFile(tree, opts.Plan)
	if errors.Is(err, fs.ErrNotExist) {
		// A plan that git does not hold is read from the disk, and only the journal ticks it off.
		path := opts.Plan
		if !filepath.IsAbs(path) {
			path = filepath.Join(repo.Root, path)
		}
		plan, err = config.ReadFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("reading --plan: %w", err)
	}
	return batch.Plan(plan)
}

// GivenUp lists a run's tasks that failed or were skipped, and that are worth another try.
func GivenUp(view state.View, record state.Run) ([]state.Item, error) {
	items, err := view.Items(record)
	return slices.DeleteFunc(items, func(item state.Item) bool {
		unsafe := item.Reason == batch.SystemFolder || item.Reason == batch.OtherHome
		return item.Status == state.ItemPending || item.Status == state.ItemDone || unsafe
	}), err
}

func loadTasks(repo *git.Repo, view state.View, record state.Run, opts config.Options) (*tasks, error) {
	items, err := view.Items(record)
	t := &tasks{repo: repo, plan: opts.Plan, items: items, real: map[int]string{}}
	// A plan outside git may be gone or changed by now. Its tasks then keep the names that the journal has.
	source, _ := listItems(repo, record.Base, opts)
	for i, item := range source[:min(len(source), len(items))] {
		if item.Name != items[i].Name && (len(opts.Each) > 0 || state.Stored(item.Name) == items[i].Name) {
			t.real[item.N] = item.Name
		}
	}
	return t, err
}

// realName gives the name that the agent and the checks are given, and none for no item.
func (t *tasks) realName(item *state.Item) string {
	if item == nil {
		return ""
	}
	if name, ok := t.real[item.N]; ok {
		return name
	}
	return item.Name
}

// next gives the first pending task that no job has, or nil.
func (t *tasks) next(running []run.Job) *state.Item {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.settled < len(t.items) && t.items[t.settled].Status != state.ItemPending {
		t.settled++
	}
	for _, item := range t.items[t.settled:] {
		taken := slices.ContainsFunc(running, func(job run.Job) bool { return job.Item != nil && job.Item.N == item.N })
		if item.Status == state.ItemPending && !taken {
			return &item
		}
	}
	return nil
}

func (t *tasks) update(item state.Item) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.items[item.N-1] = item
}

// done gives the real names of the finished tasks.
func (t *tasks) done() (names []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, item := range t.items {
		if item.Status == state.ItemDone {
			names = append(names, t.realName(&item))
		}
	}
	return names
}

// withPlanOf gives tree with the plan file as it is in other. The plan is autosure's to edit, so an
// agent's own ticks never count.
func (t *tasks) withPlanOf(tree, other git.Hash) (git.Hash, error) {
	return t.editPlan(tree, other, func(plan []byte) []byte { return plan })
}

// tick gives tree with the box of item ticked.
func (t *tasks) tick(tree git.Hash, item *state.Item) (git.Hash, error) {
	return t.editPlan(tree, tree, func(plan []byte) []byte {
		ticked, _ := batch.Tick(plan, t.realName(item)) // a plan without that box stays as it is
		return ticked
	})
}

func (t *tasks) editPlan(tree, source git.Hash, edit func([]byte) []byte) (git.Hash, error) {
	if t.plan == "" {
		return tree, nil
	}
	entry, err := t.repo.Lookup(source, t.plan)
	if errors.Is(err, fs.ErrNotExist) {
		return tree, nil
	}
	if err != nil {
		return "", err
	}
	plan, err := t.repo.ReadBlob(entry.Hash)
	if err != nil {
		return "", err
	}
	return t.repo.EditTree(tree, []git.Edit{{Path: t.plan, Data: edit(plan), Mode: entry.Mode}})
}
