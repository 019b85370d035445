package web

import (
	"os"
	"strconv"

	"github.com/autosure/autosure/harness/workspace/sandbox"
	"github.com/autosure/autosure/state"
)

// outputLimit is how much of the end of a check's log is shown.
const outputLimit = 6000

// roundView is one round, whole.
type roundView struct {
	roundRow
	Previous, Next int
	Outputs        []output
	// Missing says that the journal has no such round, or not yet.
	Missing bool
}

type output struct{ Check, Text string }

func (s *Server) loadRound(view state.View, v *runView, typed string) *roundView {
	run := v.Record.Run
	n, _ := strconv.Atoi(typed) // there is no round zero
	round, err := view.Round(run.ID, n)
	round.N = n
	r := &roundView{roundRow: v.rowOf(view, round), Previous: max(0, min(n-1, run.Last)), Missing: err != nil}
	if n < run.Last {
		r.Next = max(1, n+1)
	}
	// The journal holds only the output that failed. The logs hold the rest, on the machine that ran the round.
	for _, check := range []string{"verify", "metric", "until"} {
		tail := tailOf(sandbox.LogPrefix(s.project.Home, run, n) + check + ".log")
		if tail != "" && tail != round.Output {
			r.Outputs = append(r.Outputs, output{check, tail})
		}
	}
	return r
}

func tailOf(log string) string {
	data, _ := os.ReadFile(log) // a check's log is capped, and may have been pruned
	return state.Digest(string(data), outputLimit)
}
