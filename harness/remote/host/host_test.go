package host

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/autosure/autosure/internal/fakehost"
	"github.com/autosure/autosure/state/fault"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

func request() Request {
	return Request{Head: "autosure/run/a", Base: "main", Title: "Title", Body: "first"}
}

func connect(t *testing.T, kind Kind, s *fakehost.Server, token string) *Host {
	t.Helper()
	e := map[Kind]env{
		GitHub: {"GH_ENTERPRISE_TOKEN": token},
		GitLab: {"GITLAB_TOKEN": token, "GITLAB_HOST": s.URL},
		Gitea:  {"GITEA_TOKEN": token},
	}[kind]
	h, err := Connect(t.Context(), s.Remote(), e.get)
	if err != nil || h.Kind != kind {
		t.Fatalf("Connect: %+v, %v", h, err)
	}
	return h
}

func eachHost(t *testing.T, test func(*testing.T, *fakehost.Server, *Host)) {
	for _, kind := range []Kind{GitHub, GitLab, Gitea} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			s := fakehost.New(string(kind), nil)
			t.Cleanup(s.Close)
			test(t, s, connect(t, kind, s, fakehost.Token))
		})
	}
}

func TestPublishOpensOnceThenUpdatesPastPagesOfForks(t *testing.T) {
	eachHost(t, func(t *testing.T, s *fakehost.Server, h *Host) {
		if repo, err := h.Repository(t.Context()); repo.DefaultBranch != "main" || err != nil {
			t.Fatalf("%+v, %v", repo, err)
		}
		r := request()
		first, created, err := h.Publish(t.Context(), r)
		if err != nil || !created || first.State != Open || !strings.HasSuffix(first.URL, "/1") {
			t.Fatalf("first: %+v, %v, %v", first, created, err)
		}
		for range 70 {
			s.Add(fakehost.Pull{Head: r.Head, Base: "main", Body: "theirs", Fork: true})
		}
		r.Title, r.Body = "Another title", "second"
		second, created, err := h.Publish(t.Context(), r)
		pulls := s.Pulls()
		if err != nil || created || second != first || len(pulls) != 71 || pulls[0].Body != "second" ||
			pulls[0].Title != "Title" || pulls[70].Body != "theirs" {
			t.Fatalf("second: %+v, %v, %v; the host has %+v", second, created, err, pulls[0])
		}
	})
}

func TestPublishTakesOverOneThatAppearsMeanwhile(t *testing.T) {
	for name, answerLost := range map[string]bool{"already exists": false, "answer lost": true} {
		t.Run(name, func(t *testing.T) {
			eachHost(t, func(t *testing.T, s *fakehost.Server, h *Host) {
				s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
					if r.Method != http.MethodPost {
						return false
					}
					s.Add(fakehost.Pull{Head: request().Head, Base: "main"})
					if answerLost {
						w.WriteHeader(http.StatusBadGateway)
					}
					return answerLost
				})
				_, created, err := h.Publish(t.Context(), request())
				if pulls := s.Pulls(); err != nil || created || len(pulls) != 1 || pulls[0].Body != "first" {
					t.Fatalf("created %v, %v; the host has %+v", created, err, pulls)
				}
			})
		})
	}
}

func TestGitHubGetsTheFullNameOfAForkInTheSameOrganisation(t *testing.T) {
	s := fakehost.New(string(GitHub), nil)
	defer s.Close()
	h := connect(t, GitHub, s, fakehost.Token)
	from := &fork{project: project{GitHub, h.project.site, fakehost.Path + "-fork"}}
	upstream, err := h.at(fakehost.Path, from)
	if err != nil {
		t.Fatal(err)
	}
	bodies := make(chan map[string]string, 1)
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		var body map[string]string
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			t.Error(err)
		}
		bodies <- body
		fmt.Fprint(w, `{"number":1}`)
		return true
	})
	if _, err := upstream.api.create(t.Context(), request()); err != nil {
		t.Fatal(err)
	}
	if body := <-bodies; body["head_repo"] != from.path || body["head"] != "team:"+request().Head {
		t.Fatalf("the host got %v", body)
	}
}

