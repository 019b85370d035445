package workspace_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/autosure/autosure/harness/workspace"
	_ "github.com/autosure/autosure/internal/seeded"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/git"
)

// Each index reuses parts of the one before, so the test presents a series of commits.
func TestPresentedIndexHoldsTheCommit(t *testing.T) {
	files := testrepo.Files{"a-b": "", "a/b": "", "a.c": "", "z": ""}
	for i := range 600 {
		files[fmt.Sprintf("wide/%d", i)] = ""
	}
	dir := testrepo.New(t, files)
	repo, ctx := open(t, dir), t.Context()
	head := must(repo.Ref("HEAD"))
	w := must(workspace.Acquire(ctx, repo, workspace.Options{Pool: t.TempDir(), Commit: head}))
	defer w.Release()
	paths := []string{"a", "a-b", "a/b", "a/b/c", "a.c", "wide/0", "wide/300", "wide/300/x", "wide/99", "z", "é"}
	edit := rapid.Custom(func(r *rapid.T) git.Edit {
		return git.Edit{
			Path:   rapid.SampledFrom(paths).Draw(r, "path"),
			Data:   []byte(rapid.SampledFrom([]string{"", "one", "two"}).Draw(r, "text")),
			Delete: rapid.Bool().Draw(r, "delete"),
		}
	})
	rapid.Check(t, func(r *rapid.T) {
		tree := must(repo.EditTree(must(repo.TreeOf(head)), rapid.SliceOfN(edit, 0, 4).Draw(r, "edits")))
		restored := rapid.Bool().Draw(r, "restored")
		if restored {
			check(r, w.Restore(ctx, tree))
		}
		check(r, w.Present(ctx, must(repo.WriteCommit(git.Commit{Tree: tree, Message: "Edit"}))))
		differing := testrepo.Git(t, w.Dir, "diff-index", "--cached", "HEAD")
		if restored {
			differing += testrepo.Git(t, w.Dir, "diff-files") // it trusts only the stamps
		}
		if differing != "" {
			r.Fatalf("the index differs:\n%s", differing)
		}
	})
	testrepo.Git(t, w.Dir, "fsck") // only this checks the checksum
}
