package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	// edit is the stand-in agent: it reads its prompt and changes one 1 KB file.
	edit   = `cat >/dev/null; echo $AUTOSURE_ROUND >> d0/d0/f0.txt; echo Add a line`
	verify = `test -s d0/d0/f0.txt`
)

func autosureLoop(n int, agent string) string {
	return fmt.Sprintf(`autosure run goal --rounds %d --agent-cmd '%s' --verify '%s'`, n, agent, verify)
}

// shellLoop is the baseline.
func shellLoop(n int, agent string) string {
	return fmt.Sprintf(`for AUTOSURE_ROUND in $(seq %d); do
		export AUTOSURE_ROUND
		echo goal | sh -c '%s' >/dev/null
		if sh -c '%s'; then git add -A; git commit -qm round; else git reset -q --hard; git clean -qfd; fi
		echo round $AUTOSURE_ROUND
	done`, n, agent, verify)
}

// rounds alternates the two loops, so that a slow minute hits both.
func rounds(f *fixture) {
	header("Files", "autosure, median / mean", "Shell loop, median / mean", "Ratio of means")
	for _, size := range []struct{ files, rounds int }{{100, 100}, {10_000, 50}, {100_000, 15}} {
		ourDir, shellDir := f.repo(size.files), f.repo(size.files)
		var ours, shell []time.Duration
		for range 3 {
			ours = append(ours, f.intervals(ourDir, autosureLoop(size.rounds, edit))...)
			shell = append(shell, f.intervals(shellDir, shellLoop(size.rounds, edit))...)
		}
		row(fmt.Sprint(size.files), medianAndMean(ours), medianAndMean(shell), ratio(mean(ours), mean(shell)))
	}
}

func medianAndMean(times []time.Duration) string { return ms(median(times)) + " / " + ms(mean(times)) }

// toFirstTurn is the time from start until the agent runs.
func (f *fixture) toFirstTurn(start func(agent string)) time.Duration {
	signal := filepath.Join(f.signals(), "turn")
	_ = os.Remove(signal)
	done := make(chan struct{})
	defer func() { <-done }()
	return timed(func() {
		go func() {
			defer close(done)
			start(`echo > $SIGNALS/turn; ` + edit)
		}()
		await(exists(signal))
	})
}

func starts(f *fixture) {
	header("Files", "Start to first turn", "A fresh checkout")
	for _, files := range []int{100, 10_000, 100_000} {
		dir := f.repo(files)
		start := f.toFirstTurn(func(agent string) { f.sh(dir, autosureLoop(1, agent)) })
		f.sh(dir, "sync")
		checkout := f.time(dir, "git clone -q --shared . ../checkout")
		f.sh(dir, "rm -rf ../checkout")
		row(fmt.Sprint(files), ms(start), ms(checkout))
	}
}
