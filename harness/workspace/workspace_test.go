package workspace_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/git"
)

// rig is a checkout with a workspace at the state that it stands in.
type rig struct {
	*workspace.Workspace
	t       *testing.T
	repo    *git.Repo
	options workspace.Options
	tree    git.Hash
}

func newRig(t *testing.T, dir string, copies ...string) *rig {
	t.Helper()
	r := &rig{t: t, repo: open(t, dir)}
	start := must(checkout.Base(t.Context(), r.repo, checkout.BaseOptions{Copy: copies}))
	r.options, r.tree = workspace.Options{Pool: t.TempDir(), Owner: "run", Commit: start.Commit, Copy: copies},
		must(r.repo.TreeOf(start.Commit))
	r.Workspace = r.acquire("run")
	return r
}

func (r *rig) acquire(owner string) *workspace.Workspace {
	options := r.options
	options.Owner = owner
	w := must(workspace.Acquire(r.t.Context(), r.repo, options))
	r.t.Cleanup(w.Release)
	return w
}

func keep(t *testing.T, r *rig, parent git.Hash, script, subject string) git.Hash {
	sh(t, r.Dir, script)
	tree := must(r.Snapshot(t.Context())).Tree
	return must(r.repo.WriteCommit(git.Commit{Tree: tree, Parents: []git.Hash{parent}, Message: subject}))
}

var sh, expect = testrepo.Sh, testrepo.Expect

// turn plays an agent, and checks which paths the snapshot says that it changed.
func (r *rig) turn(script string, want ...string) workspace.Snapshot {
	r.t.Helper()
	check(r.t, r.Present(r.t.Context(), r.options.Commit))
	sh(r.t, r.Dir, script)
	snapshot := must(r.Snapshot(r.t.Context()))
	var got []string
	for _, change := range must(r.repo.DiffTrees(r.tree, snapshot.Tree)) {
		got = append(got, change.Path)
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("%s\nchanged %q, want %q", script, got, want)
	}
	return snapshot
}

func (r *rig) revert() {
	r.t.Helper()
	check(r.t, errors.Join(r.Restore(r.t.Context(), r.tree), r.Present(r.t.Context(), r.options.Commit)))
	expect(r.t, r.Dir, "git status --porcelain", "")
}

const listing = "find . -name .git -prune -o ! -name . -print | LC_ALL=C sort"

func TestAgentsGitIsItsOwn(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{"a": "1\n", "b": "1\n"})
	sh(t, dir, "git tag v1; echo mine > b; echo mine > new")
	before := sh(t, dir, "cksum .git/index .git/config; git for-each-ref; git stash list; cat *")
	r := newRig(t, dir)
	expect(t, r.Dir, "git status --porcelain; git remote; git log --format=%s; git describe --tags --abbrev=0",
		"Save the uncommitted changes that the run starts from Add files v1")
	r.turn(`echo 2 > a; git commit -qam x; git switch -qc other; echo 2 > b; git stash -q; git tag -d v1
		git update-index --assume-unchanged new; echo 2 > new
		echo hidden >> .git/exclude; mkdir -p .git/info; mv .git/exclude .git/info; touch hidden
		git config core.fsmonitor 'touch ../ran'; git config filter.x.clean 'touch ../ran'
		echo 'a filter=x' > .gitattributes`,
		".gitattributes", "a", "hidden", "new")
	check(t, r.Present(t.Context(), r.options.Commit))
	expect(t, r.Dir, "git status --porcelain; git diff --numstat; git fsck --no-dangling",
		"M a M new ?? .gitattributes ?? hidden 1 1 a 1 1 new")
	r.revert()
	r.turn("rm -rf .git; ln -s '" + dir + "/.git' .git")
	r.revert()
	expect(t, r.Dir, "test ! -e ../ran; cat a b", "1 mine")
	expect(t, dir, "cksum .git/index .git/config; git for-each-ref; git stash list; cat *", before)
}

func TestPresentShowsACommitThatNoRefHolds(t *testing.T) {
	r := newRig(t, testrepo.New(t, testrepo.Files{"a": "1\n"}))
	candidate := keep(t, r, r.options.Commit, "echo 2 > a", "candidate")
	for _, script := range []string{
		"true", "git rm -q --cached a", "rm .git/index; mkfifo .git/index", "ln -f .git/index .git/HEAD",
	} {
		sh(t, r.Dir, script)
		check(t, r.Present(t.Context(), candidate))
		expect(t, r.Dir, "git status --porcelain; git log -1 --format=%s; git show :a", "candidate 2")
	}
}

