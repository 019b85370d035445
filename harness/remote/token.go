package remote

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/autosure/autosure/harness/remote/host"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
)

// CheckToken says in one sentence whether pull requests can be opened on the default remote. The
// only error is a token that its host refuses: a person may well never want a pull request, so
// having no remote, no token or no network is merely described. It asks only the remote's own host.
func CheckToken(ctx context.Context, project *state.Project) (detail string, err error) {
	remote, err := project.Repo.Remote(ctx, "")
	if err != nil {
		return "not checked: " + err.Error(), nil
	}
	h, err := host.Connect(ctx, remote.URL, os.Getenv)
	if errors.Is(err, host.ErrNoAPI) {
		return remote.Name + " is a plain git remote, which needs no token", nil
	} else if err != nil {
		return "only needed for pull requests; " + err.Error(), nil
	}
	if _, err = h.Repository(ctx); fault.IsUsage(err) {
		return "", err
	} else if err != nil {
		return "not checked: " + err.Error(), nil
	}
	return fmt.Sprintf("%s accepts the token from %s for %s", h.Kind, h.TokenSource, h), nil
}
