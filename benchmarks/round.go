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
func rounds(l *lab) {
	header("Files", "autosure, median / mean", "Shell loop, median / mean", "Ratio of means")
	for _, size := range [][2]int{{100, 100}, {10_000, 50}, {100_000, 15}} {
		ours, theirs := l.repo(size[0]), l.repo(size[0])
		var a, b []time.Duration
		for range 3 {
			a = append(a, l.intervals(ours, autosureLoop(size[1], edit))...)
			b = append(b, l.intervals(theirs, shellLoop(size[1], edit))...)
		}
		row(fmt.Sprint(size[0]), ms(median(a))+" / "+ms(mean(a)), ms(median(b))+" / "+ms(mean(b)), ratio(mean(a), mean(b)))
	}
}

// toFirstTurn is the time from start until the agent runs.
func (l *lab) toFirstTurn(start func(agent string)) time.Duration {
	signal := filepath.Join(l.signals(), "turn")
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

func starts(l *lab) {
	header("Start to first turn", "First run", "Later runs, median", "A fresh checkout")
	for _, files := range []int{100, 10_000, 100_000} {
		dir := l.repo(files)
		start := func() time.Duration {
			return l.toFirstTurn(func(agent string) { l.sh(dir, autosureLoop(1, agent)) })
		}
		first, later := start(), medianOf(7, start)
		l.sh(dir, "sync")
		checkout := l.time(dir, "git clone -q --shared . ../checkout")
		l.sh(dir, "rm -rf ../checkout")
		row(fmt.Sprint(files, " files"), ms(first), ms(later), ms(checkout))
	}
}
