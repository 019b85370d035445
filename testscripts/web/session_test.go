//go:build outside

// Package web drives the page of the real binary in headless Chromium.
package web

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/autosure/autosure/internal/testbin"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

func TestMain(m *testing.M) { testbin.Main(m) }

var pictures = flag.String("pictures", "", "a folder for pictures of the main views, on a desktop and on a phone")

type step = chromedp.Action[chromedp.Void]

// session is a checkout, and a browser on its page.
type session struct {
	*testing.T
	browser   context.Context
	dir, home string
	env       []string
	ui        *exec.Cmd
	// endUI ends autosure ui as Ctrl-C does, and waits for it.
	endUI func()
}

func newSession(t *testing.T, files testrepo.Files) *session {
	t.Parallel()
	s := &session{T: t, dir: testrepo.New(t, files), home: t.TempDir()}
	s.configure("")
	return s
}

// configure sets the person's defaults for runs.
func (s *session) configure(lines string) {
	testrepo.Write(s, s.home, testrepo.Files{".config/autosure/config.toml": "[run]\nidle_grace = \"0s\"\n" + lines})
}

func (s *session) command(args ...string) *exec.Cmd {
	command := exec.Command("autosure", args...)
	command.Dir, command.Env = s.dir, append(testbin.Env(s.home), s.env...)
	return command
}

// autosure runs a command that must end with the exit code, and gives what it printed.
func (s *session) autosure(code int, args ...string) string {
	s.Helper()
	command := s.command(args...)
	out, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code {
		s.Fatalf("autosure %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// report gives the address of a run's HTML report.
func (s *session) report(run string) string {
	s.Helper()
	dir := s.TempDir()
	testrepo.Write(s, dir, testrepo.Files{"report.html": s.autosure(0, "report", run, "--html")})
	return "file://" + filepath.Join(dir, "report.html")
}

// finish makes a run of one round.
func (s *session) finish(name string) {
	s.Helper()
	s.autosure(0, "run", name, "--rounds", "1", "--agent-cmd", `echo "$AUTOSURE_ROUND" >> `+name)
}

// begin has the watcher start a run whose turn lasts until release is called.
func (s *session) begin(name string) (release func()) {
	gate := filepath.Join(s.TempDir(), "gate")
	agent := fmt.Sprintf(`until [ -e %s ]; do sleep 0.1; done; echo "$AUTOSURE_ROUND" >> %s`, gate, name)
	s.drop(fmt.Sprintf("goal = %q\nrounds = 1\nagent_cmd = %q\n", name, agent))
	return func() { testrepo.Write(s, filepath.Dir(gate), testrepo.Files{"gate": ""}) }
}

// drop sends a command file in TOML.
func (s *session) drop(content string) {
	s.Helper()
	file := filepath.Join(s.TempDir(), "command.toml")
	testrepo.Write(s, filepath.Dir(file), testrepo.Files{"command.toml": content})
	name := fmt.Sprint(time.Now().UnixNano(), ".toml")
	if err := os.Rename(file, filepath.Join(s.dir, ".autosure/inbox", name)); err != nil {
		s.Fatal(err)
	}
}

func (s *session) git(args ...string) string { return testrepo.Git(s, s.dir, args...) }

// amendJournal adds what would take too long to make. edit is given the latest run.
func (s *session) amendJournal(edit func(*state.Tx, state.Run) error) {
	s.Helper()
	repo, err := git.Open(s.dir)
	if err != nil {
		s.Fatal(err)
	}
	defer repo.Close()
	err = state.Open(repo).Append(func(tx *state.Tx) error {
		run, err := tx.Find("")
		if err != nil {
			return err
		}
		return errors.Join(edit(tx, run), tx.Record(state.Event{Kind: state.EventProgress, Subject: "Copies"}))
	})
	if err != nil {
		s.Fatal(err)
	}
}

// await waits for something outside the browser.
func (s *session) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("still waiting for", what)
		}
	}
}

