// Package state is the journal on the branch autosure/state, its records, and the private folder beside it.
package state

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

const (
	// Format is the version of the journal's layout that this build writes.
	Format = 1
	// Branch is the journal's ref.
	Branch = "refs/heads/autosure/state"
	// Folder holds every file of the journal.
	Folder = ".autosure/"

	// A fresh clone has the journal only under its remote's name.
	clonedBranch = "refs/remotes/origin/autosure/state"
	formatFile   = "format"
	// contentionLimit bounds how long an append competes with other processes.
	contentionLimit = time.Minute
)

// Journal reads and appends to the branch. Several processes may do so at once.
type Journal struct {
	repo *git.Repo
	mu   sync.Mutex
}

// Open gives the journal of repo. The branch is made by the first append.
func Open(repo *git.Repo) *Journal { return &Journal{repo: repo} }

// View gives the journal as it stands.
func (j *Journal) View() (View, error) {
	view, _, err := j.tip()
	return view, err
}

// tip also gives the local branch's value, which is empty in a fresh clone.
func (j *Journal) tip() (view View, local git.Hash, err error) {
	local, err = j.repo.Ref(Branch)
	if err != nil {
		return View{}, "", err
	}
	commit := local
	if commit == "" {
		commit, err = j.repo.Ref(clonedBranch)
		if err != nil {
			return View{}, "", err
		}
	}
	view, err = j.At(commit)
	return view, local, err
}

// At gives the journal as of one of its commits, once its format is known to be readable.
func (j *Journal) At(commit git.Hash) (View, error) {
	view := View{repo: j.repo, Commit: commit}
	if commit == "" {
		return view, nil
	}
	tip, err := j.repo.ReadCommit(commit)
	if err != nil {
		return view, fact.Error("cannot read the journal: {1}", err)
	}
	view.Tree = tip.Tree
	data, err := view.Read(formatFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return view, err
	}
	switch format, _ := strconv.Atoi(strings.TrimSpace(text.Decode(data))); {
	case format > Format:
		return view, fault.Usage("the journal has format {1}, and this autosure reads up to format {2}; "+
			"upgrade autosure", format, Format)
	case format < 1:
		return view, fault.Usage("the branch autosure/state is not a journal: it has no valid .autosure/format; " +
			"rename that branch")
	}
	return view, nil
}

// Append makes the commits that change describes, and moves their refs, as one step. When another
// process appends first, change runs again on the newer journal, so it must have no other effect.
//
// The write order is: objects, the other refs, and last the journal. Whatever the journal names is
// therefore reachable, and a crash can only leave another ref ahead of it.
func (j *Journal) Append(change func(*Tx) error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	deadline := time.Now().Add(contentionLimit)
	for pause := time.Millisecond; ; pause = min(2*pause, 64*time.Millisecond) {
		view, local, err := j.tip()
		if err != nil {
			return err
		}
		tx := &Tx{View: view}
		if err := change(tx); err != nil || tx.Commit == view.Commit {
			return err
		}
		tx.Move(git.RefUpdate{Name: Branch, Old: local, New: tx.Commit})
		err = j.repo.UpdateRefs(tx.moves...)
		if !errors.Is(err, git.ErrRefMoved) || time.Now().After(deadline) {
			return err
		}
		if now, _ := j.repo.Ref(Branch); now == local && pause > 32*time.Millisecond {
			return err // it is another ref that moved, and trying again has not helped
		}
		time.Sleep(rand.N(pause))
	}
}