func TestLinksAreNeverFollowed(t *testing.T) {
	outside := t.TempDir()
	testrepo.Write(t, outside, testrepo.Files{"f": "outside", "g": "outside"})
	r := newRig(t, testrepo.New(t, testrepo.Files{"d/f": "1", "g": "1"}))
	r.turn("rm -r d g; ln -s '"+outside+"' d; ln '"+outside+"/g' g", "d", "d/f", "g")
	if err := r.Remove([]string{"d/f"}); err == nil {
		t.Error("Remove went through a link")
	}
	r.revert()
	expect(t, outside, "cat f g", "outsideoutside")
}

func TestFiltersRunFromTheCheckout(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{"tool": "#!/bin/sh\ntr a-z A-Z\n", ".gitattributes": "*.up filter=up\n"})
	testrepo.Git(t, dir, "config", "filter.up.clean", "./tool")
	r := newRig(t, dir)
	snapshot := r.turn("echo 'echo replaced' >> tool; echo text > a.up", "a.up", "tool")
	if got := string(must(r.repo.ReadFile(snapshot.Tree, "a.up"))); got != "TEXT\n" {
		t.Errorf("stored %q", got)
	}
}

func TestAwkwardFiles(t *testing.T) {
	r := newRig(t, testrepo.New(t, testrepo.Files{"d/e/f": "1", "g": "1", ".gitignore": "cache/\n"}))
	r.turn(`echo 2 > d/e/f; chmod 000 d/e/f d/e; chmod 555 d; mkfifo pipe .gitattributes
		mkdir -p empty/er .GIT; touch .GIT/x
		git init -q nested; echo 1 > nested/file
		mkdir -p cache/ro; touch cache/ro/x; chmod 555 cache/ro`, "d/e/f", "nested/file")
	r.revert()
	expect(t, r.Dir, listing, "./.gitignore ./cache ./cache/ro ./cache/ro/x ./d ./d/e ./d/e/f ./g")
	check(t, r.Clean(t.Context(), r.tree))
	expect(t, r.Dir, listing, "./.gitignore ./d ./d/e ./d/e/f ./g")
}

func TestIgnoreEditsAreRevertedWhole(t *testing.T) {
	r := newRig(t, testrepo.New(t, testrepo.Files{"src/a": "1", ".gitignore": "deps/\n"}))
	got := r.turn("mkdir -p deps/x .venv; touch deps/x/y .venv/lib; echo '*' > .venv/.gitignore").Ignored
	if !slices.Equal(got, []string{".venv", "deps"}) {
		t.Errorf("ignored %q", got)
	}
	got = r.turn(`echo hidden >> .gitignore; touch hidden src/sly; printf 'sly\n.gitignore' > src/.gitignore
		mkdir own; echo '*' > own/.gitignore; touch own/x`, ".gitignore").Ignored
	if !slices.Equal(got, []string{"hidden", "own", "src/.gitignore", "src/sly"}) {
		t.Errorf("ignored %q", got)
	}
	r.revert()
	exposed := r.turn("rm .gitignore", ".gitignore", "deps/x/y")
	check(t, r.Restore(t.Context(), exposed.Tree))
	r.revert()
	expect(t, r.Dir, listing,
		"./.gitignore ./.venv ./.venv/.gitignore ./.venv/lib ./deps ./deps/x ./deps/x/y ./src ./src/a")
}

func TestCopies(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{".gitignore": ".env\n*.local\n", ".worktreeinclude": ".env\n", "conf/a": "1"})
	sh(t, dir, "mkdir only; echo secret > .env; chmod 600 .env; cp .env only/.env; echo x > conf/run.local; "+
		"chmod 750 conf/run.local; touch other.local")
	r := newRig(t, dir, "conf/*")
	expect(t, r.Dir, "ls -l .env conf/run.local | cut -c1-10; test ! -e other.local", "-rw------- -rwxr-x---")
	r.turn("rm .gitignore; echo changed > .env; touch only/new; git add -f .env", ".gitignore", "only/new")
	check(t, r.Clean(t.Context(), r.tree))
	expect(t, r.Dir, "cat .env only/.env", "secret secret")
	r.options.Copy = []string{"../x"}
	if _, err := workspace.Acquire(t.Context(), r.repo, r.options); err == nil {
		t.Error("a glob outside the checkout was accepted")
	}
}

