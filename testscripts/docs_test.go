package testscripts

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/testbin"
	"github.com/autosure/autosure/internal/testrepo"
)

// The commands of the first page run as written, in order. Only the model is scripted.
func TestGettingStarted(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/getting-started.md")
	if err != nil {
		t.Fatal(err)
	}
	home, remote := t.TempDir(), t.TempDir()
	dir := testrepo.New(t, testrepo.Files{
		"go.mod": "module example.invalid/sum\n\ngo 1.26\n",
		"sum.go": "package sum\n\nconst A, B = 0, 0\n",
		"sum_test.go": "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif A+B != 2 " +
			"{\n\t\tt.Fail()\n\t}\n}\n",
	})
	testrepo.Git(t, remote, "init", "-q", "--bare", "-b", "main")
	testrepo.Git(t, dir, "remote", "add", "origin", remote)
	testrepo.Git(t, dir, "push", "-q", "origin", "main")
	testrepo.Write(t, home, testrepo.Files{
		".config/autosure/config.toml": "[run]\nagent_cmd = \"sed 's/ 0/ 1/' sum.go > next && mv next sum.go\"\n",
	})
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		cmd := exec.CommandContext(t.Context(), "sh", "-exc", block[1])
		cmd.Dir, cmd.Env = dir, testbin.Env(home)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	if fixed, _ := os.ReadFile(filepath.Join(dir, "sum.go")); !strings.Contains(string(fixed), "1, 1") {
		t.Errorf("the repair was not applied:\n%s", fixed)
	}
	testrepo.Git(t, remote, "rev-parse", "autosure/run/fix-the-failing-tests")
}
