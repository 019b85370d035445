package git_test

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/git"
)

const journal = "refs/heads/autosure/state"

func must[T interface{}](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) *git.Repo {
	t.Helper()
	repo, err := git.Open(dir)
	check(t, err)
	t.Cleanup(func() { repo.Close() })
	return repo
}

// record commits one file on the journal branch.
func record(repo *git.Repo, path, content string) error {
	return commitEdits(repo, git.Edit{Path: path, Data: []byte(content)})
}

func commitEdits(repo *git.Repo, edits ...git.Edit) error {
	tip := must(repo.Ref(journal))
	commit := git.Commit{Message: "Record " + edits[0].Path}
	commit.Tree = must(repo.EditTree(must(repo.TreeOf(tip)), edits))
	if tip != "" {
		commit.Parents = []git.Hash{tip}
	}
	return repo.UpdateRefs(git.RefUpdate{Name: journal, Old: tip, New: must(repo.WriteCommit(commit))})
}

func TestObjectsAndRefs(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{"a": "1\n2\n3\n4\n5\n", "Dir/b": "b"})
	repo := open(t, dir)
	head := must(repo.Resolve("main"))
	base := must(repo.TreeOf(head))
	ours := must(repo.EditTree(base, []git.Edit{
		{Path: "a", Data: []byte("one\n2\n3\n4\n5\n")}, {Path: "Dir/b", Delete: true},
	}))
	theirs := must(repo.EditTree(base, []git.Edit{
		{Path: "a", Data: []byte("1\n2\n3\n4\nfive\n")}, {Path: "big", Data: make([]byte, 2<<20)},
	}))
	merged, conflicts, err := repo.MergeTrees(t.Context(), base, ours, theirs)
	if err != nil || conflicts != nil || string(must(repo.ReadFile(merged, "a"))) != "one\n2\n3\n4\nfive\n" {
		t.Fatalf("merge: %v, %v", conflicts, err)
	}
	_, conflicts, err = repo.MergeTrees(t.Context(), "", ours, theirs)
	if !slices.Equal(conflicts, []string{"a"}) {
		t.Fatalf("conflicts: %v, %v", conflicts, err)
	}
	if _, err := repo.ReadDir(merged, "Dir"); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("an emptied folder stayed: %v", err)
	}
	if patch, cut, err := repo.Patch(t.Context(), base, ours, 0); cut || !strings.Contains(patch, "+one") {
		t.Fatalf("patch: %q, %v", patch, err)
	}
	if patch, cut, err := repo.Patch(t.Context(), base, ours, 10); !cut || len(patch) != 10 {
		t.Fatalf("cut patch: %q, %v", patch, err)
	}
	commit := must(repo.WriteCommit(git.Commit{Tree: merged, Parents: []git.Hash{head}, Message: "Merge"}))
	if !must(repo.IsAncestor(head, commit)) || must(repo.IsAncestor(commit, head)) {
		t.Fatal("wrong ancestry")
	}
	check(t, repo.UpdateRefs(git.RefUpdate{Name: journal, New: commit}))
	err = repo.UpdateRefs(git.RefUpdate{Name: "refs/autosure/x", New: head}, git.RefUpdate{Name: journal, New: head})
	if !errors.Is(err, git.ErrRefMoved) {
		t.Fatalf("got %v, want ErrRefMoved", err)
	}
	for range 100 {
		check(t, record(repo, "n", string(must(repo.Ref(journal)))))
	}
	testrepo.Git(t, dir, "fsck", "--strict")
	testrepo.Git(t, dir, "gc", "-q", "--prune=now")
	check(t, record(repo, "last", ""))
	if refs := must(repo.Refs("refs/")); len(refs) != 2 {
		t.Fatalf("refs: %v", refs)
	}
	if got := must(repo.Tracked(t.Context(), "dir", "A", "missing")); !slices.Equal(got, []string{"dir", "A"}) {
		t.Fatalf("tracked: %v", got)
	}
}
