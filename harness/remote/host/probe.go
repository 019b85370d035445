package host

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"time"

	"github.com/autosure/autosure/state/fact"
)

// sshHostname gives the machine that an ssh remote's name stands for in the user's ssh configuration,
// as when one alias for each account leads to github.com. It connects to nothing.
func sshHostname(ctx context.Context, r remote) string {
	if !r.ssh {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "ssh", "-G", "--", r.site.Hostname())
	cmd.WaitDelay = time.Second
	settings, _ := cmd.Output() // Without ssh, the name is taken as it is.
	for line := range strings.Lines(string(settings)) {
		if name, ok := strings.CutPrefix(line, "hostname "); ok {
			return strings.TrimSpace(name)
		}
	}
	return ""
}

// probe asks the remote's own host, with no token, for a page that only one kind serves.
func probe(ctx context.Context, r remote) (project, error) {
	parts := strings.Split(r.path, "/")
	cut := len(parts) - 2 // Gitea may be served below a path, and has no subgroups.
	for _, try := range []struct {
		project
		page string
	}{
		{project{Gitea, r.site.JoinPath("/" + strings.Join(parts[:cut], "/")), strings.Join(parts[cut:], "/")},
			"version"},
		{project{GitLab, r.site, r.path}, "version"},
		{project{GitHub, r.site, r.path}, "meta"},
	} {
		found, err := answers(ctx, try.kind, try.apiURL().JoinPath(try.page))
		if err != nil && !r.ssh { // A machine that is reached by ssh need not serve the web at all.
			return project{}, fact.Error("cannot reach {1}: {2}; check the connection and try again", r.site.Host, err)
		}
		if err != nil {
			break
		}
		if found {
			try.site.Path = strings.TrimSuffix(try.site.Path, "/")
			return try.project, nil
		}
	}
	return project{}, ErrNoAPI
}

func answers(ctx context.Context, kind Kind, page *url.URL) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, page.String(), nil)
	if err != nil {
		return false, err
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return false, err
	}
	defer resp.Body.Close()
	if resp.Header.Get("X-GitHub-Enterprise-Version")+resp.Header.Get("X-GitHub-Request-Id") != "" {
		return kind == GitHub, nil
	}
	var body struct{ Version, Message string }
	if json.NewDecoder(io.LimitReader(resp.Body, 1<<16)).Decode(&body) != nil {
		return false, nil
	}
	// GitLab always wants a token for its version, and so does a Gitea that requires signing in.
	locked := map[Kind]int{GitLab: http.StatusUnauthorized, Gitea: http.StatusForbidden}[kind]
	return kind != GitHub && (body.Version != "" || resp.StatusCode == locked && body.Message != ""), nil
}
