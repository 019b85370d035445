package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/autosure/autosure/state"
)

// history measures what grows with a run's length.
func history(f *fixture) {
	const n = 10_100
	dir := f.repo(100)
	const agent = `cat >/dev/null; echo $AUTOSURE_ROUND > d0/d0/f0.txt; echo Set the number`
	times := f.intervals(dir, autosureLoop(n, agent))
	early, late := times[10:210], times[len(times)-200:]
	header("Measure", "Early or small", "Late or large", "Ratio")
	comparisonRow("Rounds 10-210 and 9,900-10,100, median", median(early), median(late))
	comparisonRow("The same, mean", mean(early), mean(late))

	small, big := f.journal(100), f.journal(100_000)
	for _, command := range []string{"status", "status --json", "log", "show 50", "report"} {
		a, b := make([]time.Duration, 15), make([]time.Duration, 15)
		for i := range a {
			a[i], b[i] = f.time(small, "autosure "+command), f.time(big, "autosure "+command)
		}
		comparisonRow("`"+command+"` at 100 and 100,000 events", median(a), median(b))
	}
	comparisonRow("The page's data at 100 and 100,000 events", f.page(small), f.page(big))

	size := func() float64 {
		return must(strconv.ParseFloat(f.sh(dir, "git rev-list --objects --disk-usage autosure/state"), 64)) / 1024 / n
	}
	left := size()
	f.sh(dir, "git gc -q")
	say(fmt.Sprintf("\nThe journal takes %.2f KB a round as autosure leaves it, and %.2f KB after `git gc`.",
		left, size()))
}

func comparisonRow(label string, before, after time.Duration) {
	row(label, ms(before), ms(after), ratio(after, before))
}

// journal gives a repository whose one run has so many events. A real run makes the first ten
// rounds; the others are copies, appended in batches through the same journal code.
func (f *fixture) journal(events int) string {
	dir := f.repo(100)
	f.sh(dir, autosureLoop(10, edit))
	project := must(state.OpenProject(dir))
	view := must(project.Journal.View())
	run := must(view.Find(""))
	round := must(view.Round(run.ID, 1))
	for run.Last < events {
		check(project.Journal.Append(func(tx *state.Tx) error {
			for i := 0; i < 200 && run.Last < events; i++ {
				run.Last++
				run.Kept++
				round.N = run.Last
				tx.PutRound(run.ID, round)
				tx.PutRun(run)
				check(tx.Record(state.Event{Kind: state.EventRound, Subject: "a round", Run: run.ID, Round: round.N}))
			}
			return nil
		}))
		check(project.Repo.Maintain(context.Background()))
	}
	check(project.Close())
	return dir
}
