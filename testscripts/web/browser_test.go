//go:build outside

package web

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/autosure/autosure/state"
)

const hostile = `<img src=x onerror=document.title=1>`

// agent puts hostile text in a file, its name and the summary. From the fifth round on it never ends.
const agent = `[ "$AUTOSURE_ROUND" -lt 5 ] || sleep 600; text='` + hostile + `'; ` +
	`echo "$text" >> "$text.txt"; echo "$text"`

func TestOutsidePageSteersALiveRun(t *testing.T) {
	s := newSession(t, nil)
	s.open(s.serve())
	s.do(shows("main", "Nothing has run here yet"), click(".empty button"), typeIn("[name=goal]", "Take notes"),
		typeIn("[name=rounds]", "1"), typeIn("[name=agent_cmd]", agent), click("#start .primary"),
		shows(".title", "succeeded"))

	// The capsule opens and closes. A double click on 3 gives three rounds to the run in view, though another is newer.
	s.finish("other")
	closed := has("#controls", "hidden", "true")
	s.do(shows("#side", "other"), click("#dot"), shows("#standing", "take-notes"), chromedp.KeyEvent(kb.Escape), closed,
		click("#dot"), shows("#controls", "Nothing is running"), click("h1"), closed)
	three := chromedp.CSS(`[data-rounds="3"]`)
	s.do(click("#dot"), chromedp.Click(three), chromedp.DoubleClick(three),
		shows("#standing", "succeeded · 3 of 3 rounds"))
	s.wantCommands(1, "/autosure 3")

	// A command typed as guidance is guidance. It leaves the clock alone, and can be removed.
	s.do(click(`[data-rounds="6"]`), shows(".now", "Round 5"), has("#capsule", "dataset.dot", "running"),
		holds(`Date.now() - document.querySelector(".now time").dataset.since > 1500`))
	const clock = `document.querySelector(".tiles time").dataset.since`
	since := s.evaluate(clock)
	s.do(click("#say textarea"), closed, typeIn("#say textarea", "/autosure stop"+kb.Enter),
		shows(".guidance", "/autosure stop"), shows(".title", "running"), holds("Math.abs("+clock+"-"+since+") < 1000"))
	s.picture("progress")
	s.do(click(".guidance button"), lacks(".guidance", ""))

	// Beside a run that is over, Stop names the one that it stops.
	s.do(click(`#side [href="#run=other"]`), shows("h1", "other"), click("#dot"), shows("#standing", "other"),
		shows("#controls .stop", "Stop take-notes"))
	s.picture("capsule")
	s.do(click("#controls .stop"), shows(`#side [href="#run=take-notes"]`, "stopped"),
		click(`#side [href="#run=take-notes"]`), shows("h1", "Take notes"),
		has(".title p", "firstChild.nextSibling.textContent", "take-notes"))
	s.wantCommands(1, "/autosure stop take-notes")

	s.do(click(`[href$="tab=progress"]`), shows(".rows b", hostile), click(`.rows [data-key="2"] a`),
		shows("#round blockquote", hostile), shows(".diff-window .file", hostile),
		shows(".diff-window .added", hostile), holds(`!document.querySelector("img")`))

	// The keyboard goes from round to round, past the last, and back to the list.
	s.do(chromedp.Focus(chromedp.CSS(`[aria-label="Next round"]`)))
	for _, round := range []string{"Round 3", "Round 4", "Round 5", "Round 5"} {
		s.do(chromedp.KeyEvent(kb.Enter), shows("#round h2", round), has(":focus", "ariaLabel", "Next round"))
	}
	s.do(chromedp.KeyEvent(kb.Escape), has(":focus", "dataset.round", "5"), holds(`!location.hash.includes("round")`))
}

func TestOutsideTheFormShowsDefaultsAndNamesItsFields(t *testing.T) {
	s := newSession(t, nil)
	s.configure("verify = \"make check\"\nmax_time = \"7h\"\n")
	s.open(s.serve())
	erase := strings.Repeat(kb.Backspace, 4)
	mistake := func(field, words string) {
		t.Helper()
		s.do(click("#start .primary"), shows("[name="+field+"] + .problem", words), has(":focus", "name", field),
			has("[name=goal]", "value", "Take notes"), lacks(".problem", "--"), lacks(".problem", "toml"))
	}
	s.do(click(".empty button"), has("[name=verify]", "placeholder", "default: make check"),
		has("[name=max_time]", "placeholder", "default: 7h"), typeIn("[name=goal]", "Take notes"),
		typeIn("[name=rounds]", "many"), typeIn("[name=max_time]", "soon"))
	mistake("rounds", "whole number")
	s.do(typeIn("[name=rounds]", erase))
	mistake("max_time", "with its unit")
	s.picture("form")
	s.do(typeIn("[name=max_time]", erase), typeIn("[name=agent_cmd]", "no-such-program"))
	mistake("agent_cmd", "no-such-program")

	// Only the checks can find this one, after the run has begun.
	s.do(typeIn("[name=agent_cmd]", strings.Repeat(kb.Backspace, 15)+"echo x >> notes"), typeIn("[name=rounds]", "1"),
		typeIn("[name=verify]", `: "oops`), click("#start .primary"))
	s.do(shows("[name=verify] + .problem", "“Verify” cannot run"), has("[name=goal]", "value", "Take notes"),
		has(":focus", "name", "verify"), lacks("main", "its rounds show why"))
	s.picture("false-start")
	s.do(typeIn("[name=verify]", `"`), click("#start .primary"), shows(".title", "succeeded"), lacks("#start", ""))
}

