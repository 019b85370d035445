//go:build outside

package workspace_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

func TestOutsideNewestGitWithReftable(t *testing.T) {
	testrepo.UseNewestGit(t)
	t.Setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
	expect(t, testrepo.New(t, nil), "git rev-parse --show-ref-format", "reftable")
	t.Run("agent's git", TestAgentsGitIsItsOwn)
	t.Run("exact", TestSnapshotAndRestoreAgreeWithGit)
	t.Run("submodules", TestSubmodules)
	t.Run("sparse", TestSparseAndUnbornCheckouts)
	t.Run("in place", TestInPlaceOnlyReads)
}

func TestOutsideLFS(t *testing.T) {
	testrepo.UseNewestGit(t)
	dir := testrepo.New(t, nil)
	sh(t, dir, "git lfs install --local --skip-repo; echo '*.bin filter=lfs -text' > .gitattributes; "+
		"seq 5000 > data.bin; git add -A; git commit -qm data")
	r := newRig(t, dir)
	expect(t, r.Dir, "tail -n1 data.bin; git status --porcelain", "5000")
	changed := r.turn("seq 6000 > data.bin", "data.bin").Tree
	if stored := string(must(r.repo.ReadFile(changed, "data.bin"))); !strings.Contains(stored, "oid sha256:") {
		t.Errorf("stored %.80q, not a pointer", stored)
	}
	r.revert()
	expect(t, r.Dir, "rm data.bin; git checkout -q data.bin; tail -n1 data.bin", "5000")
	head := must(r.repo.WriteCommit(git.Commit{Tree: changed, Parents: []git.Hash{r.options.Commit}, Message: "Grow"}))
	plan := must(checkout.PlanApply(t.Context(), r.repo, checkout.ApplyOptions{Base: r.options.Commit, Head: head}))
	check(t, plan.Apply(t.Context()))
	expect(t, dir, "tail -n1 data.bin; git status --porcelain", "6000")

	onlyGit := t.TempDir()
	check(t, os.Symlink(must(exec.LookPath("git")), filepath.Join(onlyGit, "git")))
	t.Setenv("PATH", onlyGit)
	_, err := workspace.Acquire(t.Context(), r.repo, r.options)
	if !fault.IsUsage(err) || !strings.Contains(err.Error(), "git-lfs") {
		t.Errorf("got %v, want git-lfs named", err)
	}
}
