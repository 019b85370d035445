package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/autosure/autosure/state"
)

// history measures what grows with a run's length.
func history(l *lab) {
	const n = 10_100
	dir := l.repo(100)
	times := l.intervals(dir, autosureLoop(n, `cat >/dev/null; echo $AUTOSURE_ROUND > d0/d0/f0.txt; echo Set the number`))
	early, late := times[10:210], times[len(times)-200:]
	header("Measure", "Early or small", "Late or large", "Ratio")
	row("Rounds 10-210 and 9,900-10,100, median", ms(median(early)), ms(median(late)), ratio(median(late), median(early)))
	row("The same, mean", ms(mean(early)), ms(mean(late)), ratio(mean(late), mean(early)))

	small, big := l.journal(100), l.journal(100_000)
	for _, command := range []string{"status", "status --json", "log", "show 50", "report"} {
		a, b := make([]time.Duration, 15), make([]time.Duration, 15)
		for i := range a {
			a[i], b[i] = l.time(small, "autosure "+command), l.time(big, "autosure "+command)
		}
		row("`"+command+"` at 100 and 100,000 events", ms(median(a)), ms(median(b)), ratio(median(b), median(a)))
	}
	a, b := l.page(small), l.page(big)
	row("The page's data at 100 and 100,000 events", ms(a), ms(b), ratio(b, a))

	size := func() float64 {
		return must(strconv.ParseFloat(l.sh(dir, "git rev-list --objects --disk-usage autosure/state"), 64)) / 1024 / n
	}
	left := size()
	l.sh(dir, "git gc -q")
	say(fmt.Sprintf("\nThe journal takes %.2f KB a round as autosure leaves it, and %.2f KB after `git gc`.", left, size()))
}

// journal gives a repository whose one run has so many events. A real run makes the first ten
// rounds; the others are copies, appended in batches through the same journal code.
func (l *lab) journal(events int) string {
	dir := l.repo(100)
	l.sh(dir, autosureLoop(10, edit))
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
