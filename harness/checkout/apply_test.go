package checkout_test

import (
	"cmp"
	"errors"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/internal/testrepo"
)

const (
	lines    = "1\n2\n3\n4\n5\n"
	describe = "git log --first-parent --format=%s; git status --porcelain; cat a"
)

func edit(from, to string) string {
	return "sed 's/^" + from + "$/" + to + "/' a > a.new; mv a.new a; "
}

// The run changes the first line of a twice, and adds a file.
func TestApply(t *testing.T) {
	const commit = "git commit -qam mine"
	for name, c := range map[string]struct {
		before, after string // what the user does before and during the run
		squash, twice bool   // twice: the first kept commit was applied earlier
		how           checkout.How
		want          string // "" for a refusal
		says          string
	}{
		"fast-forward": {how: checkout.FastForward, want: "second first Add files y 2 3 4 5", says: "by 2 commits"},
		"fast-forward again": {
			twice: true, how: checkout.FastForward, want: "second first Add files y 2 3 4 5", says: "by 1 commit ",
		},
		"detached": {
			after: "git switch -q --detach", how: checkout.FastForward, want: "second first Add files y 2 3 4 5",
		},
		"merge":  {after: edit("5", "u") + commit, how: checkout.Merged, want: "all mine Add files y 2 3 4 u"},
		"squash": {squash: true, how: checkout.Squashed, want: "all Add files y 2 3 4 5"},
		"squash again": {
			squash: true, twice: true, how: checkout.Squashed, want: "all all Add files y 2 3 4 5",
		},
		"rewritten history": {
			after: "git commit -q --amend -m amended", how: checkout.Replayed, want: "second first amended y 2 3 4 5",
		},
		"commit reset away": {
			before: edit("5", "u") + commit, after: "git reset -q --hard HEAD^",
			how: checkout.Replayed, want: "second first Add files y 2 3 4 5", says: "Left out: 1 commit ",
		},
		"commit reset into the files": {
			before: edit("5", "u") + commit, after: "git reset -q HEAD^",
			how: checkout.Replayed, want: "second first Add files M a y 2 3 4 u",
		},
		"begun on another branch": {
			before: "git switch -qc topic;" + edit("5", "u") + commit + ";" + edit("4", "v") + commit,
			after:  "git switch -q main",
			how:    checkout.Replayed, want: "second first Add files y 2 3 4 5", says: "Left out: 2 commits",
		},
		"built on another branch": {
			before: "git switch -qc topic;" + edit("2", "u") + commit, after: "git switch -q main",
		},
		"later edits": {
			after: edit("5", "u") + "touch s; git add s",
			how:   checkout.FastForward, want: "second first Add files M a A s y 2 3 4 u",
		},
		"uncommitted": {
			before: edit("5", "u") + "touch mine",
			how:    checkout.Replayed, want: "second first Add files M a ?? mine y 2 3 4 u",
		},
		"uncommitted, staged": {
			before: edit("5", "u") + "git add a", squash: true,
			how: checkout.Squashed, want: "all Add files M a y 2 3 4 u",
		},
		"uncommitted, built on": {
			before: edit("2", "u"), how: checkout.FilesOnly, want: "Add files M a ?? new/ y u 3 4 5",
		},
		"built on, again": {
			before: edit("2", "u"), twice: true, how: checkout.FilesOnly, want: "Add files M a ?? new/ y u 3 4 5",
		},
		"committed since": {
			before: edit("2", "u"), after: commit,
			how: checkout.Replayed, want: "second first mine Add files y u 3 4 5",
		},
		"assume-unchanged edit": {
			after: "git update-index --assume-unchanged a; " + edit("5", "hidden"),
			how:   checkout.FastForward, want: "second first Add files y 2 3 4 hidden",
		},
		"skip-worktree edit in the base": {
			before: "git update-index --skip-worktree a; " + edit("5", "hidden"),
			how:    checkout.Replayed, want: "second first Add files y 2 3 4 hidden",
		},
		"split index": {
			after: "git update-index --split-index",
			how:   checkout.FastForward, want: "second first Add files y 2 3 4 5",
		},
		"conflict":                {after: edit("1", "u") + commit},
		"conflicting edit":        {after: edit("1", "u")},
		"conflicting hidden edit": {after: "git update-index --skip-worktree a; " + edit("1", "u")},
		"untracked in the way":    {after: "mkdir new; echo mine > new/file"},
		"ignored in the way":      {after: "echo new > .git/info/exclude; echo mine > new"},
		"link in the way":         {after: "ln -s in new"},
		"index in use":            {after: "touch .git/index.lock"},
		"autosure's branch":       {after: "git switch -qc autosure/run/y"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := testrepo.New(t, testrepo.Files{"a": lines, "in/b": ""})
			sh(t, dir, c.before)
			r := startRun(t, open(t, dir), "x", checkout.BaseOptions{}).keep("first", edit("1", "x"))
			r.Squash = c.squash
			if c.twice {
				must(r.apply())
			}
			r.keep("second", edit("x", "y")+"mkdir new; echo 1 > new/file")
			sh(t, dir, c.after)
			want := cmp.Or(c.want, sh(t, dir, describe))
			for _, hook := range []string{"pre-commit", "post-merge", "post-checkout", "reference-transaction"} {
				testrepo.Write(t, dir, testrepo.Files{".git/hooks/" + hook: "#!/bin/sh\ntouch hook-ran\nexit 1\n"})
			}
			for _, how := range []checkout.How{c.how, checkout.AlreadyApplied} {
				plan, err := r.apply()
				if (err != nil) != (c.want == "") || err == nil && plan.How != how {
					t.Fatalf("got %+v, %v; want %s", plan, err, how)
				}
				if err == nil && how == c.how && !strings.Contains(plan.Summary().String(), c.says) {
					t.Errorf("it says %q; want %q", plan.Summary().String(), c.says)
				}
				expect(t, dir, describe, want)
				expect(t, dir, "git for-each-ref refs/autosure/applying; git log -G hidden --oneline", "")
			}
			testrepo.Git(t, dir, "fsck", "--strict")
		})
	}
}

