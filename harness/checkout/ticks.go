package checkout

import (
	"github.com/autosure/autosure/harness/plan"
	"github.com/autosure/autosure/state/git"
)

// MergeTicks settles a conflict in the run's plan, which arises when a person edits the line next to a tick.
// A run writes nothing there but ticks and that person's own words, so their version wins, with the ticks.
// It gives the trees with that as their plan. ok is false if either version is no plan.
func MergeTicks(repo *git.Repo, name string, ours, theirs git.Hash) (_, _ git.Hash, ok bool) {
	var versions [2]*plan.Plan
	for i, tree := range []git.Hash{ours, theirs} {
		data, err := repo.ReadFile(tree, name)
		if err == nil {
			versions[i], err = plan.Read(data)
		}
		if err != nil {
			return "", "", false
		}
	}
	entry, err := repo.Lookup(ours, name)
	edit := []git.Edit{{Path: name, Mode: entry.Mode, Data: plan.Follow(versions[0], versions[1])}}
	if err == nil {
		ours, err = repo.EditTree(ours, edit)
	}
	if err == nil {
		theirs, err = repo.EditTree(theirs, edit)
	}
	return ours, theirs, err == nil
}
