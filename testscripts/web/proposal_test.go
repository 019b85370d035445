//go:build outside

package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/autosure/autosure/internal/testrepo"
)

func sessionWithHistory(t *testing.T) *session {
	s := newSession(t, nil)
	if err := os.CopyFS(s.dir, os.DirFS("../../examples/learn")); err != nil {
		t.Fatal(err)
	}
	testrepo.Commit(t, s.dir, nil)
	return s
}

func (s *session) propose() {
	s.autosure(0, "propose", "--source", "claude", "--memory", "history", "--proposal-only")
}

func TestOutsideAProposalIsReviewedInPlainWords(t *testing.T) {
	s := sessionWithHistory(t)
	s.propose()
	s.open(s.serve() + "#proposal=")
	s.do(shows("#side", "Add the skill"), shows("#side", "AGENTS.md"))
	skill := s.evaluate(`[...document.querySelectorAll("#side a")].find(a => a.text.includes("Add the skill")).hash`)
	s.do(click(`#side [href="`+skill+`"]`), shows("h1", "Add the skill"),
		shows(".what > p", "report"), shows(".requests b", "report"), shows(".cases dd", "2026-0"),
		shows(".cases dt", "Had to change"), shows(".decide", "on the branch main"), lacks("article", "1.00"),
		shows(".diff-window .added", ""))
	s.picture("proposal")

	// The next proposal does not take this one's place under the pointer.
	s.do(click("[data-command=approve]"), shows(".title", "applied"), shows("#side a:first-of-type", "pending"),
		shows("h1", "Add the skill"), lacks(".decide", ""))
	s.do(click("#side a:first-of-type"), shows(".title", "pending"), typeIn(".decide input", "not now"),
		click("[data-command=reject]"), shows(".what", "not now"))
	if commits := s.git("rev-list", "--count", "main"); commits != "3" {
		t.Errorf("main has %s commits; approval should have added one to two", commits)
	}
}

func TestOutsideWhatWaitsSurvivesAReload(t *testing.T) {
	s := sessionWithHistory(t)
	s.propose()
	s.finish("work")
	goOn := s.stallWatcher()
	s.open(s.serve() + "#proposal=")

	s.do(click("[data-command=approve]"), shows("#sent", "approve"), typeIn("#say textarea", "one more"+kb.Enter),
		shows("#sent", "one more"), chromedp.Reload(), shows("#sent [data-tone=waiting]", "approve"),
		shows("#sent [data-tone=waiting]", "one more"))
	s.picture("waiting")
	s.git("switch", "-q", "-c", "other")
	goOn()
	s.do(shows("#sent [data-tone=failed]", "was for the branch main"), lacks("#sent", "outbox"),
		shows("#sent [data-tone=succeeded]", "next turn in work"), shows(".decide", "on the branch other"))
	if s.git("rev-parse", "main") != s.git("rev-parse", "other") {
		t.Error("the approval was committed")
	}
}

func TestOutsideASearchShowsItsProgressAndItsOutcome(t *testing.T) {
	s := sessionWithHistory(t)
	s.open(s.serve() + "#proposal=")
	look := click("[data-command=propose]")
	s.do(look, shows(".search", "found nothing new"))

	// The history is imported, and its skill needs a model that is not there.
	testrepo.Write(t, s.dir, testrepo.Files{".autosure/config.toml": "[propose]\nhours = 1000000\n"})
	_ = s.command("propose", "--source", "claude", "--memory", "history", "--proposal-only").Run()
	s.do(chromedp.Reload(), look, shows(".search", "no model is set up"))
	s.picture("search")

	answer := make(chan struct{})
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		select {
		case <-answer:
		case <-t.Context().Done():
		}
		http.Error(w, `{"error": {"message": "no such key"}}`, http.StatusUnauthorized)
	}))
	t.Cleanup(model.Close)
	s.configure(fmt.Sprintf("[skill_generation]\nbase_url = %q\nmodel = \"scripted\"\n", model.URL))
	s.do(chromedp.Reload(), look, shows(".search", "Looking through"), chromedp.Reload(),
		shows(".search", "Looking through"))
	close(answer)
	s.do(shows(".search h2", "failed"), shows(".search", "no such key"))
}

func TestOutsideAProposalThatArrivesTakesNoOthersPlace(t *testing.T) {
	s := sessionWithHistory(t)
	testrepo.Commit(t, s.dir, testrepo.Files{"AGENTS.md": "- Always write dates as YYYY-MM-DD.\n"})
	s.propose()
	s.open(s.serve() + "#proposal=")
	s.do(shows("h1", "Add the skill"), typeIn(".decide input", "hm"))

	testrepo.Commit(t, s.dir, testrepo.Files{"AGENTS.md": "# Ledger\n"})
	s.propose()
	s.do(shows("#side a:first-of-type", "YYYY-MM-DD"), shows("#tabs", "2"), shows("h1", "Add the skill"),
		has(":focus", "value", "hm"), click("[data-command=approve]"), shows(".title", "applied"))
	if files := s.git("show", "--format=", "--name-only"); !strings.Contains(files, "SKILL.md") ||
		strings.Contains(files, "AGENTS.md") {
		t.Errorf("the approval committed:\n%s", files)
	}
}
