package checkout_test

import (
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/internal/testrepo"
)

func TestBase(t *testing.T) {
	// grow NAME MIB makes a file that takes no room on disk.
	const grow = `grow() { mkdir -p "$(dirname "$1")"; dd if=/dev/null of="$1" bs=1048576 seek="$2" 2>/dev/null; }; `
	for name, c := range map[string]struct {
		script  string
		copy    []string
		changed string
		notice  string
	}{
		"clean":     {},
		"edited":    {script: "echo 2 > a; rm in/b", changed: "a in/b"},
		"untracked": {script: "touch x in/y", changed: "in/y x", notice: "Untracked files in the base: in/y, x."},
		"a trailer that names no run": {
			script: `git commit -q --allow-empty -m Notes -m 'Autosure-Run: see the notes'`,
		},
		"untracked folder": {
			script:  "mkdir new; touch new/1 new/2 new/3 new/4",
			changed: "new/1 new/2 new/3 new/4", notice: "base: new/.",
		},
		"ignored":                 {script: "echo x > .git/info/exclude; touch x"},
		"a file becomes a folder": {script: "rm a; mkdir a; touch a/x", changed: "a a/x", notice: "a/x"},
		"a folder becomes a link": {script: "mv in out; ln -s out in", changed: "in in/b out/b", notice: "in, out/b"},
		"empty nested repository": {script: "git init -q nested"},
		"copied":                  {script: "touch .env in/.env", copy: []string{"**/.env"}},
		"copied folder":           {script: "mkdir keys; touch keys/a", copy: []string{"./keys/"}},
		"copied and staged":       {script: "touch .env; git add .env", copy: []string{".env"}},
		"copied and tracked":      {script: "echo 2 > a", copy: []string{"*"}, changed: "a"},
		"included": {
			script:  "echo '*.local' > .worktreeinclude; touch in/x.local",
			changed: ".worktreeinclude", notice: "base: .worktreeinclude.",
		},
		"included in a new folder": {
			script:  "echo .env > .worktreeinclude; git add .worktreeinclude; mkdir new; touch new/.env new/code",
			changed: ".worktreeinclude new/code", notice: "base: new/code.",
		},
		"large": {
			script: "grow data/big 11; touch data/small", changed: "data/small", notice: "too large for git: data/big.",
		},
		"large in sum": {
			script:  "for n in 1 2 3 4 5 6; do grow in/data/$n 9; done; touch x",
			changed: "x", notice: "too large for git: in/data/.",
		},
		"large and staged": {script: "grow big 11; git add -N big", changed: "big"},
		"large and copied": {script: "grow big 11", copy: []string{"big"}},
		"assume-unchanged": {
			script:  "git update-index --assume-unchanged a in/b; echo 2 > a",
			changed: "a", notice: "skip-worktree): a.",
		},
		"flagged, and of the same size and time": {
			script: "git config core.trustctime false; touch -t 200001010000 a; git add a; " +
				"git update-index --assume-unchanged a; echo 2 > a; touch -t 200001010000 a",
			changed: "a", notice: "skip-worktree): a.",
		},
		"skip-worktree": {
			script:  "git update-index --skip-worktree a in/b; echo 2 > a; rm in/b",
			changed: "a", notice: "skip-worktree): a.",
		},
		"both flags": {
			script:  "git update-index --skip-worktree a; git update-index --assume-unchanged a; echo 2 > a",
			changed: "a", notice: "skip-worktree): a.",
		},
		"sparse": {script: "git sparse-checkout init --cone --sparse-index; echo 2 > a", changed: "a"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := testrepo.New(t, testrepo.Files{"a": "1\n", "in/b": "1\n"})
			index := sh(t, dir, grow+c.script+"\ncksum .git/index")
			start := must(checkout.Base(t.Context(), open(t, dir), checkout.BaseOptions{Copy: c.copy}))
			if got := strings.Join(start.Uncommitted, " "); got != c.changed || start.Private != (got != "") {
				t.Errorf("got %+v, want changes to %q", start, c.changed)
			}
			if got := start.Notice(); !strings.Contains(got, c.notice) || c.notice == "" && got != "" {
				t.Errorf("it says %q, want %q", got, c.notice)
			}
			expect(t, dir, "cksum .git/index", index)
		})
	}
}

func TestABaseIsPrivateUntilABranchOfTheUsersHoldsIt(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{"a": "1\n"})
	sh(t, dir, "touch mine")
	repo := open(t, dir)
	startRun(t, repo, "x", checkout.BaseOptions{}).keep("work", "echo 2 > a")
	for _, step := range []struct {
		script  string
		private bool
	}{
		{"rm mine; git switch -q --detach autosure/run/x", true},
		{"git commit -q --allow-empty -m mine; git branch autosure/run/old", true},
		{"git switch -qc adopted", false},
	} {
		sh(t, dir, step.script)
		if start := must(checkout.Base(t.Context(), repo, checkout.BaseOptions{})); start.Private != step.private {
			t.Errorf("after %q: %+v", step.script, start)
		}
	}
}