// wantCommands checks how many commands in the journal start with the words.
func (s *session) wantCommands(want int, words string) {
	s.Helper()
	log := s.git("log", "--format=%s", "autosure/state")
	if got := strings.Count(log, "command: "+words); got != want {
		s.Errorf("the journal has %q %d times, not %d:\n%s", words, got, want, log)
	}
}

// serve starts autosure ui and gives its address.
func (s *session) serve() string {
	ui := s.command("ui")
	out, err := ui.StdoutPipe()
	if err != nil || ui.Start() != nil {
		s.Fatal("cannot start autosure ui", err)
	}
	s.ui, s.endUI = ui, sync.OnceFunc(func() {
		_ = ui.Process.Signal(syscall.SIGCONT)
		_ = ui.Process.Signal(os.Interrupt)
		if err := ui.Wait(); err != nil {
			s.Error("autosure ui:", err)
		}
	})
	s.Cleanup(s.endUI)
	address, _ := bufio.NewReader(out).ReadString('\n')
	return strings.TrimSpace(address)
}

// open shows an address in a new browser.
func (s *session) open(address string) {
	s.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		s.Fatal(err, "; install it with .ci/install.d/chromium.sh")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1280, 1100),
		chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("accept-lang", "en"), chromedp.WSURLReadTimeout(time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	bounded, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	allocator, release := chromedp.NewExecAllocator(bounded, options...)
	browser, closeTab := chromedp.NewContext(allocator)
	s.Cleanup(func() { closeTab(); release(); cancel() })
	s.browser = browser
	s.start()
	s.do(chromedp.Navigate(address))
}

// otherTab gives the session with a new tab of its browser.
func (s *session) otherTab() *session {
	other := *s
	tab, closeTab := chromedp.NewContext(s.browser)
	s.Cleanup(closeTab)
	other.browser = tab
	other.start()
	return &other
}

// start opens the tab, which lives as long as the context of its first use.
func (s *session) start() {
	if err := chromedp.Do(s.browser); err != nil {
		s.Fatal(err)
	}
}

func (s *session) do(steps ...step) {
	s.Helper()
	for i, step := range steps {
		bounded, cancel := context.WithTimeout(s.browser, time.Minute)
		err := chromedp.Do(bounded, step)
		cancel()
		if err != nil {
			page, _ := chromedp.Run(s.browser, chromedp.Evaluate[string]("document.body.innerText"))
			s.Fatalf("step %d: %v\n%s", i+1, err, page)
		}
	}
}

func (s *session) evaluate(expression string) string {
	s.Helper()
	value, err := chromedp.Run(s.browser, chromedp.Evaluate[string](expression))
	if err != nil {
		s.Fatal(err)
	}
	return value
}

func (s *session) picture(name string) {
	if *pictures == "" {
		return
	}
	for device, width := range map[string]int64{"desktop": 1280, "phone": 390} {
		s.do(chromedp.EmulateViewport(width, 900))
		data, err := chromedp.Run(s.browser, chromedp.FullScreenshot(100))
		if err != nil || os.WriteFile(filepath.Join(*pictures, name+"-"+device+".png"), data, 0o644) != nil {
			s.Error("cannot save a picture", err)
		}
	}
	s.do(chromedp.EmulateViewport(1280, 1100))
}

func holds(expression string) step {
	return chromedp.Poll[chromedp.Void](expression,
		chromedp.WithPollingInterval(30*time.Millisecond), chromedp.WithPollingTimeout(time.Minute))
}

func visible(selector, words string) string {
	const some = "[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.textContent.includes(%q))"
	return fmt.Sprintf(some, selector, words)
}

func shows(selector, words string) step { return holds(visible(selector, words)) }

func lacks(selector, words string) step { return holds("!" + visible(selector, words)) }

func has(selector, property, value string) step {
	return holds(fmt.Sprintf("String(document.querySelector(%q)?.%s) === %q", selector, property, value))
}

func click(selector string) step { return chromedp.Click(chromedp.CSS(selector)) }

func typeIn(selector, keys string) step { return chromedp.SendKeys(chromedp.CSS(selector), keys) }
