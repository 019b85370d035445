package git_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

func TestRefusals(t *testing.T) {
	for want, args := range map[string][]string{
		"not a git repository": nil,
		"bare repository":      {"init", "-q", "--bare"},
		"SHA-256":              {"init", "-q", "--object-format=sha256"},
	} {
		dir := t.TempDir()
		if args != nil {
			testrepo.Git(t, dir, args...)
		}
		if _, err := git.Open(dir); !fault.IsUsage(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a usage error about %q", err, want)
		}
	}
}

func TestTooOldGitIsRefused(t *testing.T) {
	dir := testrepo.New(t, nil)
	wrapGit(t, `case "$*" in *version) echo git version 2.25.1; exit;; esac`)
	_, err := git.Open(dir)
	if !fault.IsUsage(err) || err.Error() != "git 2.25.1 is too old; install git 2.34 or newer" {
		t.Errorf("got %v", err)
	}
}

func TestKindsOfRepository(t *testing.T) {
	source := testrepo.New(t, testrepo.Files{"a": "1"})
	testrepo.Commit(t, source, testrepo.Files{"a": "2"})
	testrepo.Git(t, source, "config", "uploadpack.allowFilter", "true")
	testrepo.Git(t, source, "config", "extensions.worktreeConfig", "true")
	for kind, args := range map[string][]string{
		"shallow":    {"clone", "-q", "--depth=1", "file://" + source},
		"partial":    {"clone", "-q", "--filter=blob:none", "--no-checkout", "file://" + source},
		"alternates": {"clone", "-q", "--shared", source},
		"worktree":   {"worktree", "add", "-q", "--detach"},
	} {
		t.Run(kind, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "odd: name")
			testrepo.Git(t, source, append(args, dir)...)
			repo := open(t, dir)
			tree := must(repo.TreeOf(must(repo.Ref("HEAD"))))
			if got := must(repo.ReadFile(tree, "a")); string(got) != "2" {
				t.Errorf("read %q", got)
			}
			ours := must(repo.EditTree(tree, []git.Edit{{Path: "b"}}))
			theirs := must(repo.EditTree(tree, []git.Edit{{Path: "c"}}))
			_, _, err := repo.MergeTrees(t.Context(), tree, ours, theirs)
			check(t, errors.Join(err, record(repo, "event", kind)))
			testrepo.Git(t, dir, "fsck", "--strict")
		})
	}
}

func TestNoIdentityNoHooksNoInheritedVariables(t *testing.T) {
	dir, other := t.TempDir(), testrepo.New(t, nil)
	testrepo.Git(t, dir, "init", "-q")
	hook := "#!/bin/sh\ntouch " + filepath.Join(dir, "ran") + "\nexit 1\n"
	testrepo.Write(t, dir, testrepo.Files{".git/hooks/reference-transaction": hook, ".git/hooks/monitor": hook})
	testrepo.Git(t, dir, "config", "core.fsmonitor", ".git/hooks/monitor")
	testrepo.Git(t, dir, "config", "hook.named.event", "reference-transaction")
	testrepo.Git(t, dir, "config", "hook.named.command", ".git/hooks/monitor")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_DIR", filepath.Join(other, ".git"))
	t.Setenv("GIT_OBJECT_DIRECTORY", filepath.Join(other, ".git/objects"))
	repo := open(t, dir)
	if head := must(repo.Ref("HEAD")); head != "" {
		t.Errorf("an unborn HEAD is at %s", head)
	}
	check(t, record(repo, "a", ""))
	must(repo.Tracked(t.Context(), "a"))
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("a hook ran")
	}
	if refs := must(open(t, other).Refs("refs/heads/autosure")); len(refs) > 0 {
		t.Errorf("the other repository got %v", refs)
	}
}

func TestOnlyOwnStaleLocksAreCleared(t *testing.T) {
	t.Setenv("GIT_DEFAULT_REF_FORMAT", "files") // reftable has no lock for one ref
	dir := testrepo.New(t, nil)
	repo, old := open(t, dir), time.Now().Add(-time.Minute)
	for _, ref := range []string{journal, "refs/heads/theirs"} {
		testrepo.Write(t, dir, testrepo.Files{".git/" + ref + ".lock": ""})
		check(t, os.Chtimes(filepath.Join(dir, ".git", ref+".lock"), old, old))
	}
	check(t, record(repo, "a", ""))
	err := repo.UpdateRefs(git.RefUpdate{Name: "refs/heads/theirs", New: must(repo.Ref("HEAD"))})
	if err == nil || !strings.Contains(err.Error(), "theirs.lock") {
		t.Errorf("got %v, want the lock named", err)
	}
}

