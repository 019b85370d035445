package git_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/gofrs/flock"

	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/git"
)

func TestWaitForTheRefLockEnds(t *testing.T) {
	dir := testrepo.New(t, nil)
	repo := open(t, dir)
	update := git.RefUpdate{Name: journal, New: must(repo.Ref("HEAD"))}
	holder := flock.New(filepath.Join(dir, ".git/autosure-refs.flock"))
	check(t, errors.Join(holder.Lock(), os.WriteFile(holder.Path(), []byte("4321"), 0o644)))
	synctest.Test(t, func(t *testing.T) {
		err := repo.UpdateRefs(update)
		if !errors.Is(err, git.ErrLocked) || !strings.Contains(err.Error(), "process 4321") {
			t.Errorf("got %v, want ErrLocked with the holder named", err)
		}
	})
	check(t, errors.Join(holder.Unlock(), repo.UpdateRefs(update)))
}