func TestApplyIsUndoneIfTheBranchCannotMove(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{"a": lines, "old": ""})
	r := startRun(t, open(t, dir), "x", checkout.BaseOptions{}).keep("work", edit("1", "x")+"mv old new")
	sh(t, dir, edit("5", "u")+"touch .git/refs/heads/main.lock")
	if _, err := r.apply(); err == nil || !strings.Contains(err.Error(), "nothing was changed") {
		t.Errorf("got %v", err)
	}
	expect(t, dir, describe+"; git for-each-ref refs/autosure/applying", "Add files M a 1 2 3 4 u")
}

func TestApplyToUnbornBranch(t *testing.T) {
	cases := map[string]string{"": "first Start an empty repository 1", "touch mine": "first ?? mine 1"}
	for before, want := range cases {
		dir := t.TempDir()
		sh(t, dir, "git init -q;"+before)
		must(startRun(t, open(t, dir), "x", checkout.BaseOptions{}).keep("first", "echo 1 > a").apply())
		expect(t, dir, "git log --format=%s; git status --porcelain; cat a", want)
	}
}

func TestApplyBringsAnEarlierRunsWorkOnlyIfTheUserNeverHadIt(t *testing.T) {
	for name, c := range map[string]struct {
		before, between string
		applyFirst      bool
		want            string
		inherited       int
	}{
		"clean":           {want: "two one Add files", inherited: 1},
		"untracked files": {before: "touch mine", want: "two one Add files ?? mine", inherited: 1},
		"applied":         {applyFirst: true, want: "two one Add files"},
		"replayed":        {before: "touch mine", applyFirst: true, want: "two one Add files ?? mine"},
		"reset away":      {applyFirst: true, between: "git reset -q --hard HEAD^", want: "two Add files"},
		"on a topic branch": {
			before: "git switch -qc topic", applyFirst: true, between: "git switch -q main", want: "two Add files",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := testrepo.New(t, testrepo.Files{"a": lines})
			sh(t, dir, c.before)
			repo := open(t, dir)
			one := startRun(t, repo, "one", checkout.BaseOptions{}).keep("one", edit("1", "x"))
			if c.applyFirst {
				must(one.apply())
			}
			two := startRun(t, repo, "two", checkout.BaseOptions{From: "autosure/run/one"}).keep("two", edit("5", "y"))
			sh(t, dir, c.between)
			if plan := must(two.apply()); plan.Commits != 1+c.inherited || plan.Inherited != c.inherited {
				t.Errorf("it says %q", plan.Summary().String())
			}
			expect(t, dir, "git log --format=%s; git status --porcelain", c.want)
		})
	}
}

func TestApplyingAgainLeavesWhatTheUserMadeOfAReplayedCommit(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{"a": lines})
	sh(t, dir, "touch mine")
	r := startRun(t, open(t, dir), "x", checkout.BaseOptions{}).keep("first", edit("1", "x")+"touch unwanted")
	must(r.apply())
	sh(t, dir, edit("x", "u")+"git rm -q unwanted; git commit -qam mine")
	if plan := must(r.apply()); plan.How != checkout.AlreadyApplied {
		t.Errorf("it says %q", plan.Summary().String())
	}
	must(r.keep("second", edit("5", "y")).apply())
	expect(t, dir, describe+"; ls", "second mine first Add files ?? mine u 2 3 4 y a mine")
}