func TestCheckedOutBranchStays(t *testing.T) {
	dir := testrepo.New(t, nil)
	repo, linked := open(t, dir), filepath.Join(t.TempDir(), "linked")
	check(t, record(repo, "a", ""))
	testrepo.Git(t, dir, "worktree", "add", "-q", linked, "autosure/state")
	if err := record(repo, "b", ""); !errors.Is(err, git.ErrCheckedOut) {
		t.Fatalf("got %v, want ErrCheckedOut", err)
	}
	testrepo.Git(t, linked, "switch", "-q", "--detach")
	check(t, record(repo, "b", ""))
}

func TestWritersAndGCLoseNothing(t *testing.T) {
	t.Parallel()
	dir := testrepo.New(t, nil)
	const writers, each = 2, 60
	var writing sync.WaitGroup
	for n := range writers {
		repo := open(t, dir)
		writing.Go(func() {
			for i := 0; i < each; {
				// The content exists already, unreachable and about to be pruned.
				content := fmt.Sprint(n, i)
				if i%3 == 0 {
					content += strings.Repeat(".", 200<<10) // enough for the repository's copy to be looked up
				}
				seed := exec.Command("git", "-C", dir, "hash-object", "-w", "--stdin")
				seed.Stdin = strings.NewReader(content)
				_ = seed.Run()
				err := errors.Join(record(repo, fmt.Sprintf("%d/%d", n, i), content), repo.Maintain(t.Context()))
				if err == nil {
					i++
				} else if !errors.Is(err, git.ErrRefMoved) {
					t.Error(err)
					return
				}
			}
		})
	}
	done := make(chan struct{})
	go func() { writing.Wait(); close(done) }()
	for collecting := true; collecting; {
		select {
		case <-done:
			collecting = false
		default:
			_ = exec.Command("git", "-C", dir, "gc", "-q", "--prune=now").Run() // it may lose a race for a ref
		}
	}
	testrepo.Git(t, dir, "fsck", "--strict")
	files := strings.Fields(testrepo.Git(t, dir, "ls-tree", "-r", "--name-only", journal))
	if len(files) != writers*each {
		t.Errorf("the branch holds %d files, want %d", len(files), writers*each)
	}
}

func TestSigner(t *testing.T) {
	dir := testrepo.New(t, nil)
	testrepo.Write(t, dir, testrepo.Files{
		".git/signs": "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\n" +
			"printf -- '-----BEGIN PGP SIGNATURE-----\\nx\\n-----END PGP SIGNATURE-----\\n'\n",
		".git/asks":  "#!/bin/sh\nread passphrase </dev/tty\n",
		".git/waits": "#!/bin/sh\nexec sleep 600\n",
	})
	testrepo.Git(t, dir, "config", "commit.gpgsign", "true")
	signer := func(name string) *git.Repo {
		testrepo.Git(t, dir, "config", "gpg.program", filepath.Join(dir, ".git", name))
		return open(t, dir)
	}
	repo := signer("signs")
	check(t, repo.CheckSigner(t.Context()))
	for _, sign := range []bool{true, false} {
		got := must(repo.ReadCommit(must(repo.WriteCommit(git.Commit{Message: "m", Sign: sign}))))
		if got.Sign != sign {
			t.Errorf("asked for Sign %v, got %v", sign, got.Sign)
		}
	}
	for _, name := range []string{"asks", "waits"} {
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		if err := signer(name).CheckSigner(ctx); !fault.IsUsage(err) {
			t.Errorf("a signer that %s: got %v, want a usage error", name, err)
		}
		cancel()
	}
}

// BenchmarkJournal reports the cost of one durable commit, and what it adds to the repository.
func BenchmarkJournal(b *testing.B) {
	dir := testrepo.New(b, nil)
	repo, n := open(b, dir), 0
	for ; b.Loop(); n++ {
		summary := strings.Repeat("summary = 'words'\n", 20)
		record := fmt.Sprintf("n = %d\nattempt = %q\n%s", n, must(repo.Ref(journal)), summary)
		check(b, errors.Join(recordRound(repo, n, record), repo.Maintain(b.Context())))
	}
	var size int64
	packs := must(filepath.Glob(filepath.Join(dir, ".git/objects/pack/*")))
	for _, pack := range packs {
		size += must(os.Stat(pack)).Size()
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(size)/float64(n), "packed-B/op")
	b.ReportMetric(float64(len(packs)/2), "packs")
	b.ReportMetric(float64(memory.HeapAlloc)/1e6, "heap-MB")
}

func recordRound(repo *git.Repo, n int, content string) error {
	path := fmt.Sprintf(".autosure/runs/ab/run/rounds/%02d/%02d/%d.toml", n/1024, n/32%32, n)
	return commitEdits(repo, git.Edit{Path: ".autosure/runs/ab/run/run.toml", Data: []byte(content + content)},
		git.Edit{Path: path, Data: []byte(content)})
}
