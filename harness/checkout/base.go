// Package checkout reads the user's checkout, and is the only writer of its files, index and branch.
package checkout

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// uncommittedTrailer marks a commit that holds a person's uncommitted work.
const uncommittedTrailer = "Autosure-Base: uncommitted"

const baseMessage = `Save the uncommitted changes that the run starts from

These are the checkout's own edits, not an agent's work.

` + uncommittedTrailer + "\n"

// BaseOptions says where a run is to begin.
type BaseOptions struct {
	From       string   // a revision; empty means the checkout as it stands
	Copy       []string // the --copy globs; what they match is never committed
	ScratchDir string   // for a copy of the index; by default a temporary folder
}

// Start is where a run begins.
type Start struct {
	Commit git.Hash
	// Private says that Commit, or a commit below it, holds uncommitted work that no branch may publish.
	Private bool
	// Uncommitted lists the paths that made a base commit necessary.
	Uncommitted []string
	// Submodules lists those whose uncommitted changes Commit lacks.
	Submodules []string
	Selection
}

// Base gives the commit that From names. Otherwise it gives the checkout as it stands: HEAD, or a
// marked commit on top of it with the uncommitted changes. No ref reaches that commit yet.
func Base(ctx context.Context, repo *git.Repo, o BaseOptions) (start Start, err error) {
	// A run's goal and options are stored before any workspace copies these files.
	copies, err := CopySources(ctx, repo, o.Copy)
	if err != nil {
		return start, err
	}
	if err := RememberValues(ctx, repo, copies); err != nil {
		return start, err
	}
	if o.From != "" {
		start.Commit, err = repo.Resolve(o.From)
	} else {
		start, err = asItStands(ctx, repo, o)
	}
	if err != nil || start.Private {
		return start, err
	}
	start.Private, err = mayHoldUncommitted(ctx, repo, start.Commit)
	return start, err
}

// mayHoldUncommitted reports whether a commit that the user has not put on a branch builds on uncommitted work.
// A private run's commit counts whatever lies below it, since a rebase can mix that work into the run's own.
func mayHoldUncommitted(ctx context.Context, repo *git.Repo, hash git.Hash) (bool, error) {
	marked, err := repo.OffBranchCommitSays(ctx, hash, uncommittedTrailer)
	if err != nil || marked {
		return marked, err
	}
	tip, err := repo.ReadCommit(hash)
	if err != nil {
		return false, err
	}
	maker, err := state.ParseID(string(state.ParseEvent(tip.Message).Run))
	if err != nil {
		return false, nil // no run made it
	}
	privateHead, err := repo.Ref(state.Run{ID: maker, Private: true}.Ref())
	if err != nil || privateHead == "" {
		return false, err
	}
	unclaimed, err := repo.NeverOnBranch(ctx, hash)
	return unclaimed[hash], err
}

func asItStands(ctx context.Context, repo *git.Repo, o BaseOptions) (Start, error) {
	head, committed, err := headAndTree(repo)
	if err != nil {
		return Start{}, err
	}
	shadow, done, err := scratchShadow(repo, o.ScratchDir, committed)
	if err != nil {
		return Start{}, err
	}
	defer done()
	reader := Reader{repo: repo, shadow: shadow, committed: committed, copy: o.Copy}
	tree, selection, err := reader.Read(ctx)
	start := Start{Commit: head, Selection: selection}
	if err == nil && exists(filepath.Join(repo.Root, ".gitmodules")) {
		start.Submodules, err = repo.EditedSubmodules(ctx)
	}
	if err != nil || tree == committed && head != "" {
		return start, err
	}
	changes, err := repo.DiffTrees(committed, tree)
	if err != nil {
		return start, err
	}
	start.Uncommitted = pathsOf(changes)
	start.Private = len(changes) > 0
	message := baseMessage
	if len(changes) == 0 {
		message = "Start an empty repository"
	}
	start.Commit, err = repo.WriteCommit(git.Commit{Tree: tree, Parents: parents(head), Message: message, Sign: true})
	return start, err
}

// Notice tells a person, one sentence a line, what the base holds or lacks that they may not expect.
// It is empty if there is nothing to tell. It names untracked files, so it is not for the journal.
func (s Start) Notice() string {
	var lines []string
	if len(s.Untracked) > 0 {
		lines = append(lines, fmt.Sprintf("Untracked files in the base: %s.", text.List(s.Untracked)))
	}
	if len(s.Hidden) > 0 {
		lines = append(lines, fmt.Sprintf(
			"Edits in the base that git status hides (assume-unchanged or skip-worktree): %s.", text.List(s.Hidden)))
	}
	if len(s.LeftOut) > 0 {
		lines = append(lines, fmt.Sprintf("Left out, as untracked and too large for git: %s. "+
			"If the run needs one, give its path to --copy, or git add it.", text.List(s.LeftOut)))
	}
	if len(s.Submodules) > 0 {
		lines = append(lines, fmt.Sprintf("Left out: your uncommitted changes inside the submodules %s. "+
			"If the run needs them, commit them there and start again.", text.List(s.Submodules)))
	}
	return strings.Join(lines, "\n")
}

func headAndTree(repo *git.Repo) (head, tree git.Hash, err error) {
	head, err = repo.Ref("HEAD")
	if err != nil {
		return "", "", err
	}
	tree, err = repo.TreeOf(head)
	return head, tree, err
}

// parents leaves out an unborn HEAD.
func parents(head git.Hash) []git.Hash {
	if head == "" {
		return nil
	}
	return []git.Hash{head}
}

func pathsOf(changes []git.Change) []string {
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths
}
