package workspace_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/git"
)

func TestForcedFilesAreWork(t *testing.T) {
	for _, index := range []string{":", "git update-index --index-version 4", "git config core.splitIndex true"} {
		dir := testrepo.New(t, testrepo.Files{"app/main": "1", ".gitignore": "lib/\n*.log\n.env\n"})
		testrepo.Write(t, dir, testrepo.Files{".env": "SECRET=1"})
		r := newRig(t, dir, ".env")
		snapshot := r.turn(index+`
			mkdir -p app/lib/deep; echo 1 > app/lib/deep/util; touch app/lib/junk a.log b.log c.log
			git add -f app/lib/deep/util; git commit -qm add
			git add -f a.log c.log .env; rm c.log; echo later > a.log`, "a.log", "app/lib/deep/util")
		if want := []string{"app/lib/junk", "b.log"}; !slices.Equal(snapshot.Ignored, want) {
			t.Errorf("%s: ignored %q, want %q", index, snapshot.Ignored, want)
		}
		if got := string(must(r.repo.ReadFile(snapshot.Tree, "a.log"))); got != "later\n" {
			t.Errorf("%s: the snapshot holds %q, not what is on disk", index, got)
		}
		r.turn("echo 2 > app/lib/deep/util", "a.log", "app/lib/deep/util")
		r.revert()
		expect(t, r.Dir, "find app *.log -type f | sort", "app/lib/junk app/main b.log")
	}
}

func TestTheAgentsIndexIsOnlyAListOfNames(t *testing.T) {
	outside := t.TempDir()
	testrepo.Write(t, outside, testrepo.Files{"key": "secret"})
	r := newRig(t, testrepo.New(t, testrepo.Files{"a": "1", ".gitignore": "out\n"}))
	r.turn("mkdir out; touch out/key; git add -f out/key; rm -r out; ln -s '" + outside + "' out")
	r.turn("git config core.fsmonitor 'touch " + outside + "/ran'; head -c 80 .git/index > i; mv i .git/index")
	r.turn("rm .git/index; mkfifo .git/index")
	expect(t, outside, "ls", "key")
}

func TestEachVersionOfAFileHasALaterSecond(t *testing.T) {
	r := newRig(t, testrepo.New(t, testrepo.Files{"m.py": "1", "same": "1"}))
	other := r.turn("printf 2 > m.py", "m.py").Tree
	without := r.turn("rm m.py", "m.py").Tree
	modified := func(name string) time.Time { return must(os.Stat(filepath.Join(r.Dir, name))).ModTime() }
	same, last := modified("same"), time.Time{}
	for _, tree := range []git.Hash{r.tree, other, r.tree, without, other, r.tree} {
		testrepo.Write(t, r.Tmp, testrepo.Files{"built": string(tree)})
		check(t, r.Restore(t.Context(), tree))
		if tree == without {
			continue
		}
		now := modified("m.py")
		if now.Unix() <= last.Unix() || !now.After(must(os.Stat(r.Tmp+"/built")).ModTime()) {
			t.Errorf("m.py is from %v, after a version from %v", now, last)
		}
		last = now
	}
	if !modified("same").Equal(same) {
		t.Error("a file that did not change got a new time")
	}
}

func TestIgnoredFilesAreNamedBeforeTheyGo(t *testing.T) {
	r := newRig(t, testrepo.New(t, testrepo.Files{"a": "1", ".gitignore": "*.csv\ncache/\n"}))
	r.turn("echo precious > results.csv; mkdir cache; touch cache/CACHEDIR.TAG")
	r.Release()
	r.Workspace = r.acquire("next")
	notice := strings.Join(r.Notices(), "\n")
	if !strings.Contains(notice, "results.csv") || strings.Contains(notice, "cache.") {
		t.Errorf("got the notice %q", notice)
	}
	expect(t, r.options.Pool, "cat ignored/*/*; ls 1/work", "precious a")

	r.turn("touch later.csv")
	r.Release()
	must(workspace.Prune(r.options.Pool))
	if got := must(workspace.DeleteIgnored(r.options.Pool)); !slices.Equal(got, []string{"later.csv", "results.csv"}) {
		t.Errorf("deleted %q", got)
	}
}

func TestFilesThatOnlyARevertedRuleIgnoredAreSetAside(t *testing.T) {
	r := newRig(t, testrepo.New(t, testrepo.Files{"a": "1"}))
	r.turn("echo out > .gitignore; mkdir out; echo precious > out/table", ".gitignore")
	r.revert()
	if notice := strings.Join(r.Notices(), "\n"); !strings.Contains(notice, "out/table") {
		t.Errorf("got the notice %q", notice)
	}
	expect(t, r.options.Pool, "cat ignored/*/out/table; ls 1/work", "precious a")
}

func TestPruneKeepsSubmodulePatches(t *testing.T) {
	library, dir := testrepo.New(t, testrepo.Files{"lib": "1\n"}), testrepo.New(t, nil)
	sh(t, dir, "git -c protocol.file.allow=always submodule -q add '"+library+"' sub; git commit -qm add")
	r := newRig(t, dir)
	patch := r.turn(`echo 2 > sub/lib; printf 'a\000b' > sub/binary`).Undone[0]
	testrepo.Write(t, filepath.Dir(r.Dir), testrepo.Files{"sub-1234567.patch": "from the first release"})
	r.Release()
	must(workspace.Prune(r.options.Pool))
	expect(t, library, "git apply '"+patch+"'; cat lib; tr -d '\\000' < binary", "2 ab")
	expect(t, workspace.PatchDir(r.options.Pool), "cat sub-1234567.patch", "from the first release")
}

func TestWithheldPathsAreNotCopied(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{".gitignore": "data/\n"})
	testrepo.Write(t, dir, testrepo.Files{"data/train": "1", "data/test/answers": "2"})
	r := newRig(t, dir, "data/**")
	r.Release()
	r.options.Withhold = []string{"data/test"}
	for _, owner := range []string{"run", "next"} {
		w := r.acquire(owner)
		if _, err := os.Stat(w.Dir + "/data/test"); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s has the withheld folder: %v", owner, err)
		}
		expect(t, w.Dir, "cat data/train", "1")
		w.Release()
	}
}
