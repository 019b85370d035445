package checkout

import (
	"github.com/autosure/autosure/harness/plan"
	"github.com/autosure/autosure/state/git"
)

// MergeTicks settles a conflict in the run's plan, which arises when a person edits the line next to a tick.
// A run writes nothing there but ticks and that person's own words, so their version wins, with the ticks.
// It gives the trees with that as their plan. ok is false if either version is no plan.
func MergeTicks(repo *git.Repo, name string, ours, theirs git.Hash) (_, _ git.Hash, ok bool) {
	edited, ticked := planIn(repo, ours, name), planIn(repo, theirs, name)
	if edited == nil || ticked == nil {
		return "", "", false
	}
	entry, err := repo.Lookup(ours, name)
	edit := []git.Edit{{Path: name, Mode: entry.Mode, Data: plan.Follow(edited, ticked)}}
	if err == nil {
		ours, err = repo.EditTree(ours, edit)
	}
	if err == nil {
		theirs, err = repo.EditTree(theirs, edit)
	}
	return ours, theirs, err == nil
}

// leaveOutTicks gives theirs with the plan of base, if ours has no plan to tick, as when that was never committed.
func leaveOutTicks(repo *git.Repo, name string, base, ours, theirs git.Hash) (_ git.Hash, ok bool) {
	unticked, err := repo.Lookup(base, name)
	if err != nil || planIn(repo, ours, name) != nil {
		return "", false
	}
	theirs, err = repo.EditTree(theirs, []git.Edit{{Path: name, Mode: unticked.Mode, Blob: unticked.Hash}})
	return theirs, err == nil
}

// planIn gives nil if the file is missing or is no plan.
func planIn(repo *git.Repo, tree git.Hash, name string) *plan.Plan {
	data, err := repo.ReadFile(tree, name)
	if err != nil {
		return nil
	}
	read, err := plan.Read(data)
	if err != nil {
		return nil
	}
	return read
}
