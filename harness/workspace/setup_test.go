package workspace_test

import (
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/internal/testrepo"
)

func TestSetupFollowsWhatIsInstalled(t *testing.T) {
	checkout := t.TempDir()
	tracked := testrepo.Files{"uv.lock": "", "web/package-lock.json": ""}
	testrepo.Write(t, checkout, tracked)
	if got := workspace.DetectSetup(checkout); len(got) > 0 {
		t.Errorf("with nothing installed: %q", got)
	}
	testrepo.Write(t, checkout, testrepo.Files{".venv/x": "", "web/node_modules/x": "", ".env": ""})
	got := strings.Join(workspace.DetectSetup(checkout), " && ")
	if got != "uv sync --frozen && if [ -d './web' ]; then (cd './web' && npm ci); fi" {
		t.Errorf("got %q", got)
	}
}
