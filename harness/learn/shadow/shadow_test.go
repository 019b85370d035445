package shadow

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/learn/mine"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/git"
)

func TestMain(m *testing.M) {
	process.Main()
	os.Exit(m.Run())
}

func sandbox(t *testing.T, root string) Sandbox {
	t.Helper()
	repo, err := git.Open(root)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { repo.Close() })
	scratch, _ := filepath.EvalSymlinks(t.TempDir())
	return Sandbox{
		Repo:    repo,
		Head:    git.Hash(testrepo.Git(t, root, "rev-parse", "HEAD")),
		Scratch: scratch,
		Never:   []string{root},
	}
}

// leftovers lists what cases have left in the scratch folder, beside the cache that they share.
func leftovers(s Sandbox) []os.DirEntry {
	left, _ := os.ReadDir(s.Scratch)
	return slices.DeleteFunc(left, func(entry os.DirEntry) bool { return entry.Name() == goCache })
}

func script(body string) registry.Package {
	return registry.Package{registry.Executor: []byte("#!/bin/sh\nset -e\n" + body)}
}

// recorded gives a spec with the cases a, b and c. NAME in the output stands for each in turn.
func recorded(output string) mine.Spec {
	spec := mine.Spec{Inputs: []mine.Input{{Name: "name"}}}
	for _, name := range []string{"a", "b", "c"} {
		spec.Cases = append(spec.Cases, mine.Case{
			ID:       name,
			Inputs:   map[string]string{"name": name},
			Commands: []mine.Command{{Output: strings.ReplaceAll(output, "NAME", name)}},
		})
	}
	return spec
}

func TestThePrivateTempFolderIsPrintedAsTmp(t *testing.T) {
	s := sandbox(t, testrepo.New(t, testrepo.Files{"old": "x"}))
	if _, err := s.Prepare(
		t.Context(), recorded("/tmp/NAME\n"), script(`cp old "$TMPDIR/$1"; ls "$TMPDIR/$1"`),
	); err != nil {
		t.Error(err)
	}
}

func TestCasesShareGosBuildCacheAndNoOtherFile(t *testing.T) {
	s := sandbox(t, testrepo.New(t, testrepo.Files{"old": "x"}))
	count := script(`for folder in "$GOCACHE" "$HOME" .; do echo >>"$folder/runs"; grep -c "" "$folder/runs"; done`)
	for _, want := range []string{"1 1 1", "2 1 1"} {
		seen, err := s.observe(t.Context(), count, Case{Commit: s.Head})
		if got := strings.Join(seen.lines, " "); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestWhatVariesByItselfIsNotCompared(t *testing.T) {
	s := sandbox(t, testrepo.New(t, testrepo.Files{"old": "x"}))
	const steps = `echo "built $PWD/out/$1 in 0.$$s"; date +%F; echo "$1" >"out/$1"; echo $$ >out/pid; rm old` + "\n"
	spec := recorded("built out/NAME  in 12.5s\r\n2020-01-01\n")
	spec.Outputs = []string{"out/${name}"}
	suite, err := s.Prepare(t.Context(), spec, script(steps))
	if err != nil {
		t.Fatal(err)
	}
	for body, want := range map[string]string{
		steps + "echo more":                    "",
		steps + `echo wrong >"out/$1"`:         "did not leave a file",
		steps + "rm out/pid":                   "did not leave a file",
		steps + "touch old":                    "did not leave a file",
		steps + "mkdir d; touch d/f; exit 0":   "changed a file",
		steps + "mkdir -m 0 d; exit 3":         "exited with status 3",
		strings.Replace(steps, "built", "", 1): "did not print",
	} {
		outcome, err := s.Run(t.Context(), script(body), suite.Cases[:1])
		if err != nil || outcome.Clean() != (want == "") || !strings.HasPrefix(outcome.Cases[0].Failure, want) {
			t.Errorf("%s: %+v, %v", body, outcome, err)
		}
	}
	if left := leftovers(s); len(left) > 0 {
		t.Errorf("workspaces were left: %v", left)
	}
}

func TestACaseStartsFromItsOwnCommitAndFiles(t *testing.T) {
	root := testrepo.New(t, testrepo.Files{"version": "one\n"})
	testrepo.Git(t, root, "tag", "v1")
	then := testrepo.Git(t, root, "rev-parse", "HEAD")
	testrepo.Commit(t, root, testrepo.Files{"version": "two\n"})
	spec := recorded("one\nnote NAME\nv1\n")
	spec.Tools = []string{"git"}
	for i, c := range spec.Cases {
		spec.Cases[i].Commit, spec.Cases[i].Files = then,
			map[string]string{"notes/new": "note " + c.ID, "../../escaped": "x"}
	}
	s := sandbox(t, root)
	const steps = "cat version notes/new; echo; git describe --tags; git commit -q --allow-empty -m $1; git tag $1"
	suite, err := s.Prepare(t.Context(), spec, script(steps))
	if err != nil || len(suite.Cases[0].Lines) != 3 || len(suite.Visible()) != 2 || suite.Spec.Cases != nil {
		t.Fatalf("%+v, %v", suite, err)
	}
	for tail, passes := range map[string]bool{"": true, "-wrong": false} {
		outcome, err := s.Run(t.Context(), script(steps+tail), suite.Cases[:1])
		if err != nil || outcome.Clean() != passes {
			t.Errorf("the tag $1%s: %+v, %v", tail, outcome, err)
		}
	}
	if left := leftovers(s); len(left) > 0 || testrepo.Git(t, root, "rev-list", "--count", "--all") != "2" {
		t.Errorf("a case wrote outside its workspace: %v", left)
	}
}

func TestWhatCannotBeChecked(t *testing.T) {
	s := sandbox(t, testrepo.New(t, testrepo.Files{"file": "x"}))
	for steps, want := range map[string]string{
		"true":            "no recorded output and no file",
		"no-such-program": "the steps fail",
		"echo other":      "no longer print",
	} {
		if _, err := s.Prepare(t.Context(), recorded("done NAME"), script(steps)); !errors.Is(err, ErrUncheckable) ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", steps, err)
		}
	}
}

func TestTwinsAreHeldBackTogether(t *testing.T) {
	for args, want := range map[string]string{"abc": "ab.", "aba": ".b.", "aaa": "...", "abcdef": "abcd.."} {
		var cases []Case
		for _, arg := range args {
			cases = append(cases, Case{Args: []string{string(arg)}})
		}
		holdBack(cases)
		for i, c := range cases {
			if c.HeldBack != (want[i] == '.') {
				t.Errorf("%s: case %d is held back: %v", args, i, c.HeldBack)
			}
		}
	}
}
