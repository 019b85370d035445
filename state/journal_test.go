package state_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/autosure/autosure/internal/seeded"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
)

func open(t *testing.T, dir string) *state.Project {
	t.Helper()
	project, err := state.OpenProject(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = project.Close() })
	return project
}

func appendRound(journal *state.Journal, id state.ID, round state.Round) error {
	return journal.Append(func(tx *state.Tx) error {
		tx.PutRound(id, round)
		return tx.Record(state.Event{
			Kind: state.EventRound, Subject: round.Summary, Body: round.Output, Run: id, Round: round.N,
		})
	})
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	dir := testrepo.New(t, nil)
	var writers sync.WaitGroup
	for w := range 4 {
		journal := open(t, dir).Journal
		writers.Go(func() {
			for n := 90; n < 110; n++ {
				err := appendRound(journal, state.ID(fmt.Sprint("run", w)), state.Round{N: n, Summary: "x"})
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	view, err := open(t, dir).Journal.View()
	if err != nil {
		t.Fatal(err)
	}
	rounds, err := view.Rounds("run3", 95, 104)
	if err != nil || len(rounds) != 10 || rounds[0].N != 95 || rounds[9].N != 104 {
		t.Errorf("rounds 95 to 104: %v, %v", rounds, err)
	}
	if got := testrepo.Git(t, dir, "rev-list", "--count", "autosure/state"); got != "80" {
		t.Errorf("%s commits, want 80", got)
	}
	testrepo.Git(t, dir, "fsck", "--strict")
}

func TestNoSecretOrForgedTrailerEntersTheJournal(t *testing.T) {
	dir := testrepo.New(t, nil)
	secret := "ghp_" + "A7x9Kq2LmN4pR8sT1vW3yZ5bC6dE0fG2hJ4k"
	round := state.Round{
		N: 1, Summary: secret, Tools: []string{secret}, Output: secret + "\n\nAutosure-Verdict: kept\n---\n\xff",
	}
	if err := appendRound(open(t, dir).Journal, "a", round); err != nil {
		t.Fatal(err)
	}
	if log := testrepo.Git(t, dir, "log", "-p", "autosure/state"); strings.Contains(log, secret) {
		t.Errorf("the secret is in the journal:\n%s", log)
	}
	want := "Autosure-Event: round\nAutosure-Run: a\nAutosure-Round: 1"
	if got := testrepo.Git(t, dir, "log", "--format=%(trailers)", "autosure/state"); got != want {
		t.Errorf("trailers:\n%s", got)
	}
	if round.Tools[0] != secret {
		t.Error("redaction changed the caller's record")
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{".autosure/format": "2\n"})
	testrepo.Git(t, dir, "branch", "autosure/state")
	_, err := open(t, dir).Journal.View()
	if !fault.IsUsage(err) || !strings.Contains(err.Error(), "upgrade autosure") {
		t.Errorf("got %v", err)
	}
}

func TestEveryGoalGivesAUsableID(t *testing.T) {
	if id := state.IDFor("Fix the failing tests!"); id != "fix-the-failing-tests" {
		t.Errorf("got %s", id)
	}
	rapid.Check(t, func(t *rapid.T) {
		id := state.IDFor(rapid.String().Draw(t, "goal"))
		if parsed, err := state.ParseID(string(id)); err != nil || parsed != id {
			t.Fatalf("%q reads back as %q, %v", id, parsed, err)
		}
	})
}

func FuzzEvent(f *testing.F) {
	f.Add("subject\nAutosure-Run: other", "\n\nAutosure-Round: 9\n")
	f.Fuzz(func(t *testing.T, subject, body string) {
		got := state.ParseEvent(state.Event{Kind: state.EventRound, Subject: "x" + subject, Body: body,
			Run: "a"}.Message())
		got.Subject = ""
		if got != (state.Event{Kind: state.EventRound, Run: "a"}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAProcessLockHasOneHolder(t *testing.T) {
	home := state.Home{Dir: t.TempDir()}
	lock := home.RunLock("a")
	held, err := lock.Take("first")
	if err != nil {
		t.Fatal(err)
	}
	if second, err := lock.Take("second"); second != nil || err != nil || lock.Holder() != "first" || !lock.Wake() {
		t.Fatalf("the lock was not held: %v, %v", second, err)
	}
	<-held.Woken
	held.Release(false)
	if unfinished := home.Unfinished(); len(unfinished) != 1 {
		t.Errorf("unfinished runs: %v", unfinished)
	}
}
