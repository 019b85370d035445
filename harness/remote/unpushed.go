package remote

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// bundleUnpushed writes what a job could not push to a file that the CI service can keep, since the clone ends with
// the runner. failed says that this includes kept work and the journal. The file is meant to leave the machine, so
// it holds only what passes the guard.
func (l *link) bundleUnpushed(ctx context.Context, id state.ID, failed bool) error {
	file := filepath.Join(l.Repo.GitDir, "autosure-unpushed.bundle")
	_ = os.Remove(file) // Usually no earlier job has left one.
	view, run, findErr := l.Find(string(id))
	tips, err := l.Repo.Refs(id.LeftBehindRefs())
	if err := errors.Join(findErr, err); err != nil {
		return err
	}
	var refs []string
	if failed {
		if l.guard(ctx, []git.RefUpdate{{New: view.Commit}, {New: run.Head}}) != nil {
			return nil // The push has failed for the same reason.
		}
		refs, tips[run.AttemptsRef()] = []string{state.Branch, run.Ref()}, run.Attempts
	}
	for ref, tip := range tips {
		if l.guard(ctx, []git.RefUpdate{{New: tip}}) == nil {
			refs = append(refs, ref)
		}
	}
	if len(refs) == 0 {
		return nil
	}
	if err := l.remote.Bundle(ctx, file, refs); err != nil {
		return err
	}
	l.say(fact.Of("What was not pushed is in {1}. To go on with it, run this in a fresh clone: "+
		"git fetch FILE 'refs/*:refs/*'", file))
	return nil
}
