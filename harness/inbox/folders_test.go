package inbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
)

func TestACrashLeavesNoFileForGitToShow(t *testing.T) {
	root := filepath.Join(t.TempDir(), "linked")
	testrepo.Git(t, testrepo.New(t, testrepo.Files{"f": ""}), "worktree", "add", "-q", root)
	home := filepath.Join(root, homeDir)
	if err := os.Mkdir(home, 0o755); err != nil {
		t.Fatal(err)
	}
	if _, _, err := writeUnseen(home, ignoreFile); err != nil {
		t.Fatal(err)
	}
	if shown := testrepo.Git(t, root, "status", "--porcelain", "-uall"); shown != "" {
		t.Errorf("git shows %s", shown)
	}
	if err := Prepare(root); err != nil || testrepo.Git(t, root, "status", "--porcelain") != "" {
		t.Errorf("afterwards: %v", err)
	}
}
