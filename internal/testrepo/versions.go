package testrepo

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// UseNewestGit puts the newest git that .ci/install.d/git.sh installs first on PATH, until the test ends.
func UseNewestGit(t *testing.T) { useGit(t, "git-newest") }

// UseOldestGit does the same with the oldest git that autosure works with.
func UseOldestGit(t *testing.T) { useGit(t, "git-oldest") }

func useGit(t *testing.T, name string) {
	t.Helper()
	program, err := exec.LookPath(name)
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(program)+string(filepath.ListSeparator)+os.Getenv("PATH"))
}
