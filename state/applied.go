package state

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/autosure/autosure/state/git"
)

// Applied says that the kept work up to Head was brought into a checkout.
type Applied struct {
	Head git.Hash `toml:"head" json:"-"`
	// Branch is empty for a detached HEAD, and Commit is where that stood afterwards.
	Branch string   `toml:"branch" json:"branch"`
	Commit git.Hash `toml:"commit" json:"commit"`
	// Uncommitted is set if the work came as edits that no commit holds, and names one of their files.
	Uncommitted string `toml:"uncommitted,omitempty" json:"-" redact:"no"`
}

// EditedSince reports whether a file of the checkout differs from a commit's version of it.
func (p *Project) EditedSince(commit git.Hash, path string) bool {
	tree, err := p.Repo.TreeOf(commit)
	if err != nil || !filepath.IsLocal(path) {
		return false
	}
	then, thenErr := p.Repo.ReadFile(tree, path)
	now, nowErr := os.ReadFile(filepath.Join(p.Repo.Root, path))
	return (thenErr == nil) != (nowErr == nil) || !bytes.Equal(then, now)
}

// confirmApplied clears Applied where the work has left the checkout again, as by `git reset`. It stays while its
// branch holds it, or HEAD, into which that branch may have been merged.
func (p *Project) confirmApplied(runs ...*RunStatus) error {
	runs = slices.DeleteFunc(runs, func(run *RunStatus) bool { return run.Applied == nil })
	if len(runs) == 0 {
		return nil
	}
	var commits []git.Hash
	holders := []string{"HEAD"}
	for _, run := range runs {
		commits = append(commits, run.Applied.Commit)
		if run.Applied.Branch != "" {
			holders = append(holders, "refs/heads/"+run.Applied.Branch)
		}
	}
	gone, err := p.Repo.NotHeld(context.Background(), commits, holders)
	for _, run := range runs {
		applied := run.Applied
		discarded := applied.Uncommitted != "" && !p.EditedSince(applied.Commit, applied.Uncommitted)
		if discarded || slices.Contains(gone, applied.Commit) {
			run.Applied = nil
		}
	}
	return err
}
