package checkout_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

func TestCopyGlobsStartAtTheTopOrWhereThePersonStood(t *testing.T) {
	root := t.TempDir()
	testrepo.Write(t, root, testrepo.Files{".env": "", "[api]/.env": "", "[api]/a.local": ""})
	got := checkout.ResolveCopy(root, "[api]", []string{".env", "*.local", "../.env"})
	err := checkout.VetCopy(root, got)
	if err != nil || !slices.Equal(got, []string{".env", `\[api]/*.local`, ".env"}) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, glob := range []string{".evn", "../../.env", "/etc/passwd"} {
		err := checkout.VetCopy(root, checkout.ResolveCopy(root, "[api]", []string{glob}))
		if !fault.IsUsage(err) {
			t.Errorf("%s: got %v", glob, err)
		}
	}
}

func TestOnlyWhatGitNeverHeldCanBeHidden(t *testing.T) {
	dir := testrepo.New(t, testrepo.Files{"tests/a": "1", "once": "1"})
	testrepo.Git(t, dir, "rm", "-q", "--cached", "once")
	testrepo.Commit(t, dir, testrepo.Files{".gitignore": "once\nanswers/\n"})
	testrepo.Write(t, dir, testrepo.Files{"answers/key": "1", "loose": "1"})
	repo, err := git.Open(dir)
	if err == nil {
		err = os.Symlink("tests", dir+"/link")
	}
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	for path, want := range map[string]string{
		"answers": "", "answers/key": "", "tests": "git tracks it", "link/a": "git tracks it", "once": "once tracked",
		"loose": "does not ignore", "nowhere": "no such file", "..": "needs the repository", ".git": "needs the",
	} {
		err := checkout.VetHidden(t.Context(), repo, config.Options{Hide: []string{filepath.Join(dir, path)}})
		if want == "" && err != nil || want != "" && (!fault.IsUsage(err) || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}
