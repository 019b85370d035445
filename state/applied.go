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

// Undone gives those of the runs whose applied work has left the checkout again. The work stays while its branch holds
// it, or HEAD, into which that branch may have been merged. Each run comes with the commit that reverted one of its
// own, or with none if the work went in another way, as by `git reset`.
func (p *Project) Undone(ctx context.Context, runs ...Run) (map[ID]git.Hash, error) {
	var commits []git.Hash
	holders := []string{"HEAD"}
	byTip := map[git.Hash][]Run{}
	for _, run := range runs {
		if run.Applied == nil {
			continue
		}
		branch := "refs/heads/" + run.Applied.Branch
		tip, err := p.Repo.Ref(branch)
		if err != nil || tip == "" {
			branch = "HEAD"
			tip, _ = p.Repo.Ref(branch) // An unborn one holds nothing.
		}
		commits, holders = append(commits, run.Applied.Commit), append(holders, branch)
		byTip[tip] = append(byTip[tip], run)
	}
	if len(commits) == 0 {
		return nil, nil
	}
	gone, err := p.Repo.NotHeld(ctx, commits, holders)
	if err != nil {
		return nil, err
	}
	undone := map[ID]git.Hash{}
	for tip, runs := range byTip {
		runs = slices.DeleteFunc(runs, func(run Run) bool {
			applied := run.Applied
			discarded := applied.Uncommitted != "" && !p.EditedSince(applied.Commit, applied.Uncommitted)
			left := discarded || slices.Contains(gone, applied.Commit)
			if left {
				undone[run.ID] = ""
			}
			return left
		})
		if err := p.findReverts(ctx, tip, runs, undone); err != nil {
			return nil, err
		}
	}
	return undone, nil
}

// findReverts notes the runs of which a commit is reverted in tip's history.
func (p *Project) findReverts(ctx context.Context, tip git.Hash, runs []Run, found map[ID]git.Hash) error {
	if len(runs) == 0 || tip == "" {
		return nil
	}
	oldest := slices.MinFunc(runs, func(a, b Run) int { return a.Started.Compare(b.Started) })
	reverts, err := p.Repo.Reverts(ctx, tip, oldest.Started)
	for _, revert := range reverts {
		id := ParseEvent(revert.Undone.Message).Run
		at := slices.IndexFunc(runs, func(run Run) bool { return run.ID == id })
		if at < 0 || found[id] != "" {
			continue
		}
		mended, err := p.appliedAnew(*runs[at].Applied, revert)
		if err != nil {
			return err
		}
		if !mended {
			found[id] = revert.By
		}
	}
	return err
}

// appliedAnew reports whether the last apply brought back what a revert took. It does so for a squash or another copy.
// The run's own commits, merged or not, stay in the branch's history, so a later apply leaves them out.
func (p *Project) appliedAnew(applied Applied, revert git.Revert) (bool, error) {
	earlier, err := p.Repo.IsAncestor(revert.By, applied.Commit)
	if err != nil || !earlier || !p.Repo.HasCommit(applied.Head) {
		return earlier, err
	}
	work := revert.Of
	if parents := revert.Undone.Parents; len(parents) > 1 {
		work = parents[1]
	} else if ParseEvent(revert.Undone.Message).Round == 0 {
		return true, nil
	}
	own, err := p.Repo.IsAncestor(work, applied.Head)
	return !own, err
}

// ConfirmApplied clears Applied in the runs whose kept work is not all in the checkout now.
func (p *Project) ConfirmApplied(runs ...*Run) error {
	var applied []Run
	for _, run := range runs {
		if run.Applied != nil && run.Applied.Head != run.Head {
			run.Applied = nil
		}
		applied = append(applied, *run)
	}
	undone, err := p.Undone(context.Background(), applied...)
	for _, run := range runs {
		if _, is := undone[run.ID]; is {
			run.Applied = nil
		}
	}
	return err
}
