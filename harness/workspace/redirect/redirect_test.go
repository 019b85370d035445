package redirect

import (
	"slices"
	"testing"
)

func TestSearchPathsLeadToTheWorkspace(t *testing.T) {
	r := Redirection{
		Checkouts: []string{"/c/linked", "/c"}, Ignored: []string{"/c/.venv"}, Workspace: "/c/state/w", Hooks: "/h",
	}
	got := r.Environ([]string{
		"PATH=/c/.venv/bin:/c/bin:/bin", "PYTHONPATH=/c/linked/src:lib:/c/state/w/x", "GOWORK=/c/go.work",
		"NODE_PATH=/cc", "DATA=/c/data",
	})
	want := []string{
		"PATH=/c/.venv/bin:/c/state/w/bin:/bin", "GOWORK=/c/state/w/go.work",
		"PYTHONPATH=/h:/c/state/w/src:lib:/c/state/w/x",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
