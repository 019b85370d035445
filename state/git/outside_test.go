//go:build outside

package git_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/autosure/autosure/internal/testrepo"
)

func runWithEveryGit(t *testing.T) {
	t.Run("objects", TestObjectsAndRefs)
	t.Run("kinds", TestKindsOfRepository)
	t.Run("hooks", TestNoIdentityNoHooksNoInheritedVariables)
	t.Run("checked out", TestCheckedOutBranchStays)
	t.Run("gc", TestWritersAndGCLoseNothing)
	t.Run("signer", TestSigner)
	t.Run("merge", TestMergeTrees)
	t.Run("stored once", TestBlobsAreStoredOnce)
	t.Run("found blob", TestFoundBlobSurvivesAGCBeforeTheRefMoves)
	t.Run("partial clone", TestPartialCloneIsNotAskedForNewBlobs)
	t.Run("upkeep", TestUpkeepMergesOnlyItsOwnPacks)
}

func TestOutsideOldestGit(t *testing.T) {
	testrepo.UseOldestGit(t)
	runWithEveryGit(t)
}

func TestOutsideNewestGit(t *testing.T) {
	testrepo.UseNewestGit(t)
	for _, format := range []string{"files", "reftable"} {
		t.Run(format, func(t *testing.T) {
			t.Setenv("GIT_DEFAULT_REF_FORMAT", format)
			runWithEveryGit(t)
		})
	}
	t.Run("killed in a reftable transaction", func(t *testing.T) {
		t.Setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
		dir, old := testrepo.New(t, nil), time.Now().Add(-time.Minute)
		testrepo.Write(t, dir, testrepo.Files{".git/autosure-refs.flock": "\x00", ".git/reftable/tables.list.lock": ""})
		check(t, os.Chtimes(filepath.Join(dir, ".git/autosure-refs.flock"), old, old))
		check(t, os.Chtimes(filepath.Join(dir, ".git/reftable/tables.list.lock"), old, old))
		check(t, record(open(t, dir), "a", ""))
	})
}
