//go:build outside

package web

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/autosure/autosure/state"
)

func TestOutsideALongReportCanBeReadToItsEnd(t *testing.T) {
	const rounds = 10_000
	s := newSession(t, nil)
	s.autosure(0, "run", "long", "--rounds", "3",
		"--agent-cmd", `echo "$AUTOSURE_ROUND" > n; echo "Try another number"`,
		"--verify", `! grep 2 n || { echo "--- FAIL: TestNumber (0.00s)"; exit 1; }`)
	s.amendJournal(func(tx *state.Tx, run state.Run) error {
		made, err := tx.Rounds(run.ID, 1, run.Last)
		for run.Last < rounds && err == nil {
			round := made[run.Last%len(made)]
			run.Last++
			round.N = run.Last
			tx.PutRound(run.ID, round)
		}
		tx.PutRun(run)
		return err
	})
	s.open(s.report("long"))
	s.do(shows(".tiles", "6667 / 10000"), shows(".tiles", "3333 reverted"),
		holds(`document.querySelectorAll(".rows li").length === 10000`),
		holds(`(e => (e.scrollIntoView(), e.checkVisibility({contentVisibilityAuto: true})))(window["round-5000"])`),
		shows("#round-9998", "TestNumber"), chromedp.EmulateViewport(390, 800),
		holds(`document.documentElement.scrollWidth <= innerWidth`))
}