func TestGetTellsMergedFromClosed(t *testing.T) {
	eachHost(t, func(t *testing.T, s *fakehost.Server, h *Host) {
		for i, state := range []State{Open, Merged, Closed} {
			s.Add(fakehost.Pull{Head: "b", Base: "main"})
			s.Settle(i+1, string(state), "maintainer")
			pull, err := h.Get(t.Context(), int64(i+1))
			if err != nil || pull.State != state || state == Merged && pull.By != "maintainer" {
				t.Errorf("%s: %+v, %v", state, pull, err)
			}
		}
	})
}

func TestRefusedTokenIsNamedAndNotRetried(t *testing.T) {
	eachHost(t, func(t *testing.T, s *fakehost.Server, h *Host) {
		var calls atomic.Int32
		s.Intercept(func(http.ResponseWriter, *http.Request) bool { calls.Add(1); return false })
		_, _, err := connect(t, h.Kind, s, "expired-dummy").Publish(t.Context(), request())
		if !fault.IsUsage(err) || !strings.Contains(err.Error(), "refused the token from "+h.TokenSource) ||
			strings.Contains(err.Error(), "expired-dummy") || calls.Load() != 1 {
			t.Fatalf("%d calls, %v", calls.Load(), err)
		}
	})
}

func TestRateLimits(t *testing.T) {
	eachHost(t, func(t *testing.T, s *fakehost.Server, h *Host) {
		var calls atomic.Int32
		limit := func(reset time.Time, times int32) {
			calls.Store(0)
			s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if r.Method == http.MethodGet || calls.Add(1) > times {
					return false
				}
				prefix, code := "RateLimit-", http.StatusTooManyRequests
				if h.Kind == GitHub {
					prefix, code = "X-RateLimit-", http.StatusForbidden
				}
				w.Header().Set(prefix+"Remaining", "0")
				w.Header().Set(prefix+"Reset", strconv.FormatInt(reset.Unix(), 10))
				w.WriteHeader(code)
				return true
			})
		}
		limit(time.Now().Add(time.Hour), 100)
		_, _, err := h.Publish(t.Context(), request())
		if err == nil || !strings.Contains(err.Error(), "rate limit is used up; try again after") || calls.Load() != 1 {
			t.Fatalf("a long limit: %d calls, %v", calls.Load(), err)
		}
		limit(time.Now().Add(-time.Minute), 2)
		_, created, err := h.Publish(t.Context(), request())
		if err != nil || !created || s.Pulls()[0].Body != "first" {
			t.Fatalf("a limit that ends: %v, %v", created, err)
		}
	})
}

func TestTokenDoesNotFollowARedirect(t *testing.T) {
	eachHost(t, func(t *testing.T, s *fakehost.Server, h *Host) {
		var seen atomic.Pointer[string]
		other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			seen.Store(new(fmt.Sprint(r.Header, r.URL)))
			fmt.Fprint(w, `{"default_branch":"main"}`)
		}))
		defer other.Close()
		s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
			return true
		})
		if _, err := h.Repository(t.Context()); err != nil || seen.Load() == nil {
			t.Fatalf("the redirect was not followed: %v", err)
		}
		if strings.Contains(*seen.Load(), fakehost.Token) {
			t.Fatalf("another port of the same machine got the token: %s", *seen.Load())
		}
	})
}

func TestAnUnnamedHostIsAskedWhatItIs(t *testing.T) {
	eachHost(t, func(t *testing.T, s *fakehost.Server, h *Host) {
		_, err := Connect(t.Context(), s.Remote(), env{"GITHUB_TOKEN": "x", "GITLAB_TOKEN": "x"}.get)
		if !fault.IsUsage(err) || !strings.Contains(err.Error(), "there is no "+string(h.Kind)+" token") {
			t.Fatal(err)
		}
	})
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	if _, err := Connect(t.Context(), plain.URL+"/a/b.git", env{}.get); !errors.Is(err, ErrNoAPI) {
		t.Fatalf("a plain web server: %v", err)
	}
}
