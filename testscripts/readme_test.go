package testscripts

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/autosure/autosure/internal/testbin"
)

func TestTheReadmeShowsWhatTheDemoPrints(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../README.md")
	if err != nil {
		t.Fatal(err)
	}
	transcript := regexp.MustCompile("(?s)```text\n(.*?)```").FindSubmatch(page)
	if transcript == nil {
		t.Fatal("README.md has no transcript")
	}
	demo := exec.CommandContext(t.Context(), "sh", "-c", `autosure demo "$0"`, filepath.Join(t.TempDir(), "demo"))
	demo.Env = testbin.Env(t.TempDir())
	printed, err := demo.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	if line, missing := firstMissing(string(transcript[1]), string(printed)); missing {
		t.Errorf("README.md shows a line that the demo did not print, or not in this order:\n%s\n%s", line, printed)
	}
}
