package shadow

import (
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/autosure/autosure/state/git"
)

// Ref keeps each proposal's suite for later upgrades and validation. Like the telemetry that the
// suites quote, it is not a branch and is never pushed.
const Ref = "refs/autosure/cases"

// Save stores a proposal's suite. The commits that its cases start from become parents, which
// keeps them through a rebase and a garbage collection.
func Save(repo *git.Repo, proposal string, suite Suite) error {
	data, err := json.MarshalIndent(suite, "", " ")
	if err != nil {
		return err
	}
	tip, tree, err := stored(repo)
	if err != nil {
		return err
	}
	commit := git.Commit{Message: "Keep the cases of " + proposal + "\n", When: time.Now()}
	if tip != "" {
		commit.Parents = []git.Hash{tip}
	}
	for _, c := range suite.Cases {
		if !slices.Contains(commit.Parents, c.Commit) {
			commit.Parents = append(commit.Parents, c.Commit)
		}
	}
	commit.Tree, err = repo.EditTree(tree, []git.Edit{{Path: proposal + ".json", Data: data}})
	if err != nil {
		return err
	}
	next, err := repo.WriteCommit(commit)
	if err != nil {
		return err
	}
	return repo.UpdateRefs(git.RefUpdate{Name: Ref, Old: tip, New: next})
}

// Load gives a proposal's suite, which only the clone that made the proposal has.
func Load(repo *git.Repo, proposal string) (suite Suite, found bool, err error) {
	_, tree, err := stored(repo)
	if err != nil {
		return suite, false, err
	}
	data, err := repo.ReadFile(tree, proposal+".json")
	if errors.Is(err, fs.ErrNotExist) {
		return suite, false, nil
	} else if err == nil {
		err = json.Unmarshal(data, &suite)
	}
	return suite, err == nil, err
}

func stored(repo *git.Repo) (tip, tree git.Hash, err error) {
	tip, err = repo.Ref(Ref)
	if err != nil {
		return "", "", err
	}
	tree, err = repo.TreeOf(tip)
	return tip, tree, err
}
