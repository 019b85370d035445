package git_test

import (
	"slices"
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/git"
)

func TestMergeTrees(t *testing.T) {
	const text = "1\n2\n3\n4\n5\n6\n7\n8\n"
	dir := testrepo.New(t, testrepo.Files{"a": text, "d/b": "b\n", "log": "x\n", ".gitattributes": "log merge=union\n"})
	repo := open(t, dir)
	base := must(repo.TreeOf(must(repo.Ref("HEAD"))))
	set := func(path, data string) git.Edit { return git.Edit{Path: path, Data: []byte(data)} }
	remove := func(path string) git.Edit { return git.Edit{Path: path, Delete: true} }
	type edits = []git.Edit
	for name, c := range map[string]struct {
		ours, theirs, want edits
		conflicts          []string
	}{
		"an edit follows a rename": {
			ours:   edits{remove("a"), set("d/a", text)},
			theirs: edits{set("a", text+"9\n")},
			want:   edits{remove("a"), set("d/a", text+"9\n")},
		},
		"attributes apply": {
			ours:   edits{set("log", "x\ny\n")},
			theirs: edits{set("log", "x\nz\n"), remove("d")},
			want:   edits{set("log", "x\ny\nz\n"), remove("d")},
		},
		"both edit a line": {
			ours: edits{set("d/b", "ours\n")}, theirs: edits{set("d/b", "theirs\n")}, conflicts: []string{"d/b"},
		},
		"one deletes what the other edits": {
			ours: edits{remove("a")}, theirs: edits{set("a", text+"9\n")}, conflicts: []string{"a"},
		},
	} {
		ours, theirs := must(repo.EditTree(base, c.ours)), must(repo.EditTree(base, c.theirs))
		var want git.Hash
		if c.conflicts == nil {
			want = must(repo.EditTree(base, c.want))
		}
		got, conflicts, err := repo.MergeTrees(t.Context(), base, ours, theirs)
		if err != nil || got != want || !slices.Equal(conflicts, c.conflicts) {
			t.Errorf("%s: got %q, %q, %v; want %q, %q", name, got, conflicts, err, want, c.conflicts)
		}
	}
	if status := testrepo.Git(t, dir, "status", "--porcelain"); status != "" {
		t.Errorf("the checkout changed: %s", status)
	}
}
