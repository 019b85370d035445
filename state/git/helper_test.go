package git_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
)

// Two quick rewrites of packed-refs can leave its size, inode and second as they were.
func TestRefSeesPackedRefsChangeWithinASecond(t *testing.T) {
	dir := testrepo.New(t, nil)
	before := testrepo.Git(t, dir, "rev-parse", "HEAD")
	testrepo.Commit(t, dir, nil)
	after := testrepo.Git(t, dir, "rev-parse", "HEAD")
	if _, err := os.Stat(filepath.Join(dir, ".git/reftable")); err == nil {
		t.Skip("reftable has no packed-refs")
	}
	repo := open(t, dir)
	for _, want := range []string{before, after, before} {
		path := filepath.Join(dir, ".git/packed-refs")
		check(t, os.WriteFile(path, []byte(want+" refs/heads/packed\n"), 0o644))
		got, err := repo.Ref("refs/heads/packed")
		check(t, err)
		if string(got) != want {
			t.Fatalf("the ref is at %s, want %s", got, want)
		}
		testrepo.Git(t, dir, "rev-parse", "packed") // lets the file system's clock move on
	}
}
