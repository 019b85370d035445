package host

import (
	"context"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// tokenVariables lists the variables whose token belongs to the project's site. A token that has a
// public home stays there unless the environment names this site; one that has none goes to a
// host of its kind unless the environment names another.
func tokenVariables(p project, getenv func(string) string) []string {
	here := func(variables ...string) bool {
		return slices.ContainsFunc(namedSites(getenv, p.site.Scheme, variables...), func(site *url.URL) bool {
			return origin(site) == origin(p.site)
		})
	}
	sites := siteVariables(p.kind, getenv)
	named, unnamed := here(sites...), len(namedSites(getenv, "https", sites...)) == 0
	// In Actions, GITHUB_TOKEN is the job's token for the server that runs the job.
	job, noJob := here("GITHUB_SERVER_URL"), getenv("GITHUB_SERVER_URL") == ""

	var names []string
	add := func(when bool, more ...string) {
		if when {
			names = append(names, more...)
		}
	}
	switch p.kind {
	case GitHub:
		public := p.site.Host == "github.com"
		enterprise := !onGitHubCloud(p.site) && (named || getenv("GH_HOST") == "")
		add(enterprise, "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
		add(job || noJob && (public || named && onGitHubCloud(p.site)), "GH_TOKEN", "GITHUB_TOKEN")
	case GitLab:
		add(named || unnamed && p.site.Host == "gitlab.com", "GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "GL_TOKEN")
	case Gitea:
		add(named || unnamed, "GITEA_TOKEN", "FORGEJO_TOKEN", "GITEA_SERVER_TOKEN")
		add(job, "GITHUB_TOKEN")
	}
	return names
}

func findToken(ctx context.Context, p project, getenv func(string) string) (token, source string, err error) {
	for _, name := range tokenVariables(p, getenv) {
		token = strings.TrimSpace(getenv(name))
		if token != "" {
			return token, name, nil
		}
	}
	if p.kind == GitHub {
		token = storedByGh(ctx, p.site.Host, getenv)
		if token != "" {
			return token, "`gh auth token`", nil
		}
	}
	return "", "", fault.Usage("there is no {1} token for {2}: {3}", p.kind, p.site.Host, tokenAdvice(p))
}

// storedByGh asks gh for the token that it stored at login. gh would answer with a token from the
// environment whatever the host, so it is given none.
func storedByGh(ctx context.Context, host string, getenv func(string) string) string {
	if getenv("PATH") == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", host)
	for _, name := range []string{
		"PATH", "HOME", "USER", "GH_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS",
	} {
		if value := getenv(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

func tokenAdvice(p project) *fact.Fact {
	switch {
	case p.kind == Gitea:
		return fact.Of("set GITEA_TOKEN, and GITEA_SERVER_URL={1}", p.site)
	case p.site.Host == "gitlab.com":
		return fact.Of("set GITLAB_TOKEN, and leave GITLAB_HOST unset")
	case p.kind == GitLab:
		return fact.Of("set GITLAB_TOKEN, and GITLAB_HOST={1}", p.site)
	case p.site.Host == "github.com":
		return fact.Of("set GITHUB_TOKEN, or run `gh auth login`")
	case onGitHubCloud(p.site):
		return fact.Of("set GH_TOKEN and GH_HOST={1}, or run `gh auth login --hostname {1}`", p.site.Host)
	}
	return fact.Of("set GH_ENTERPRISE_TOKEN and GH_HOST={1}, or run `gh auth login --hostname {1}`", p.site.Host)
}
