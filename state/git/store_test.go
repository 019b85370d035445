package git_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/git"
)

// noise gives a megabyte that does not compress.
func noise(seed byte) string {
	data := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

func packsOf(dir string) []string {
	return must(filepath.Glob(filepath.Join(dir, ".git/objects/pack/*.pack")))
}

func packedMegabytes(dir string) int64 {
	var size int64
	for _, pack := range packsOf(dir) {
		size += must(os.Stat(pack)).Size()
	}
	return size >> 20
}

// wrapGit runs a shell script before every git. $REAL is the real one.
func wrapGit(t *testing.T, script string) {
	bin := t.TempDir()
	wrapper := fmt.Sprintf("#!/bin/sh\nREAL='%s'\n%s\nexec \"$REAL\" \"$@\"\n", must(exec.LookPath("git")), script)
	testrepo.Write(t, bin, testrepo.Files{"git": wrapper})
	t.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
}

func TestBlobsAreStoredOnce(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{"committed": noise(1)})
	for n := range 3 {
		repo := open(t, dir)
		check(t, record(repo, fmt.Sprint("copy", n), noise(1)))
		check(t, record(repo, fmt.Sprint("new", n), noise(2)))
		unreachable := must(repo.EditTree("", []git.Edit{{Path: "a", Data: []byte(noise(3))}}))
		check(t, errors.Join(repo.Publish(unreachable), repo.Close()))
	}
	if got := packedMegabytes(dir); got != 2 {
		t.Errorf("the packs hold %d MB, want one for each of the two new blobs", got)
	}
	testrepo.Git(t, dir, "fsck", "--strict")
}

func TestFoundBlobSurvivesAGCBeforeTheRefMoves(t *testing.T) {
	dir := testrepo.New(t, nil)
	testrepo.Write(t, dir, testrepo.Files{"data": noise(1)})
	testrepo.Git(t, dir, "hash-object", "-w", "data")
	wrapGit(t, `case "$*" in *update-ref*) "$REAL" gc -q --prune=now </dev/null;; esac`)
	check(t, record(open(t, dir), "data", noise(1)))
	testrepo.Git(t, dir, "fsck", "--strict")
}

// A running gc has listed the packs that it will delete, and has decided what is reachable.
func TestNothingRestsOnPacksThatARunningGCHasListed(t *testing.T) {
	dir := testrepo.New(t, nil)
	repo := open(t, dir)
	check(t, repo.Publish(must(repo.EditTree("", []git.Edit{{Path: "data", Data: []byte(noise(1))}}))))
	listed := packsOf(dir)
	testrepo.Write(t, dir, testrepo.Files{".git/gc.pid": fmt.Sprint(os.Getpid(), " ", must(os.Hostname()))})
	check(t, record(repo, "data", noise(1)))
	for _, pack := range listed {
		check(t, errors.Join(os.Remove(pack), os.Remove(strings.TrimSuffix(pack, "pack")+"idx")))
	}
	testrepo.Git(t, dir, "fsck", "--strict")
}

func TestPartialCloneIsNotAskedForNewBlobs(t *testing.T) {
	source, dir := testrepo.New(t, testrepo.Files{"a": "1"}), t.TempDir()
	testrepo.Git(t, source, "config", "uploadpack.allowFilter", "true")
	testrepo.Git(t, source, "clone", "-q", "--filter=blob:none", "file://"+source, dir)
	asked := filepath.Join(t.TempDir(), "asked")
	testrepo.Git(t, dir, "config", "remote.origin.uploadpack", "touch '"+asked+"'; git-upload-pack")
	check(t, record(open(t, dir), "data", noise(1)))
	if _, err := os.Stat(asked); err == nil {
		t.Error("storing a blob reached the remote")
	}
}

func recordMany(t *testing.T, repo *git.Repo, count int) {
	for range count {
		check(t, record(repo, "n", string(must(repo.Ref(journal)))))
	}
	check(t, repo.Close())
}

func TestUpkeepMergesOnlyItsOwnPacks(t *testing.T) {
	t.Parallel()
	dir := testrepo.New(t, nil)
	testrepo.Git(t, dir, "config", "maintenance.auto", "false") // a new git would merge packs itself
	for n := range 3 {
		testrepo.Commit(t, dir, testrepo.Files{"a": fmt.Sprint(n)})
		testrepo.Git(t, dir, "repack", "-q", "-d")
	}
	theirs := packsOf(dir)
	recordMany(t, open(t, dir), 60)
	for _, pack := range theirs {
		if _, err := os.Stat(pack); err != nil {
			t.Errorf("a pack of the user's is gone: %v", err)
		}
	}
	if got := len(packsOf(dir)); len(theirs) != 3 || got >= 50 {
		t.Errorf("%d packs, of which %d are the user's", got, len(theirs))
	}
	testrepo.Git(t, dir, "fsck", "--strict")
}

func TestFailedUpkeepLosesNothingAndIsNotRepeated(t *testing.T) {
	dir, tries := testrepo.New(t, nil), filepath.Join(t.TempDir(), "tries")
	wrapGit(t, `case "$*" in *pack-objects*) echo try >>'`+tries+`'; exit 128;; esac`)
	repo := open(t, dir)
	recordMany(t, repo, 50)
	recordMany(t, repo, 10)
	if got := string(must(os.ReadFile(tries))); got != "try\n" {
		t.Errorf("tries: %q, want one", got)
	}
	testrepo.Git(t, dir, "fsck", "--strict")
}

func TestManyBlobsComeInOrderFromWhereverTheyAre(t *testing.T) {
	files, want := testrepo.Files{}, []string{}
	for n := range 250 {
		files[fmt.Sprintf("%03d", n)] = strings.Repeat(fmt.Sprintln(n), 4*n+1)
	}
	repo := open(t, testrepo.New(t, files))
	committed := must(repo.TreeOf(must(repo.Resolve("HEAD"))))
	files["120"] = "only staged"
	tree := must(repo.EditTree(committed, []git.Edit{{Path: "120", Data: []byte(files["120"])}}))
	var hashes []git.Hash
	for _, entry := range must(repo.ReadDir(tree, "")) {
		hashes, want = append(hashes, entry.Hash), append(want, files[entry.Name])
	}
	must(repo.ReadBlob(hashes[7])) // so that one is cached

	var got []string
	collect := func(data []byte) error {
		got = append(got, string(data))
		return nil
	}
	gap := []git.Hash{hashes[0], git.Hash(strings.Repeat("1", 40)), hashes[1]}
	if err := repo.EachBlob(gap, collect); !errors.Is(err, git.ErrMissing) || len(got) != 1 {
		t.Errorf("with a missing one second: %d blobs, %v", len(got), err)
	}
	got = nil
	if err := repo.EachBlob(hashes, collect); err != nil || !slices.Equal(got, want) {
		t.Errorf("%d blobs of %d, %v", len(got), len(want), err)
	}
}