func TestSubmodules(t *testing.T) {
	library, dir := testrepo.New(t, testrepo.Files{"lib": "1\n"}), testrepo.New(t, nil)
	sh(t, dir, "for s in used unused; do git -c protocol.file.allow=always submodule -q add '"+library+
		"' $s; done; git commit -qm add; git submodule -q deinit unused")
	r := newRig(t, dir)
	expect(t, r.Dir, "cat used/lib; ls unused; git status --porcelain; git -C used log --format=%s", "1 Add files")
	snapshot := r.turn("echo 2 > used/lib; touch a", "a")
	if len(snapshot.Undone) != 1 || !strings.Contains(string(must(os.ReadFile(snapshot.Undone[0]))), "+2") {
		t.Errorf("the edit was not saved: %q", snapshot.Undone)
	}
	expect(t, r.Dir, "cat used/lib", "1")
	r.turn("rm -rf used a", "used")
	r.revert()
	r.Release()
	expect(t, r.acquire("next").Dir, "cat used/lib", "1")
}

func TestSparseAndUnbornCheckouts(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{"in/a": "1", "out/b": "2"})
	sh(t, dir, "git sparse-checkout set --sparse-index in; printf 3 > in/a")
	expect(t, newRig(t, dir).Dir, "cat in/a out/b", "32")

	dir = t.TempDir()
	sh(t, dir, "git init -q; git init -q nested; printf 1 > a")
	expect(t, newRig(t, dir).Dir, "git ls-files", "a")
}

func TestPool(t *testing.T) {
	r := newRig(t, testrepo.New(t, testrepo.Files{"a": "1", ".gitignore": "cache\n"}))
	second := r.acquire("other")
	sh(t, r.Dir, "touch cache")
	second.Release()
	r.Release()
	if again := r.acquire("run"); again.Dir != r.Dir || !again.Resumed || second.Dir == r.Dir {
		t.Fatalf("the owner got %+v, not %s", again, r.Dir)
	} else {
		r.Workspace = again
	}
	check(t, r.Mark("round 3"))
	sh(t, r.Dir, "test -e cache; printf 2 > a")
	r.Release()
	if w := r.acquire("run"); w.Dir == r.Dir {
		t.Error("a marked workspace was reused")
	}
	if freed := must(workspace.Prune(r.options.Pool)); freed != 0 || len(must(workspace.List(r.options.Pool))) != 2 {
		t.Errorf("pruned %d held or marked workspaces", freed)
	}
	found := must(workspace.Abandoned(t.Context(), r.repo, r.options.Pool, "run"))
	if len(found) != 1 || found[0].Note != "round 3" ||
		string(must(r.repo.ReadFile(must(found[0].Snapshot(t.Context())).Tree, "a"))) != "2" {
		t.Fatalf("abandoned: %+v", found)
	}
	check(t, found[0].Mark(""))
	found[0].Release()
	testrepo.Write(t, filepath.Dir(r.Dir), testrepo.Files{"stamps": "damaged"})
	r.Workspace = r.acquire("later")
	expect(t, r.Dir, "cat a; test ! -e cache", "1")

	check(t, os.RemoveAll(r.options.Pool))
	if _, err := r.Snapshot(t.Context()); !errors.Is(err, workspace.ErrGone) {
		t.Errorf("got %v, want ErrGone", err)
	}
	r.revert()
	r.Release()
	if freed := must(workspace.Prune(r.options.Pool)); freed != 1 {
		t.Errorf("pruned %d, want 1", freed)
	}
}

func TestInPlaceOnlyReads(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{"a": "1", ".gitignore": "*.log\n"})
	r := newRig(t, dir)
	before := sh(t, dir, "touch old.log; cksum .git/index")
	r.Workspace = must(workspace.InPlace(t.Context(), r.repo, t.TempDir(), r.options.Commit, nil))
	if got := r.turn("printf 2 > a; touch new.log", "a").Ignored; !slices.Equal(got, []string{"new.log"}) {
		t.Errorf("ignored %q", got)
	}
	r.turn("printf 3 > b; git config filter.x=y.clean 'touch ran; cat'; echo 'b filter=x=y' > .git/info/attributes",
		"a", "b")
	check(t, errors.Join(r.Restore(t.Context(), r.tree), r.Clean(t.Context(), r.tree), r.Remove([]string{"a"})))
	expect(t, dir, "test ! -e ran; cksum .git/index; cat a b", before+" 23")
}
