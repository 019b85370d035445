package state_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

func openAt(t *testing.T, dir string) *state.Project {
	t.Helper()
	project, err := state.OpenProject(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { project.Close() })
	return project
}

func TestPrivateSettingsFollowAMoveButNotACopy(t *testing.T) {
	// The first release stored no link between a repository and its private folder.
	const unlink = `rm -r a/.git/autosure-home "$XDG_STATE_HOME"/autosure/*/places; `
	const clone = `git clone -q a b; ` +
		`git -C b fetch -q origin 'refs/autosure/*:refs/autosure/*' 'refs/heads/*:refs/heads/*' -u; `
	for script, follows := range map[string]bool{
		"mv a b":                                true,
		"mv a b; git init -q a":                 true,
		"mv a b; ln -s b a":                     true,
		"cp -a a b; rm -rf a":                   true,
		"cp -a a b":                             false,
		clone + "rm -rf a":                      false,
		unlink + "mv a b":                       true,
		unlink + "cp -a a b":                    false,
		unlink + clone + "rm -rf a":             false,
		unlink + "mv a c; git init -q b; :>b/x": false,
	} {
		t.Run(script, func(t *testing.T) {
			t.Setenv("XDG_STATE_HOME", t.TempDir())
			top, _ := filepath.EvalSymlinks(t.TempDir())
			if err := os.Rename(testrepo.New(t, testrepo.Files{"f": "1"}), top+"/a"); err != nil {
				t.Fatal(err)
			}
			first, run := openAt(t, top+"/a"), state.Run{ID: "r", Started: time.Now().UTC()}
			err := first.Journal.Append(func(tx *state.Tx) error {
				tx.PutRun(run)
				return tx.Record(state.Event{Kind: state.EventStart, Subject: "start", Run: run.ID})
			})
			if err == nil {
				err = first.Home.SaveLocal(run,
					state.Local{Checkout: top + "/a", Options: config.Options{Holdout: "secret"}})
			}
			if err != nil {
				t.Fatal(err)
			}
			first.Close()
			shell := exec.Command("sh", "-ec", "touch -t 200001010000 a/.git/HEAD; "+script)
			shell.Dir = top
			if out, err := shell.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			for range 2 {
				local, known, err := openAt(t, top+"/b").Home.Local(run)
				if err != nil || known != follows ||
					known && (local.Checkout != top+"/b" || local.Options.Holdout != "secret") {
					t.Fatalf("got %+v, %v, %v", local, known, err)
				}
			}
		})
	}
}
