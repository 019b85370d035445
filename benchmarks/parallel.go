package main

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/autosure/autosure/state"
)

// result runs a loop that may end in any status, and gives its JSON.
func (f *fixture) result(dir, script string) (run state.RunStatus, took time.Duration) {
	took = timed(func() { check(json.Unmarshal([]byte(f.sh(dir, script+" --json 2>/dev/null || true")), &run)) })
	return run, took
}

func parallel(f *fixture) {
	header("Agents that take 2 s and touch different files", "Kept", "Time", "Kept a minute")
	for _, workers := range []int{1, 8} {
		option := fmt.Sprint("--parallel ", workers)
		run, took := f.result(f.repo(100), autosureLoop(10*workers, "sleep 2; echo x > new-$AUTOSURE_ROUND")+" "+option)
		row("`"+option+"`", fmt.Sprint(run.Kept), ms(took), fmt.Sprintf("%.0f", float64(run.Kept)/took.Minutes()))
	}
}

// noise counts false keeps. No candidate changes what the metric times,
// while agents and verify keep every core busy.
func noise(f *fixture) {
	spin := func(n int) string { return fmt.Sprintf(`i=0; while [ $i -lt %d ]; do i=$((i+1)); done`, n) }
	metric := `a=$(date +%s%N); ` + spin(15_000) + `; echo $(( ($(date +%s%N) - a) / 1000 ))`
	header("Candidates with no real change, on a CPU-bound metric", "Rounds", "Kept", "Time")
	for _, workers := range []int{1, 4} {
		run, took := f.result(f.repo(100), fmt.Sprintf(
			`autosure run goal --rounds 200 --patience 0 --parallel %d `+
				`--agent-cmd '%s; echo x > new-$AUTOSURE_ROUND' --verify '%s' `+
				`--metric '%s' --minimize --max-samples 12`,
			workers, spin(40_000), spin(40_000), metric))
		row(fmt.Sprintf("`--parallel %d`", workers), fmt.Sprint(run.Loop.Completed), fmt.Sprint(run.Kept), ms(took))
	}
}
