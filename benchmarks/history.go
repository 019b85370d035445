package main

import (
	"fmt"
	"strconv"
	"time"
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

	small, big := f.longRun(100, 100), f.longRun(100, 100_000)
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
