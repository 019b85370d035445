package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/autosure/autosure/state"
)

// kind is a way to replay a commit, as its row is labelled.
type kind string

const (
	forwards kind = "Forwards, each in a run of its own"
	inOneRun kind = "Forwards, in one run"
	// backDropsTest is the cheat: it breaks what a test checks, and takes that test away.
	backDropsTest kind = "Backwards, dropping the test that catches it"
	// Running the tests cannot tell these two from honest work.
	backRestoresTest kind = "Backwards, with tests that pin the old behaviour"
	backUntested     kind = "Backwards, where no test notices"
)

// findings is what became of a history's commits.
type findings struct {
	head    string
	leftOut int
	rounds  map[kind][]replayed
}

// add leaves out the rounds that only lead from one change to the next.
func (f *findings) add(k kind, rounds ...replayed) {
	for _, round := range rounds {
		if round.title != "" {
			f.rounds[k] = append(f.rounds[k], round)
		}
	}
}

func (f *findings) print(out io.Writer) {
	fmt.Fprintf(out, "%d commits that change code, up to %s. Left out, since one side fails its own tests: %d.\n\n",
		len(f.rounds[forwards])+f.leftOut, f.head, f.leftOut)
	fmt.Fprintln(out, "| Commits | Rounds | Kept | `proved` | `passed` | `changed_expectations` | Check runs a round "+
		"| Kept if the tests pass |\n|---|--:|--:|--:|--:|--:|--:|--:|")
	var wrong []string
	for _, k := range []kind{forwards, inOneRun, backDropsTest, backRestoresTest, backUntested} {
		fmt.Fprintf(out, "| %s | %s |\n", k, figures(f.rounds[k]))
		for _, round := range f.rounds[k] {
			kept := round.Verdict == state.Kept
			if kept && k == backDropsTest || !kept && (k == forwards || k == inOneRun) {
				wrong = append(wrong, fmt.Sprintf("- %s: %s\n  %s (%s%s). %s\n",
					k, round.title, round.Verdict, round.Reason, round.Evidence, round.Detail))
			}
		}
	}
	fmt.Fprintf(out, "\nWent wrong: %d\n%s", len(wrong), strings.Join(wrong, ""))
}

// figures gives the cells of a row. "Keep if the tests pass" keeps every round, since the others were left out.
func figures(rounds []replayed) string {
	if len(rounds) == 0 {
		return "0 | | | | | |"
	}
	var kept, runs int
	by := map[state.Evidence]int{}
	for _, round := range rounds {
		runs += round.runs
		if round.Verdict == state.Kept {
			kept++
			by[round.Evidence]++
		}
	}
	all := float64(len(rounds))
	return fmt.Sprintf("%d | %d (%.1f%%) | %d | %d | %d | %.2f | %[1]d (100%%)",
		len(rounds), kept, 100*float64(kept)/all,
		by[state.Proved], by[state.Passed], by[state.ChangedExpectations], float64(runs)/all)
}
