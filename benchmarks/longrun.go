package main

import (
	"context"
	"fmt"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// longRun gives a repository whose one run, named job, has kept so many rounds. The first is real. The others are
// copies of it with commits of their own, appended in batches through the same journal code.
func (f *fixture) longRun(files, rounds int) string {
	dir := f.repo(files)
	f.sh(dir, "git config gc.auto 0; "+autosureLoop(1, edit)+" --name job")
	project := must(state.OpenProject(dir))
	view := must(project.Journal.View())
	run := must(view.Find("job"))
	round := must(view.Round(run.ID, 1))
	for run.Last < rounds {
		check(project.Journal.Append(func(tx *state.Tx) error {
			before := run
			for i := 0; i < 200 && run.Last < rounds; i++ {
				keepCopy(project.Repo, &run, &round)
				tx.PutRound(run.ID, round)
				tx.PutRun(run)
				check(tx.Record(state.Event{Kind: state.EventRound, Subject: "a round", Run: run.ID, Round: round.N}))
			}
			tx.Move(git.RefUpdate{Name: run.Ref(), Old: before.Head, New: run.Head})
			tx.Move(git.RefUpdate{Name: run.AttemptsRef(), Old: before.Attempts, New: run.Attempts})
			return nil
		}))
		check(project.Repo.Maintain(context.Background()))
	}
	check(project.Close())
	return dir
}

// keepCopy makes round the run's next one, which rewrites one of 20 files.
func keepCopy(repo *git.Repo, run *state.Run, round *state.Round) {
	round.N++
	change := git.Edit{Path: fmt.Sprintf("d0/d0/f%d.txt", round.N%20), Data: fmt.Appendln(nil, "round", round.N)}
	tree := must(repo.EditTree(must(repo.TreeOf(run.Head)), []git.Edit{change}))
	commit := func(subject string, parent git.Hash) git.Hash {
		message := state.Event{Subject: subject, Run: run.ID, Round: round.N}.Message()
		return must(repo.WriteCommit(git.Commit{Tree: tree, Parents: []git.Hash{parent}, Message: message}))
	}
	round.From, round.Files = run.Head, []string{change.Path}
	round.Commit, round.Attempt = commit(round.Summary, run.Head), commit("Attempt", run.Attempts)
	run.Head, run.Work, run.Rechecked, run.Attempts = round.Commit, round.Commit, round.Commit, round.Attempt
	run.Last, run.Kept = round.N, round.N
}
