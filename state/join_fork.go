package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// Two lines of rounds cannot become one run: each kept commit passed its checks on its own line
// only. So when both sides wrote to one id, this clone's side goes on under another.

func (j *join) forkOf(id ID) (Fork, bool) {
	if i := slices.IndexFunc(j.Forks, func(f Fork) bool { return f.ID == id }); i >= 0 {
		return j.Forks[i], true
	}
	return Fork{}, false
}

// freeID gives an id that neither side has used. It is the same again after a crash.
func (j *join) freeID(id ID) ID {
	stem := text.Head(string(id), maxIDBytes-16) + "-" + text.Head(j.home.Machine, 6)
	for n, free := 2, ID(stem); ; n, free = n+1, ID(fmt.Sprintf("%s-%d", stem, n)) {
		ours, _ := j.ours.List(free.Dir())
		theirs, _ := j.theirs.List(free.Dir())
		if len(ours)+len(theirs) == 0 {
			return free
		}
	}
}

// beginFork copies all that the run had at the time, which includes the rounds that both sides share.
func (j *join) beginFork(fork Fork, then View) error {
	for _, dir := range []string{fork.ID.Dir(), fork.ID.NotesDir()} {
		siblings, err := then.List(path.Dir(dir))
		if err != nil {
			return err
		}
		i := slices.IndexFunc(siblings, func(e git.Entry) bool { return e.Name == string(fork.ID) })
		if i < 0 {
			continue
		}
		files, err := j.journal.repo.DiffTrees("", siblings[i].Hash)
		if err != nil {
			return err
		}
		for _, file := range files {
			file.Path = Folder + dir + "/" + file.Path
			if err := j.copyToFork(fork, then, file); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *join) copyToFork(fork Fork, then View, change git.Change) error {
	if change.Path == Folder+fork.ID.Dir()+"/run.toml" {
		run, err := then.Run(fork.ID)
		run.ID = fork.As
		j.tx.PutRun(run)
		return err
	}
	rename := strings.NewReplacer(
		Folder+fork.ID.Dir(), Folder+fork.As.Dir(),
		Folder+fork.ID.NotesDir(), Folder+fork.As.NotesDir(),
	)
	j.take(rename.Replace(change.Path), change)
	return nil
}

// settle gives a fork its branches, its private settings and its logs, and records that it happened.
func (j *join) settle(fork Fork) error {
	repo := j.journal.repo
	run, err := j.ours.Run(fork.ID)
	if err != nil {
		return err
	}
	renamed := run
	renamed.ID = fork.As
	names := map[string]string{run.Ref(): renamed.Ref(), run.AttemptsRef(): renamed.AttemptsRef()}
	held, err := repo.Refs(fork.ID.HeldRefs())
	if err != nil {
		return err
	}
	for ref := range held {
		names[ref] = fork.As.HeldRefs() + strings.TrimPrefix(ref, fork.ID.HeldRefs())
	}
	for from, to := range names {
		tip, fromErr := repo.Ref(from)
		old, toErr := repo.Ref(to)
		if err := errors.Join(fromErr, toErr); err != nil {
			return err
		}
		if old == "" { // Otherwise a join that crashed has made it, and may have moved the first name on.
			j.tx.Move(git.RefUpdate{Name: to, New: tip})
		}
	}
	for ref, tip := range held {
		j.tx.Move(git.RefUpdate{Name: ref, Old: tip})
	}
	if err := j.copyPrivate(run, renamed); err != nil {
		return err
	}
	subject := fmt.Sprintf("Keep one clone's side of %s as %s", fork.ID, fork.As)
	return j.tx.Record(Event{Kind: EventSync, Run: fork.As, Subject: subject})
}

func (j *join) copyPrivate(run, renamed Run) error {
	local, ok, err := j.home.Local(run)
	if err != nil || !ok {
		return err
	}
	err = os.Rename(j.home.Logs(run), j.home.Logs(renamed))
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return j.home.SaveLocal(renamed, local)
}
