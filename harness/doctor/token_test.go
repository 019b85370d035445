package doctor

import (
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/fakehost"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
)

// The other findings are caused in testscripts/care.
func TestToken(t *testing.T) {
	host := fakehost.New("Gitea", nil)
	defer host.Close()
	dir := testrepo.New(t, testrepo.Files{"file": ""})
	testrepo.Git(t, dir, "remote", "add", "origin", host.Remote())
	project, err := state.OpenProject(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer project.Close()
	for _, name := range []string{"FORGEJO_TOKEN", "GITEA_SERVER_TOKEN", "GITHUB_SERVER_URL"} {
		t.Setenv(name, "")
	}
	t.Setenv("GITEA_SERVER_URL", host.URL)
	for token, want := range map[string]Health{fakehost.Token: Healthy, "": Healthy, "an-expired-token": Mixed} {
		t.Setenv("GITEA_TOKEN", token)
		report := summarize([]Check{(&exam{Project: project}).checkToken(t.Context())})
		if report.Summary != want || !strings.Contains(report.String(), "GITEA_TOKEN") ||
			token != "" && strings.Contains(report.String(), token) {
			t.Errorf("with the token %q, want %s and the variable's name but not its value:\n%s", token, want, report)
		}
	}
}
