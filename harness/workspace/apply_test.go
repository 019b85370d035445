package workspace_test

import (
	"cmp"
	"testing"

	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/git"
)

const (
	// The run changes the first line of a twice, and adds a file.
	lines    = "1\n2\n3\n4\n5\n"
	describe = "git log --first-parent --format=%s; git status --porcelain; cat a"
)

func keep(t *testing.T, r *rig, parent git.Hash, script, subject string) git.Hash {
	sh(t, r.Dir, script)
	return must(r.repo.WriteCommit(git.Commit{Tree: must(r.Snapshot(t.Context())).Tree, Parents: []git.Hash{parent}, Message: subject}))
}

func edit(from, to string) string {
	return "sed 's/^" + from + "$/" + to + "/' a > a.new; mv a.new a; "
}

func TestApply(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string // what the user does before and during the run
		squash, twice bool   // twice: the first kept commit was applied earlier
		how           workspace.How
		want          string // "" for a refusal
	}{
		"fast-forward":          {how: workspace.FastForward, want: "second first Add files y 2 3 4 5"},
		"detached":              {after: "git switch -q --detach", how: workspace.FastForward, want: "second first Add files y 2 3 4 5"},
		"merge":                 {after: edit("5", "u") + "git commit -qam mine", how: workspace.Merged, want: "all mine Add files y 2 3 4 u"},
		"squash":                {squash: true, how: workspace.Squashed, want: "all Add files y 2 3 4 5"},
		"squash again":          {squash: true, twice: true, how: workspace.Squashed, want: "all all Add files y 2 3 4 5"},
		"rewritten history":     {after: "git commit -q --amend -m amended", how: workspace.Replayed, want: "second first amended y 2 3 4 5"},
		"later edits":           {after: edit("5", "u") + "touch s; git add s", how: workspace.FastForward, want: "second first Add files M a A s y 2 3 4 u"},
		"uncommitted":           {before: edit("5", "u") + "touch mine", how: workspace.Replayed, want: "second first Add files M a ?? mine y 2 3 4 u"},
		"uncommitted, staged":   {before: edit("5", "u") + "git add a", squash: true, how: workspace.Squashed, want: "all Add files M a y 2 3 4 u"},
		"uncommitted, built on": {before: edit("2", "u"), how: workspace.FilesOnly, want: "Add files M a ?? new/ y u 3 4 5"},
		"built on, again":       {before: edit("2", "u"), twice: true, how: workspace.FilesOnly, want: "Add files M a ?? new/ y u 3 4 5"},
		"committed since":       {before: edit("2", "u"), after: "git commit -qam mine", how: workspace.Replayed, want: "second first mine Add files y u 3 4 5"},
		"sparse":                {after: "git sparse-checkout set in", how: workspace.FastForward, want: "second first Add files y 2 3 4 5"},
		"conflict":              {after: edit("1", "u") + "git commit -qam mine"},
		"conflicting edit":      {after: edit("1", "u")},
		"hidden edit":           {after: "git update-index --assume-unchanged a; " + edit("5", "hidden"), how: workspace.FastForward, want: "second first Add files M a y 2 3 4 hidden"},
		"untracked in the way":  {after: "mkdir new; echo mine > new/file"},
		"ignored in the way":    {after: "echo new > .git/info/exclude; echo mine > new"},
		"index in use":          {after: "touch .git/index.lock"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := testrepo.New(t, testrepo.Files{"a": lines, "in/b": ""})
			sh(t, dir, c.before)
			r := newRig(t, dir)
			first := keep(t, r, r.options.Commit, edit("1", "x"), "first")
			options := workspace.ApplyOptions{Base: r.options.Commit, Head: first, BaseUncommitted: c.before != "", Squash: c.squash, Message: "all"}
			if c.twice {
				must(workspace.Apply(t.Context(), r.repo, options))
			}
			options.Head = keep(t, r, first, edit("x", "y")+"mkdir new; echo 1 > new/file", "second")
			check(t, r.repo.UpdateRefs(git.RefUpdate{Name: "refs/heads/autosure/run/x", New: options.Head}))
			sh(t, dir, c.after)
			for _, hook := range []string{"pre-commit", "post-merge", "post-checkout", "reference-transaction"} {
				testrepo.Write(t, dir, testrepo.Files{".git/hooks/" + hook: "#!/bin/sh\ntouch hook-ran\nexit 1\n"})
			}
			want := cmp.Or(c.want, sh(t, dir, describe))
			for _, how := range []workspace.How{c.how, workspace.AlreadyApplied} {
				applied, err := workspace.Apply(t.Context(), r.repo, options)
				if (err != nil) != (c.want == "") || err == nil && applied.How != how {
					t.Errorf("got %q, %v; want %s", applied, err, how)
				}
				expect(t, dir, describe, want)
			}
			testrepo.Git(t, dir, "fsck", "--strict")
		})
	}
}

func TestApplyToUnbornBranch(t *testing.T) {
	dir := t.TempDir()
	sh(t, dir, "git init -q")
	r := newRig(t, dir)
	must(workspace.Apply(t.Context(), r.repo, workspace.ApplyOptions{Base: r.options.Commit, Head: keep(t, r, r.options.Commit, "echo 1 > a", "first")}))
	expect(t, dir, "git log -1 --format=%s; git status --porcelain; cat a", "first 1")
}
