package git_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/git"
)

func withRemote(t *testing.T) (repo *git.Repo, remote git.Remote, bare string) {
	dir, bare := testrepo.New(t, testrepo.Files{"old": "published\n"}), t.TempDir()
	testrepo.Git(t, bare, "init", "-q", "--bare", "-b", "main")
	testrepo.Git(t, dir, "remote", "add", "up", bare)
	testrepo.Git(t, dir, "push", "-q", "up", "main")
	testrepo.Git(t, dir, "config", "push.followTags", "true")
	repo, err := git.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { repo.Close() })
	remote, err = repo.Remote(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	return repo, remote, bare
}

func TestPushIsAllOrNothingAndSendsOnlyWhatIsNamed(t *testing.T) {
	repo, remote, bare := withRemote(t)
	testrepo.Git(t, repo.Root, "tag", "-a", "-m", "private", "private")
	head, _ := repo.Ref("HEAD")
	next, _ := repo.WriteCommit(git.Commit{Parents: []git.Hash{head}, Message: "next"})
	if err := remote.Push(t.Context(), git.RefUpdate{Name: "refs/x/a", New: head}); err != nil {
		t.Fatal(err)
	}
	err := remote.Push(t.Context(), git.RefUpdate{Name: "refs/x/b", New: next},
		git.RefUpdate{Name: "refs/x/a", New: next})
	refs := testrepo.Git(t, bare, "for-each-ref", "--format=%(refname)")
	if !errors.Is(err, git.ErrRemoteMoved) || refs != "refs/heads/main\nrefs/x/a" {
		t.Fatalf("%v; the remote has %q", err, refs)
	}
	testrepo.Write(t, repo.GitDir, testrepo.Files{"hooks/pre-push": "#!/bin/sh\necho not today >&2; exit 1\n"})
	err = remote.Push(t.Context(), git.RefUpdate{Name: "refs/x/b", New: next})
	if err == nil || !strings.Contains(err.Error(), "not today") {
		t.Fatalf("the person's hook did not count: %v", err)
	}
}

func TestFetchLeavesRemoteTrackingBranchesAlone(t *testing.T) {
	repo, remote, bare := withRemote(t)
	before, _ := repo.Ref("refs/remotes/up/main")
	moved := testrepo.Git(t, bare, "-c", "user.name=T", "-c", "user.email=t@example.invalid", "commit-tree", "-p",
		"main", "-m", "more", "main^{tree}")
	testrepo.Git(t, bare, "update-ref", "refs/heads/main", moved)
	refs, err := remote.Fetch(t.Context(), "refs/heads/main", "refs/none/*")
	after, _ := repo.Ref("refs/remotes/up/main")
	if err != nil || string(refs["refs/heads/main"]) != moved || after != before {
		t.Fatalf("%v, %v, up/main at %s", refs, err, after)
	}
}

func TestAdditionsShowEverythingNewAndNothingElse(t *testing.T) {
	repo, remote, _ := withRemote(t)
	testrepo.Commit(t, repo.Root, testrepo.Files{
		".gitattributes": "* -diff\n", "old": "published\nline\n", "odd \"名\".txt": "++ b/fake\n@@ hunk\ndiff --git\n",
		"big": "\x00" + strings.Repeat("x", 3<<20) + "end",
	})
	testrepo.Commit(t, repo.Root, testrepo.Files{"old": "published\n"})
	head, _ := repo.Ref("HEAD")
	commits, err := remote.Outgoing(t.Context(), head)
	if err != nil || len(commits) != 2 {
		t.Fatal(commits, err)
	}
	seen := map[string]string{}
	err = repo.Additions(t.Context(), commits, func(a git.Addition) {
		seen[a.Path] += a.Text
		if len(a.Text) > 2<<20 || a.Path != "" && a.Commit != commits[0] {
			t.Errorf("%d bytes of %s in %s", len(a.Text), a.Path, a.Commit)
		}
	})
	if err != nil || seen["old"] != "line\n" || seen["odd \"名\".txt"] != "++ b/fake\n@@ hunk\ndiff --git\n" ||
		!strings.HasSuffix(seen["big"], "xend\n") || seen[""] != "Add files\nAdd files\n" {
		delete(seen, "big")
		t.Fatalf("%q, %v", seen, err)
	}
}

func TestAdditionsShowALargeFileWhole(t *testing.T) {
	repo, remote, _ := withRemote(t)
	large := strings.Repeat("\x00", git.LargeFile) + "end"
	testrepo.Commit(t, repo.Root, testrepo.Files{"data": large, "note": "beside\n"})
	testrepo.Commit(t, repo.Root, testrepo.Files{"data": "small again"})
	head, _ := repo.Ref("HEAD")
	commits, err := remote.Outgoing(t.Context(), head)
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]string{}
	err = repo.Additions(t.Context(), commits, func(a git.Addition) {
		seen[a.Path] += strings.TrimLeft(a.Text, "\x00")
	})
	if err != nil || seen["data"] != "endsmall again" || seen["note"] != "beside\n" {
		t.Fatalf("%q, %v", seen, err)
	}
}