func TestOutsideTheViewStaysWhileRunsComeAndGo(t *testing.T) {
	s := newSession(t, nil)
	s.open(s.serve())

	// What was typed before any run began goes to none unasked.
	s.do(shows("main", "Nothing has run"), typeIn("#say textarea", "hello"))
	endFirst := s.begin("first")
	s.do(shows(".now", "Round 1"), click("#say button"), shows("#reply", "first began while"),
		typeIn("#say textarea", strings.Repeat(kb.Backspace, 5)), click("h1"))
	s.wantCommands(0, "hello")

	endSecond := s.begin("second")
	s.do(shows(`#side [href="#run=second"]`, "running"), has("#say select", "value", "steer"),
		typeIn("#say textarea", "keep it small"))
	endFirst()
	s.do(shows(".title", "succeeded"), shows("h1", "first"), shows("#rounds", "kept"),
		click("#say button"), shows("#reply", "round of first"), shows(".guidance", "keep it small"))

	// A clean shutdown is no crash.
	s.do(click(`#side [href="#run=second"]`), shows(".now", "Round 1"))
	s.endUI()
	if status := s.autosure(0, "status", "second", "--json"); strings.Contains(status, "crashed") {
		t.Errorf("status says: %s", status)
	}
	endSecond()
	s.do(chromedp.Navigate(s.serve()+"#run=second&tab=progress"), shows(`.rows [data-key="1"]`, "shutdown"),
		lacks("main", "crashed"))
}

func TestOutsideNewsAndDetoursUndoNoChoice(t *testing.T) {
	s := newSession(t, nil)
	s.finish("first")
	s.finish("second")
	s.open(s.serve())
	s.do(shows("h1", "second"), typeIn(".feedback textarea", "half a thought"))

	// News of the run in view arrives between a click on another and the browser's event for that.
	s.do(holds(`history.replaceState(null, "", "#run=first"), true`))
	s.finish("third")
	s.do(shows("h1", "first"), has(".feedback textarea", "value", ""),
		click(`#side [href="#run=second"]`), has(".feedback textarea", "value", "half a thought"))
}

func TestOutsideWhatNeedsAPersonComesFirst(t *testing.T) {
	s := newSession(t, nil)
	s.autosure(3, "run", "stuck", "--agent-cmd", `echo "AUTOSURE: blocked: which database"`)
	s.buryRuns()
	s.finish("last")
	s.open(s.serve())
	s.do(shows("#side a:first-of-type", "which database"), shows("#side a:first-of-type", "blocked · "),
		shows("#state", "Needs you"), has("#capsule", "dataset.dot", "error"), click("#side a"), shows("h1", "stuck"))
	s.picture("blocked")
	s.do(click("[data-aside]"), shows("#state", "idle"), shows("#side a:first-of-type", "last"),
		click("[data-more]"), shows("#side", "status --all"))
}

// buryRuns fills the list of recent runs with others, which are over.
func (s *session) buryRuns() {
	s.amendJournal(func(tx *state.Tx, run state.Run) error {
		var recent state.Recent
		for n := range state.RecentLimit {
			run.ID, run.Ending = state.ID(fmt.Sprint("copy-", n)), state.Ending{Status: state.Stopped}
			tx.PutRun(run)
			recent.Runs = append(recent.Runs, run.ID)
		}
		state.Store(tx, state.RecentFile, recent)
		return nil
	})
}

func TestOutsideAMessageAfterAFalseStartBeginsANewRun(t *testing.T) {
	s := newSession(t, nil)
	s.configure(`agent_cmd = "echo Here I am."`)
	s.autosure(2, "run", "broken", "--metric", "echo no number", "--minimize")
	s.open(s.serve())
	s.do(shows("h1", "broken"), typeIn("#say textarea", "Are you there"+kb.Enter), shows("h1", "Are you there"),
		shows(".answer", "Here I am."))
}

func TestOutsideALongAnswerIsShownWhole(t *testing.T) {
	s := newSession(t, nil)
	s.configure(`agent_cmd = 'echo "It begins here."; yes "A line of a long answer." | head -n 160; ` +
		`echo; echo "It ends here."'`)
	s.open(s.serve())
	s.do(shows("main", "Nothing has run"), typeIn("#say textarea", "Tell me all"+kb.Enter),
		shows(".title", "succeeded"), shows(".conversation", "Tell me all"),
		shows(".answer", "It begins here."), shows(".answer", "It ends here."), lacks(".outcome", "A line of"),
		lacks(".shortened", ""))

	// What is as long as a log is cut, and says so.
	s.drop(`command = "message"` + "\ntext = \"More\"\n" + `agent_cmd = "seq 9000; echo; echo The end."`)
	s.do(shows(".answer", "The end."), shows(".shortened", "only the end"))
}
