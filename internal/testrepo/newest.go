package testrepo

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// UseNewestGit puts the git that .ci/install.d/git.sh installs first on PATH, until the test ends.
func UseNewestGit(t *testing.T) {
	t.Helper()
	program, err := exec.LookPath("git-newest")
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(program)+string(filepath.ListSeparator)+os.Getenv("PATH"))
}
