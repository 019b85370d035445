package workspace_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/git"
)

const benchAgent = "echo $$ >> d0/d0/f0"

func generate(b *testing.B, count int) string {
	files := testrepo.Files{".gitignore": "cache/\n"}
	for i := range count {
		files[fmt.Sprintf("d%d/d%d/f%d", i/2500, i/50%50, i%50)] = strings.Repeat(fmt.Sprintf("%9d\n", i%1000), 100)
	}
	return testrepo.New(b, files)
}

func shell(b *testing.B, dir, script string) {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = dir
	check(b, cmd.Run())
}

// measure reports CPU time beside wall time, with that of the children that have ended.
func measure(b *testing.B, round func(), finish func()) {
	cpu := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			check(b, syscall.Getrusage(who, &usage))
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
		return total
	}
	round()
	finish()
	start := cpu()
	for b.Loop() {
		round()
	}
	finish()
	b.ReportMetric((cpu()-start).Seconds()*1000/float64(b.N), "cpu-ms/op")
}

func advance(repo *git.Repo, ref string, parent, tree git.Hash) (git.Hash, git.RefUpdate) {
	commit := must(repo.WriteCommit(git.Commit{Tree: tree, Parents: []git.Hash{parent}, Message: "Round"}))
	return commit, git.RefUpdate{
		Name: "refs/heads/autosure/" + ref, Old: must(repo.Ref("refs/heads/autosure/" + ref)), New: commit,
	}
}

// BenchmarkRound times all that a round asks of git and the workspace, beside a shell loop that does the same job.
func BenchmarkRound(b *testing.B) {
	for _, count := range []int{100, 10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			dir, ctx := generate(b, count), b.Context()
			repo := open(b, dir)
			options := workspace.Options{Pool: b.TempDir(), Commit: must(repo.Ref("HEAD"))}
			started := time.Now()
			w := must(workspace.Acquire(ctx, repo, options))
			fresh := time.Since(started)
			head, journal, notes, n := options.Commit, options.Commit, git.EmptyTree, 0
			b.Run("autosure", func(b *testing.B) {
				measure(b, func() {
					check(b, errors.Join(w.Present(ctx, head), w.Mark("turn")))
					shell(b, w.Dir, benchAgent)
					tree := must(w.Snapshot(ctx)).Tree
					attempt, save := advance(repo, "attempts/x", head, tree)
					check(b, errors.Join(w.Restore(ctx, tree), w.Present(ctx, attempt)))
					saved := make(chan error)
					go func() { saved <- repo.UpdateRefs(save) }()
					shell(b, w.Dir, "true")
					check(b, errors.Join(<-saved, w.Mark(""), w.Restore(ctx, tree)))
					n++
					notes = must(repo.EditTree(notes,
						[]git.Edit{{Path: fmt.Sprintf("a/runs/ab/x/rounds/0/%d/%d", n/32, n), Data: []byte(attempt)}}))
					var keep, record git.RefUpdate
					head, keep = advance(repo, "run/x", head, tree)
					journal, record = advance(repo, "state", journal, notes)
					check(b, errors.Join(repo.UpdateRefs(keep, record), repo.Maintain(ctx)))
				}, func() { repo.Close() })
			})
			w.Release()
			b.Run("reuse", func(b *testing.B) {
				measure(b, func() { must(workspace.Acquire(ctx, repo, options)).Release() }, func() {})
				b.ReportMetric(float64(fresh.Nanoseconds()), "fresh-ns")
			})
			b.Run("shell", func(b *testing.B) {
				measure(b, func() {
					shell(b, dir, "sh -c '"+benchAgent+
						"' && sh -c true && git add -A && git -c gc.auto=0 commit -qm round")
				}, func() {})
			})
		})
	}
}

// BenchmarkLargeAttempt times saving and reverting an attempt of an unusual size.
func BenchmarkLargeAttempt(b *testing.B) {
	for name, script := range map[string]string{
		"5000-files":     `for f in d[01]/*/*; do echo $$ $f >> $f; done`,
		"200MB":          `head -c 200000000 /dev/urandom > large`,
		"200000-ignored": `[ -d cache ] || { mkdir cache; cd cache; seq 200000 | xargs touch; cd ..; }; ` + benchAgent,
	} {
		b.Run(name, func(b *testing.B) {
			repo, ctx := open(b, generate(b, 5000)), b.Context()
			head := must(repo.Ref("HEAD"))
			w := must(workspace.Acquire(ctx, repo, workspace.Options{Pool: b.TempDir(), Commit: head}))
			defer w.Release()
			for b.Loop() {
				b.StopTimer()
				shell(b, w.Dir, script)
				b.StartTimer()
				_, save := advance(repo, "attempts/x", head, must(w.Snapshot(ctx)).Tree)
				check(b, errors.Join(repo.UpdateRefs(save), w.Restore(ctx, must(repo.TreeOf(head)))))
			}
			if _, err := os.Stat(filepath.Join(w.Dir, "large")); err == nil {
				b.Fatal("the attempt was not reverted")
			}
		})
	}
}