func TestApplyInASparseCheckout(t *testing.T) {
	const work = `echo 2 >> in/x; echo 1 > in/new; echo 2 >> out/x; rm out/gone; echo 1 > out/new
		mkdir far; echo 1 > far/new`
	for _, patterns := range []string{"--cone --sparse-index", "--cone --no-sparse-index"} {
		dir := testrepo.New(t, testrepo.Files{"in/x": "1\n", "out/x": "1\n", "out/gone": "1\n", "other/x": "1\n"})
		testrepo.Git(t, dir, "config", "advice.sparseIndexExpanded", "false")
		sh(t, dir, "git sparse-checkout init "+patterns+"; git sparse-checkout set in")
		r := startRun(t, open(t, dir), "x", checkout.BaseOptions{}).keep("work", work)
		sh(t, dir, "echo log > .git/info/exclude; mkdir other; echo mine > other/log")
		must(r.apply())
		expect(t, dir, "find * -type f | sort; git ls-files -t | grep -v other",
			"in/new in/x other/log S far/new H in/new H in/x S out/new S out/x")
		expect(t, dir, "git diff-index --cached HEAD; git diff-files", "")
		expect(t, dir, "echo 3 >> in/x; git commit -qam mine; git ls-tree --name-only HEAD", "far in other out")
		testrepo.Git(t, dir, "fsck", "--strict")
	}
}

func TestApplyKeepsAnEditOutsideASparseCheckout(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{"in/x": "1\n", "out/a": lines, "out/b": "1\n"})
	r := startRun(t, open(t, dir), "x", checkout.BaseOptions{}).keep("work", "cd out;"+edit("1", "x"))
	sh(t, dir, "git sparse-checkout init --cone --sparse-index; git sparse-checkout set in")
	sh(t, dir, "mkdir out; cd out; seq 6 > a; echo mine > b")
	must(r.apply())
	expect(t, dir, "cat out/a out/b; git show HEAD:out/a", "x 2 3 4 5 6 mine x 2 3 4 5")
}

func TestApplyChangesEveryKindOfPath(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{
		"file": "1\n", "folder/x": "1\n", "tool": "1\n", "link": "1\n", "dos.txt": "1\r\n2\r\n",
	})
	// dos.txt was committed before this attribute, so git would now store it differently.
	sh(t, dir, `touch -t 200101010000 dos.txt; git status -s; echo '*.txt text' > .gitattributes; git add .gitattributes
		git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module; mkdir module; git commit -qm more`)
	r := startRun(t, open(t, dir), "x", checkout.BaseOptions{}).keep("work", `
		rm -r file folder link; mkdir file; echo 2 > file/x; echo 3 > folder; chmod +x tool
		ln -s folder link; echo 4 > dos.txt
		echo 5 > ':(odd) *'; git update-index --cacheinfo 160000,$(git rev-parse HEAD),module`)
	if plan := must(r.apply()); plan.How != checkout.FastForward {
		t.Errorf("it says %q", plan.Summary().String())
	}
	expect(t, dir, "git status --porcelain; test -x tool; cat file/x link dos.txt ':(odd) *'", "2 3 4 5")
}

func TestAPlanChangesNothingUntilItIsApplied(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{"a": lines, "b": "1\n"})
	sh(t, dir, "echo 1 > mine")
	repo := open(t, dir)
	r := startRun(t, repo, "x", checkout.BaseOptions{}).keep("work", edit("1", "x"))
	plan := must(checkout.PlanApply(t.Context(), repo, r.ApplyOptions))
	if plan.WorkingTree != must(repo.TreeOf(r.Head)) || len(must(repo.Files(plan.Tree))) != 2 {
		t.Errorf("%+v", plan)
	}
	expect(t, dir, describe, "Add files ?? mine 1 2 3 4 5")

	sh(t, dir, edit("5", "u"))
	if _, refused := errors.AsType[*checkout.InTheWayError](plan.Apply(t.Context())); !refused {
		t.Error("it was applied over a later edit")
	}
	sh(t, dir, "git commit -qam mine")
	if err := plan.Apply(t.Context()); err == nil {
		t.Error("it was applied over a later commit")
	}
	sh(t, dir, "git reset -q --hard HEAD^; echo 2 > b; git add b; git gc -q --prune=now")
	if err := plan.Apply(t.Context()); err != nil {
		t.Fatal(err)
	}
	expect(t, dir, describe+"; git rev-parse HEAD^{tree}", "work Add files M b ?? mine x 2 3 4 5 "+string(plan.Tree))
}

func TestApplyStoresNoneOfTheUsersOtherFiles(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{"a": lines, "b": "1\n"})
	r := startRun(t, open(t, dir), "x", checkout.BaseOptions{}).keep("work", edit("1", "x"))
	sh(t, dir, "echo token > .env; echo draft > b")
	must(r.apply())
	if err := r.repo.Close(); err != nil {
		t.Fatal(err)
	}
	expect(t, dir, "git hash-object .env b | git cat-file --batch-check | grep -c missing", "2")
}
