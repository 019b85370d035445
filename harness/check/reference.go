package check

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/autosure/autosure/harness/check/protect"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// The reference is the check files by which a run is judged: the base's, with the new ones of kept rounds.
// Only a round that changed expectations replaces any, so loosening a test gains nothing in a later round.
// The run's record names the commit where the reference was last whole. The rest follows from the kept commits.

// references remembers how far the kept commits have been read.
type references struct {
	mu          sync.Mutex
	since, head git.Hash
	tree        git.Hash
	// broken is a reference that the kept work itself fails.
	broken git.Hash
}

// What Graft keeps of the check files that the other tree lacks.
func keepNone(protect.Role) bool { return false }

// keepData keeps what cannot change how the tests run, and what the new code may need.
func keepData(role protect.Role) bool { return role == protect.Fixture || role == protect.Benchmark }

// keepTests lets tests in new files count, as a metric of coverage needs.
func keepTests(role protect.Role) bool { return !role.Steers() }

// referenceTrees gives a tree whose check files are the reference, and the tree in which it was last whole.
func (s *Suite) referenceTrees(run state.Run) (reference, whole git.Hash, err error) {
	memo := &s.references
	memo.mu.Lock()
	defer memo.mu.Unlock()
	since := cmp.Or(run.Reference, run.Base)
	whole, err = s.Repo.TreeOf(since)
	if err != nil {
		return "", "", err
	}
	if memo.since != since {
		memo.since, memo.head, memo.tree = since, since, whole
	}
	tree, err := s.withNewCheckFiles(memo, whole, run.Head)
	if err != nil {
		return "", "", err
	}
	memo.head, memo.tree = run.Head, tree
	if tree == memo.broken {
		return whole, whole, nil
	}
	return tree, whole, nil
}

// unread gives the reference as far as it is known, and the later commits up to head that may add to it.
func (s *Suite) unread(memo *references, whole, head git.Hash) (known git.Hash, commits []git.Hash, err error) {
	last, err := s.Repo.ReadCommit(head)
	switch {
	case err != nil, head == memo.head:
		return memo.tree, nil, err
	case slices.Equal(last.Parents, []git.Hash{memo.head}):
		return memo.tree, []git.Hash{head}, nil
	}
	// A run that is resumed may have thousands, which git sifts much faster than they could be read.
	known, from := memo.tree, memo.head
	follows, err := s.Repo.IsAncestor(from, head)
	if err != nil {
		return "", nil, err
	}
	if !follows {
		known, from = whole, memo.since
	}
	commits, err = s.Repo.Adding(context.Background(), head, from)
	return known, commits, err
}

// withNewCheckFiles adds each check file that a commit up to head has added, as it first was. One that
// could switch the others off stays out.
func (s *Suite) withNewCheckFiles(memo *references, whole, head git.Hash) (git.Hash, error) {
	reference, commits, err := s.unread(memo, whole, head)
	if err != nil {
		return "", err
	}
	for _, hash := range commits {
		commit, err := s.Repo.ReadCommit(hash)
		if err != nil {
			return "", err
		}
		before, err := s.Repo.TreeOf(commit.Parents[0])
		if err != nil {
			return "", err
		}
		edits, err := s.Files.Edits(before, commit.Tree)
		if err != nil {
			return "", err
		}
		var added []git.Edit
		for _, edit := range edits {
			if !s.Files.Supplies(edit) {
				continue
			}
			if _, missing := s.Repo.Lookup(reference, edit.Path); missing != nil {
				added = append(added, git.Edit{Path: edit.Path, Blob: edit.New, Mode: edit.NewMode})
			}
		}
		reference, err = s.Repo.EditTree(reference, added)
		if err != nil {
			return "", err
		}
	}
	return reference, nil
}

// distrust drops the new files from a reference that the kept work fails.
func (s *Suite) distrust(reference git.Hash) {
	s.references.mu.Lock()
	defer s.references.mu.Unlock()
	s.references.broken = reference
}

// trusted gives the tree on which a run's end or its metric is judged: tree with the reference's check
// files, and with tests in new files.
func (s *Suite) trusted(c Candidate, tree git.Hash) (git.Hash, error) {
	if c.Found.Evidence == state.ChangedExpectations || c.amends() {
		return tree, nil
	}
	reference, _, err := s.referenceTrees(c.Run)
	if err != nil {
		return "", err
	}
	return s.Files.Graft(tree, reference, keepTests)
}

// baseline gives the tree on which the metric's baseline was taken. It lacks the tests that later rounds added.
func (s *Suite) baseline(run state.Run) (git.Hash, error) {
	measured, err := s.Repo.TreeOf(run.Measured)
	if err != nil {
		return "", err
	}
	base, err := s.Repo.TreeOf(run.Base)
	if err != nil {
		return "", err
	}
	return s.Files.Graft(measured, base, keepTests)
}

// untrustedAdvice explains a result that the agent cannot reproduce on the files that it left.
var untrustedAdvice = fact.Of("Edits to existing check files were left out for this; tests in a new file count.")
