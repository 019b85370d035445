//go:build outside

// Package web drives the page of the real binary in headless Chromium.
package web

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/autosure/autosure/internal/testbin"
	"github.com/autosure/autosure/internal/testrepo"
)

func TestMain(m *testing.M) { testbin.Main(m) }

const hostile = `<img src=x onerror=document.title=1>`

// agent puts hostile text in a file, its name and the summary. From the fifth round on it never ends.
const agent = `[ "$AUTOSURE_ROUND" -lt 5 ] || sleep 600; text='` + hostile + `'; echo "$text" >> "$text.txt"; echo "$text"`

type session struct {
	*testing.T
	browser   context.Context
	dir, home string
}

func (s session) command(args ...string) *exec.Cmd {
	command := exec.Command("autosure", args...)
	command.Dir, command.Env = s.dir, testbin.Env(s.home)
	return command
}

func (s session) autosure(args ...string) {
	s.Helper()
	out, err := s.command(args...).CombinedOutput()
	if err != nil {
		s.Fatalf("autosure %v: %v\n%s", args, err, out)
	}
}

// serve starts autosure ui and gives its address.
func (s session) serve() string {
	ui := s.command("ui")
	out, err := ui.StdoutPipe()
	if err != nil || ui.Start() != nil {
		s.Fatal("cannot start autosure ui", err)
	}
	s.Cleanup(func() {
		_ = ui.Process.Signal(os.Interrupt)
		if err := ui.Wait(); err != nil {
			s.Error("autosure ui:", err)
		}
	})
	address, _ := bufio.NewReader(out).ReadString('\n')
	return strings.TrimSpace(address)
}

func (s session) do(steps ...chromedp.Action[chromedp.Void]) {
	s.Helper()
	if err := chromedp.Do(s.browser, steps...); err != nil {
		page, _ := chromedp.Run(s.browser, chromedp.Evaluate[string]("document.body.innerText"))
		s.Fatalf("%v\n%s", err, page)
	}
}

func holds(expression string) chromedp.Action[chromedp.Void] {
	return chromedp.Poll[chromedp.Void](expression, chromedp.WithPollingInterval(30*time.Millisecond), chromedp.WithPollingTimeout(time.Minute))
}

func shows(selector, words string) chromedp.Action[chromedp.Void] {
	return holds(fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.textContent.includes(%q))", selector, words))
}

func click(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}

func typeIn(selector, keys string) chromedp.Action[chromedp.Void] {
	return chromedp.SendKeys(chromedp.CSS(selector), keys)
}

func chromium(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err, "; install it with .ci/install.d/chromium.sh")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1280, 1100), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("accept-lang", "en"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	bounded, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	allocator, release := chromedp.NewExecAllocator(bounded, options...)
	browser, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(func() { closeTab(); release(); cancel() })
	return browser
}

func TestOutsidePageSteersALiveRun(t *testing.T) {
	s := session{T: t, dir: testrepo.New(t, nil), home: t.TempDir()}
	if err := os.CopyFS(s.dir, os.DirFS("../../examples/learn")); err != nil {
		t.Fatal(err)
	}
	testrepo.Commit(t, s.dir, nil)
	s.autosure("propose", "--source", "claude", "--memory", "history", "--proposal-only")
	testrepo.Write(t, s.home, testrepo.Files{".config/autosure/config.toml": "[run]\nidle_grace = \"0s\"\n"})
	address := s.serve()
	s.browser = chromium(t)

	s.do(chromedp.Navigate(address), shows("main", "Nothing has run here yet"), click(".empty button"),
		typeIn("[name=goal]", "Take notes"), typeIn("[name=rounds]", "many"), typeIn("[name=agent_cmd]", agent),
		click("#start .primary"), shows(".problem", "whole number"),
		typeIn("[name=rounds]", strings.Repeat(kb.Backspace, 4)+"1"), click("#start .primary"), shows(".title", "succeeded"))

	// The capsule opens and closes, and 3 gives three more rounds to the run in view, though another is newer.
	s.autosure("run", "Something else", "--rounds", "1", "--agent-cmd", "echo x > x")
	s.do(shows("#side", "something-else"))
	closed := holds(`document.querySelector("#controls").hidden`)
	s.do(click("#dot"), shows("#standing", "take-notes"), chromedp.KeyEvent(kb.Escape), closed, click("#dot"), shows("#controls", "Stop"), click("h1"), closed)
	s.do(click("#dot"), click(`[data-rounds="3"]`), shows("#standing", "succeeded · 3 of 3 rounds"), holds(`document.querySelectorAll(".rows [data-tone=kept]").length == 4`))

	// A command typed as guidance is guidance. Stop stops.
	s.do(click(`[data-rounds="6"]`), shows(".now", "Round 5"), holds(`document.querySelector("#capsule").dataset.dot == "running"`),
		click("#say textarea"), closed, typeIn("#say textarea", "/autosure stop"+kb.Enter), shows("aside", "/autosure stop"), shows(".title", "running"))
	s.do(click("#dot"), click("#controls .stop"), shows(".title", "stopped"))
	if log := testrepo.Git(t, s.dir, "log", "--format=%s", "autosure/state"); !strings.Contains(log, "command: /autosure stop\n") || !strings.Contains(log, "command: /autosure 3\n") {
		t.Errorf("the journal lacks the capsule's commands:\n%s", log)
	}

	s.do(shows(".rows b", hostile), click(`.rows [data-key="2"] a`), shows("#round blockquote", hostile), shows(".diff-window .file", hostile),
		shows(".diff-window .added", hostile), holds(`!document.querySelector("img")`), chromedp.KeyEvent(kb.Escape), holds(`!location.hash.includes("round")`))

	s.do(click(`#tabs [href^="#proposal"]`), shows("#side", "skill"),
		shows(".review", "Evidence"), shows(".diff-window .added", ""), click("[value=approve]"), shows(".title", "applied"))
	s.do(click(`#side a:first-of-type`), shows(".title", "pending"), typeIn(".decide input", "not now"), click("[value=reject]"), shows(".review", "not now"))
	if commits := testrepo.Git(t, s.dir, "rev-list", "--count", "main"); commits != "3" {
		t.Errorf("main has %s commits; approval should have added one to two", commits)
	}

	s.do(holds(`!document.cookie && !localStorage.length && !sessionStorage.length`))
	_, token, _ := strings.Cut(address, "token=")
	if out, _ := exec.Command("grep", "-rlF", "-D", "skip", token, s.home, filepath.Clean(s.dir)).Output(); len(out) > 0 {
		t.Errorf("the token is stored in %s", out)
	}
}
