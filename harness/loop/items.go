package loop

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/autosure/autosure/harness/batch"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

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

func countItems(items []state.Item) state.Batch {
	count := state.Batch{Total: len(items)}
	for _, item := range items {
		if item.Status != state.ItemPending {
			count.Left++
		}
	}
	return count
}

// retryItems makes the items that were given up pending again, at a person's request.
func retryItems(tx *state.Tx, run *state.Run) error {
	items, err := tx.Items(*run)
	for _, item := range items {
		if item.Status != state.ItemPending && item.Status != state.ItemDone && item.Reason != batch.SystemFolder && item.Reason != batch.OtherHome {
			tx.PutItem(run.ID, state.Item{N: item.N, Name: item.Name, Task: item.Task, Status: state.ItemPending})
			run.Batch.Left--
		}
	}
	return err
}

// advance gives an item as it stands after one of its rounds.
func advance(item state.Item, round state.Round, finished bool, patience int) state.Item {
	switch round.Verdict {
	case state.RoundInterrupted:
		return item
	case state.Carried:
		item.From, item.Work = round.From, round.Attempt
	default:
	}
	item.Tries++
	switch {
	case finished:
		item.Status = state.ItemDone
	case round.Reason == state.Reason(state.CausePermission), round.Reason == state.Question:
		item.Status, item.Reason = state.ItemSkipped, round.Reason
	case round.Verdict == state.RoundFailed, patience > 0 && item.Tries >= patience:
		item.Status, item.Reason = state.ItemFailed, cmp.Or(round.Reason, state.NoProgress)
	}
	return item
}

// withPlanOf gives tree with the plan file as it is in other, and with the box of item ticked if
// one is named. The plan is autosure's to edit, so an agent's own ticks never count.
func (r *runner) withPlanOf(tree, other git.Hash, item string) (git.Hash, error) {
	if r.opts.Plan == "" {
		return tree, nil
	}
	entry, err := r.repo.Lookup(other, r.opts.Plan)
	if errors.Is(err, fs.ErrNotExist) {
		return tree, nil
	} else if err != nil {
		return "", err
	}
	plan, err := r.repo.ReadBlob(entry.Hash)
	if err != nil {
		return "", err
	}
	if ticked, ok := batch.Tick(plan, item); ok && item != "" {
		plan = ticked
	}
	return r.repo.EditTree(tree, []git.Edit{{Path: r.opts.Plan, Data: plan, Mode: entry.Mode}})
}
