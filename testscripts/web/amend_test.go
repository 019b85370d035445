//go:build outside

package web

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/autosure/autosure/internal/testrepo"
)

func TestOutsideTheCountsAddUpAfterAmendments(t *testing.T) {
	s := newSession(t, nil)
	s.autosure(0, "run", "parts", "--rounds", "4", "--agent-cmd", `echo x > "part$AUTOSURE_ROUND"`,
		"--verify", `test ! -e part2 || { echo "--- FAIL: TestParts (0.00s)"; exit 1; }`)
	testrepo.Commit(t, s.dir, testrepo.Files{"NEWS": "moved on\n"})
	s.open(s.serve())
	s.do(shows(".counts", "3 kept, 1 rejected"), shows("#rejected", "TestParts"))

	// A refusal stands beside the button that was pressed, also after later rounds.
	idle := shows(".outcome", "")
	s.do(amend("accept", "2"), shows("#rejected", "It could not be accepted: verify"), idle,
		amend("drop", "1"), shows("#dropped", "part1"), idle,
		click("[data-command=rebase]"), shows(".conversation", "Rebase onto"), lacks(".moved", ""),
		shows(".counts", "2 kept, 1 rejected, 3 amendments, 1 dropped · 7 rounds"), shows("#side", "2 kept"),
		has("#kept ol", "children.length", "2"), shows("#rejected", "It could not be accepted"))
	s.picture("amended")
	s.do(click(`[href$="tab=progress"]`), shows(".tiles", "2 / 7"),
		shows(".tiles", "3 amendments · 1 dropped · 1 reverted"), shows(`.rows [data-key="5"]`, "not done"))
	if status := s.autosure(0, "status", "parts"); !strings.Contains(status, "2 kept, 1 reverted") {
		t.Errorf("status says: %s", status)
	}
	s.autosure(0, "audit")

	s.do(chromedp.Navigate(s.report("parts")), has("#kept ol", "children.length", "2"),
		has("#others ol", "children.length", "2"), has("#amendments ol", "children.length", "3"))
}

func TestOutsideNoWorkIsOfferedWhereThereIsNone(t *testing.T) {
	s := newSession(t, nil)
	s.finish("undone")
	s.autosure(0, "drop", "undone", "1")
	s.autosure(0, "run", "here", "--in-place", "--rounds", "1", "--agent-cmd", "echo x > here")
	s.open(s.serve())
	noApply := lacks("[data-command=apply]", "")
	s.do(shows(".decision", "its work is there already"), noApply, lacks("[data-command=drop]", ""),
		click(`#side [href="#run=undone"]`), shows(".decision", "nothing to apply"), noApply,
		amend("accept", "1"), shows("[data-command=apply]", "main"))
}

func TestOutsideAVetoCanBeOverruled(t *testing.T) {
	s := newSession(t, nil)
	s.autosure(3, "run", "claim", "--verify", "true",
		"--agent-cmd", `echo x > work; echo "All done"; echo "AUTOSURE: done"`,
		"--reviewer-cmd", `echo "The docs are missing."; echo "AUTOSURE: veto"`)
	s.open(s.serve())
	s.do(shows(".conversation .findings", "The docs are missing."), click(".conversation [data-command=accept]"),
		shows(".title", "succeeded"), lacks(".attention", ""))
}
