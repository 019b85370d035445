package host

import (
	"context"
	"net/url"
	"strings"
)

// project is a repository on a site.
type project struct {
	kind Kind
	site *url.URL // where the host's web pages start, which may include a path
	path string   // owner/name, or group/subgroup/name
}

func (p project) ownerAndName() (owner, name string) {
	owner, name, _ = strings.Cut(p.path, "/")
	return owner, name
}

// apiURL gives where the API of the project's site starts.
func (p project) apiURL() *url.URL {
	switch {
	case p.kind == GitLab:
		return p.site.JoinPath("api/v4/")
	case p.kind == Gitea:
		return p.site.JoinPath("api/v1/")
	case onGitHubCloud(p.site):
		return &url.URL{Scheme: "https", Host: "api." + p.site.Hostname(), Path: "/"}
	}
	return p.site.JoinPath("api/v3/")
}

func onGitHubCloud(site *url.URL) bool {
	return site.Hostname() == "github.com" || strings.HasSuffix(site.Hostname(), ".ghe.com")
}

// remote is a remote's address, taken apart.
type remote struct {
	site *url.URL // scheme and host only; a guess if ssh is set
	path string
	ssh  bool
}

// parseRemote reads the http, ssh and user@host:path forms. Anything else is plain git.
func parseRemote(address string) (remote, bool) {
	if !strings.Contains(address, "://") {
		host, path, ok := strings.Cut(address, ":")
		if !ok || strings.Contains(host, "/") {
			return remote{}, false
		}
		address = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return remote{}, false
	}
	r := remote{
		site: &url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host)},
		path: strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git"),
	}
	switch u.Scheme {
	case "http", "https":
	case "ssh", "git+ssh", "git":
		r.ssh, r.site.Scheme = true, "https"
		r.site.Host = strings.TrimSuffix(r.site.Host, ":"+u.Port())
	default:
		return remote{}, false
	}
	switch r.site.Host {
	case "ssh.github.com", "www.github.com", "altssh.gitlab.com", "www.gitlab.com":
		_, r.site.Host, _ = strings.Cut(r.site.Host, ".")
	}
	return r, strings.Contains(r.path, "/")
}

// on reports whether the remote lives on site. An ssh address tells only the machine's name.
func (r remote) on(site *url.URL) bool {
	if r.ssh {
		return r.site.Hostname() == site.Hostname()
	}
	return origin(r.site) == origin(site) && strings.HasPrefix("/"+r.path, site.Path+"/")
}

// origin gives the scheme, name and port that a token is tied to.
func origin(u *url.URL) string {
	port := u.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[u.Scheme]
	}
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + port
}

// siteVariables lists the variables by which each host's own tools and CI name a site.
func siteVariables(kind Kind, getenv func(string) string) []string {
	names := map[Kind][]string{
		GitHub: {"GH_HOST"},
		GitLab: {"GITLAB_HOST", "GL_HOST", "CI_SERVER_URL"},
		Gitea:  {"GITEA_SERVER_URL", "GITEA_URL", "FORGEJO_SERVER_URL", "FORGEJO_URL"},
	}[kind]
	if kind == actionsKind(getenv) {
		names = append(names, "GITHUB_SERVER_URL")
	}
	return names
}

// actionsKind tells whose Actions this is: Gitea and Forgejo set GitHub's variables too.
func actionsKind(getenv func(string) string) Kind {
	if getenv("GITEA_ACTIONS") != "" || getenv("FORGEJO_ACTIONS") != "" {
		return Gitea
	}
	return GitHub
}

// namedSites reads the sites that variables name, as a bare host or an address. A bare host takes
// the given scheme, so that it names the site whichever way the remote reaches it.
func namedSites(getenv func(string) string, scheme string, variables ...string) []*url.URL {
	var sites []*url.URL
	for _, name := range variables {
		value := strings.TrimRight(strings.TrimSpace(getenv(name)), "/")
		if !strings.Contains(value, "://") {
			value = scheme + "://" + value
		}
		if u, err := url.Parse(value); err == nil && u.Host != "" {
			sites = append(sites, &url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: u.Path})
		}
	}
	return sites
}

// locate finds a remote's kind of host: from its name, then the environment, then by asking it.
func locate(ctx context.Context, address string, getenv func(string) string) (project, error) {
	r, ok := parseRemote(address)
	if !ok {
		return project{}, ErrNoAPI
	}
	if p, ok := r.known(getenv); ok {
		return p, nil
	}
	if name := sshHostname(ctx, r); name != "" {
		if aliased, ok := parseRemote("ssh://" + name + "/" + r.path); ok {
			r = aliased
		}
		if p, ok := r.known(getenv); ok {
			return p, nil
		}
	}
	return probe(ctx, r)
}

func (r remote) known(getenv func(string) string) (project, bool) {
	if kind, ok := publicKind(r.site); ok {
		return project{kind, &url.URL{Scheme: "https", Host: r.site.Host}, r.path}, true
	}
	for _, kind := range []Kind{GitHub, GitLab, Gitea} {
		for _, site := range namedSites(getenv, r.site.Scheme, siteVariables(kind, getenv)...) {
			if r.on(site) {
				return project{kind, site, strings.TrimPrefix("/"+r.path, site.Path+"/")}, true
			}
		}
	}
	return project{}, false
}

func publicKind(site *url.URL) (Kind, bool) {
	if onGitHubCloud(site) {
		return GitHub, true
	}
	kind, ok := map[string]Kind{"gitlab.com": GitLab, "codeberg.org": Gitea, "gitea.com": Gitea}[site.Host]
	return kind, ok
}
