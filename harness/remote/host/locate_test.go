package host

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/autosure/autosure/internal/testrepo"
)

// None of these cases makes a request: the name or the environment settles each.
func TestLocateAndChooseAToken(t *testing.T) {
	const actions = "GITHUB_SERVER_URL"
	for _, c := range []struct {
		remote            string
		env               env
		api, path, source string
	}{
		{"git@github.com:o/r.git", env{"GITHUB_TOKEN": "x"}, "https://api.github.com/", "o/r", "GITHUB_TOKEN"},
		{"ssh://git@ssh.github.com:443/o/r", env{"GH_TOKEN": "x", "GITHUB_TOKEN": "y"},
			"https://api.github.com/", "o/r", "GH_TOKEN"},
		{"http://me:pw@GitHub.com/o/r.git/", env{"GH_ENTERPRISE_TOKEN": "x"}, "https://api.github.com/", "o/r", ""},
		{"https://github.com/o/r", env{"GITHUB_TOKEN": "x", actions: "https://git.example"},
			"https://api.github.com/", "o/r", ""},
		{"https://acme.ghe.com/o/r", env{"GH_TOKEN": "x"}, "https://api.acme.ghe.com/", "o/r", ""},
		{"https://acme.ghe.com/o/r", env{"GH_TOKEN": "x", "GH_HOST": "acme.ghe.com"},
			"https://api.acme.ghe.com/", "o/r", "GH_TOKEN"},
		{"git@git.example:o/r", env{"GH_HOST": "git.example", "GITHUB_TOKEN": "x"},
			"https://git.example/api/v3/", "o/r", ""},
		{"https://git.example/o/r", env{actions: "https://git.example", "GITHUB_TOKEN": "x"},
			"https://git.example/api/v3/", "o/r", "GITHUB_TOKEN"},
		{"https://git.example/o/r", env{actions: "https://git.example", "GITEA_ACTIONS": "true", "GITHUB_TOKEN": "x"},
			"https://git.example/api/v1/", "o/r", "GITHUB_TOKEN"},
		{"https://gitlab.com/g/sub/r.git", env{"GITLAB_TOKEN": "x"},
			"https://gitlab.com/api/v4/", "g/sub/r", "GITLAB_TOKEN"},
		{"https://gitlab.com/g/r.git", env{"GITLAB_TOKEN": "x", "GITLAB_HOST": "git.example"},
			"https://gitlab.com/api/v4/", "g/r", ""},
		{"https://git.example/lab/g/r", env{"GITLAB_TOKEN": "x", "GITLAB_HOST": "https://git.example/lab/"},
			"https://git.example/lab/api/v4/", "g/r", "GITLAB_TOKEN"},
		{"ssh://git@git.example:2222/o/r.git", env{"FORGEJO_TOKEN": "x", "FORGEJO_URL": "http://git.example:3000"},
			"http://git.example:3000/api/v1/", "o/r", "FORGEJO_TOKEN"},
		{"https://codeberg.org/o/r", env{"GITEA_TOKEN": "x", "GITEA_SERVER_URL": "https://git.example",
			"GITHUB_TOKEN": "y"}, "https://codeberg.org/api/v1/", "o/r", ""},
	} {
		p, err := locate(t.Context(), c.remote, c.env.get)
		if err != nil {
			t.Fatalf("%s: %v", c.remote, err)
		}
		_, source, _ := findToken(t.Context(), p, c.env.get)
		if p.apiURL().String() != c.api || p.path != c.path || source != c.source {
			t.Errorf("%s with %v: %s, %s, token from %q", c.remote, c.env, p.apiURL(), p.path, source)
		}
	}
	for _, plain := range []string{
		"/srv/a/b.git", "../b.git", "./a:b/c", "file:///srv/a/b.git", "", "git.example:solo.git",
	} {
		if _, err := locate(t.Context(), plain, env{}.get); !errors.Is(err, ErrNoAPI) {
			t.Errorf("%q: %v", plain, err)
		}
	}
}

func TestGhIsAskedForItsStoredTokenOnly(t *testing.T) {
	bin := t.TempDir()
	testrepo.Write(t, bin, testrepo.Files{"gh": "#!/bin/sh\necho \"${GITHUB_TOKEN:-stored for $4}\"\n"})
	t.Setenv("PATH", bin)
	t.Setenv("GITHUB_TOKEN", "for github.com")
	for _, name := range []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"} {
		t.Setenv(name, "")
	}
	token, _, err := findToken(t.Context(), project{GitHub, &url.URL{Scheme: "https", Host: "git.example"}, "o/r"},
		os.Getenv)
	if token != "stored for git.example" {
		t.Fatalf("%q, %v", token, err)
	}
}

func TestAnSSHAliasLeadsToItsHost(t *testing.T) {
	bin := t.TempDir()
	testrepo.Write(t, bin, testrepo.Files{"ssh": "#!/bin/sh\necho \"host $3\"; echo hostname ssh.github.com\n"})
	t.Setenv("PATH", bin)
	p, err := locate(t.Context(), "git@work.invalid:o/r.git", env{}.get)
	if err != nil || p.site.Host != "github.com" || p.path != "o/r" {
		t.Fatalf("%+v, %v", p, err)
	}
}

type handlerTransport http.HandlerFunc

func (h handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	h(w, r)
	return w.Result(), nil
}

func TestWaitsAreBounded(t *testing.T) {
	for _, c := range []struct {
		code             int
		retryAfter, body string
		want             time.Duration
	}{
		{http.StatusTooManyRequests, "20", "", 60 * time.Second},
		{http.StatusForbidden, "", `{"message":"You have exceeded a secondary rate limit"}`, 3 * time.Minute},
		{http.StatusTooManyRequests, "3600", "", 0},
		{http.StatusForbidden, "", `{"message":"Resource not accessible"}`, 0},
		{http.StatusServiceUnavailable, "", "", 6 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			tr := &transport{token: "dummy", next: handlerTransport(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", c.retryAfter)
				http.Error(w, c.body, c.code)
			})}
			//nolint:bodyclose // a refusal has no response
			_, err := tr.RoundTrip(httptest.NewRequest(http.MethodGet, "/", nil))
			if err == nil || time.Since(start) != c.want {
				t.Errorf("%+v: gave %v after %s", c, err, time.Since(start))
			}
		})
	}
}

func FuzzParseRemote(f *testing.F) {
	for _, seed := range []string{"git@h:o/r.git", "https://u:p@h:1/o/r", "ssh://[::1]:22/o/r"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		if r, ok := parseRemote(address); ok && (r.site.User != nil || !strings.Contains(r.path, "/")) {
			t.Fatalf("%q gives %v and %q", address, r.site, r.path)
		}
	})
}
