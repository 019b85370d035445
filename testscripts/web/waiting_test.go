//go:build outside

package web

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/autosure/autosure/internal/testrepo"
)

// stallWatcher starts a watcher that serves nothing until goOn is called.
func (s *session) stallWatcher() (goOn func()) {
	watcher := s.command("watch")
	if err := watcher.Start(); err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { _, _ = watcher.Process.Kill(), watcher.Wait() })
	s.await("a watcher", func() bool { return strings.Contains(s.autosure(0, "status", "--json"), `"watcher": true`) })
	s.autosure(0, "send", "/autosure status")
	_ = watcher.Process.Signal(syscall.SIGSTOP)
	return func() { _ = watcher.Process.Signal(syscall.SIGCONT) }
}

func TestOutsideCommandsOutlastTheServerAndCanBeWithdrawn(t *testing.T) {
	s := newSession(t, nil)
	s.finish("work")
	goOn := s.stallWatcher()
	s.open(s.serve())
	s.do(shows("h1", "work"), typeIn("#say textarea", "a mistake"+kb.Enter), shows("#sent", "a mistake"),
		has("#say textarea", "value", ""), click("[data-withdraw]"), shows("#sent", "You withdrew it"),
		click("#dot"), click(`[data-rounds="3"]`), shows("#sent [data-tone=waiting]", "continue work"),
		click("[data-command=pr]"), shows("#sent [data-tone=failed]", "remote"))
	s.picture("sent")

	// The command that waited is answered while no page is served.
	s.endUI()
	goOn()
	s.autosure(0, "send", "/autosure status")
	s.do(chromedp.Navigate(s.serve()), shows("#sent [data-tone=succeeded]", "goes on for 3 rounds"),
		shows("#sent", "You withdrew it"), shows("#sent [data-tone=failed]", "remote"),
		click("#sent li:first-child [data-dismiss]"), lacks("#sent", "a mistake"))
	s.endUI()
	s.do(chromedp.Navigate(s.serve()), shows("#sent", "goes on for 3 rounds"), lacks("#sent", "a mistake"))
	s.wantCommands(0, "a mistake")
}

func TestOutsideAMessageIsWithdrawnBeforeAndDuringItsTurn(t *testing.T) {
	s := newSession(t, nil)
	s.open(s.serve())
	s.do(shows("main", "Nothing has run"))
	endRound := s.begin("work")
	withdraw := click(".queued:first-child button")
	asMessage := typeIn("#say select", "M")
	s.do(shows(".now", "Round 1"), asMessage,
		typeIn("#say textarea", "never mind"+kb.Enter), shows(".queued", "never mind"), shows(".queued", "waiting"),
		chromedp.Reload(), withdraw, lacks(".queued", ""), shows("#reply", "The loop stays ended"))
	endRound()
	s.do(shows(".outcome", ""), shows(".tiles", "1 / 1"))

	// A turn that has begun is cut off, and the next message gets its own.
	gate := filepath.Join(t.TempDir(), "gate")
	s.drop("command = \"message\"\ntext = \"go slowly\"\nagent_cmd = " +
		"'until [ -e " + gate + " ]; do sleep 0.1; done; echo x >> later; echo Answered.'\n")
	s.do(shows(".queued", "under way"), asMessage, typeIn("#say textarea", "go fast"+kb.Enter),
		shows(".queued", "go fast"))
	s.picture("queued")
	s.do(withdraw, shows(`.rows [data-key="2"]`, "interrupted"), shows(".now", "Round 3"))
	testrepo.Write(t, filepath.Dir(gate), testrepo.Files{"gate": ""})
	s.do(shows(".answer", "Answered."), shows(".conversation", "go fast"), shows(".tiles", "2 / 3"))
}

func TestOutsideAWithdrawnAnswerLeavesTheQuestionOpen(t *testing.T) {
	s := newSession(t, nil)
	s.autosure(3, "run", "stuck", "--agent-cmd",
		`[ "$AUTOSURE_ROUND" = 1 ] || sleep 600; echo "AUTOSURE: blocked: which database"`)
	s.open(s.serve())
	s.do(typeIn(".feedback textarea", "the wrong one"), click(".feedback button"), shows(".queued", "under way"),
		click(".queued button"), shows(".title", "blocked"), shows("#side .needy", "which database"))
}
