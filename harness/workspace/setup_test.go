package workspace_test

import (
	"slices"
	"testing"

	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/fault"
)

func TestSetupFollowsWhatIsInstalled(t *testing.T) {
	checkout, fresh := t.TempDir(), t.TempDir()
	tracked := testrepo.Files{"uv.lock": "", "web/package-lock.json": ""}
	testrepo.Write(t, checkout, tracked)
	testrepo.Write(t, fresh, tracked)
	if got := workspace.DetectSetup(checkout); got != "" {
		t.Errorf("with nothing installed: %q", got)
	}
	testrepo.Write(t, checkout, testrepo.Files{".venv/x": "", "web/node_modules/x": "", ".env": ""})
	got := workspace.DetectSetup(checkout)
	if got != "uv sync --frozen && if [ -d './web' ]; then (cd './web' && npm ci); fi" {
		t.Errorf("got %q", got)
	}
	if got := workspace.Missing(checkout, fresh); !slices.Equal(got, []string{".venv", ".env", "web/node_modules"}) {
		t.Errorf("missing %q", got)
	}
}

func TestMisdirected(t *testing.T) {
	checkout, fresh, venv := t.TempDir(), t.TempDir(), t.TempDir()
	testrepo.Write(t, checkout, testrepo.Files{"src/app/x.py": ""})
	testrepo.Write(t, fresh, testrepo.Files{"src/app/x.py": ""})
	testrepo.Write(t, venv, testrepo.Files{"bin/python": "", "pyvenv.cfg": "",
		"lib/python3.13/site-packages/__editable___app_finder.py": "MAPPING = {'app': '" + checkout + "/src/app'}"})
	for _, c := range []struct {
		env   []string
		wrong bool
	}{
		{[]string{"PYTHONPATH=/lib:" + checkout + "/src"}, true},
		{[]string{"PYTHONPATH=" + checkout + "-other"}, false},
		{[]string{"PATH=" + venv + "/bin"}, true},
		{[]string{"PATH=" + venv + "/bin", "PYTHONPATH=src"}, false},
	} {
		if err := workspace.Misdirected(checkout, fresh, c.env); fault.IsUsage(err) != c.wrong {
			t.Errorf("%q: %v", c.env, err)
		}
	}
}
