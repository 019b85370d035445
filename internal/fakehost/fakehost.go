// Package fakehost serves, on loopback, the pull request APIs of GitHub Enterprise, GitLab and Gitea
// for one repository, with the paths, fields, paging and refusals that their references describe.
package fakehost

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync"
)

// Token is the one token that a server accepts, Path its repository, and ForkPath a fork of that.
const (
	Token    = "fakehost-dummy"
	Path     = "team/app"
	ForkPath = "owner/app"
)

// Pull is a pull request. State is open, merged or closed.
type Pull struct {
	Head, Base, Title, Body, State, By string
	Fork                               bool
}

// Server is a code host. A pull request's number is its place in the list, from 1.
type Server struct {
	*httptest.Server
	dialect
	activity
	mu        sync.Mutex
	pulls     []Pull
	intercept func(http.ResponseWriter, *http.Request) bool
}

// New starts a server of the kind GitHub, GitLab or Gitea. Paths outside its API go to other,
// which may be nil. Close it after use.
func New(kind string, other http.Handler) *Server {
	s := &Server{dialect: dialectOf(kind)}
	mux := http.NewServeMux()
	pulls := s.repo + "/" + s.noun
	mux.HandleFunc("GET "+s.probe, s.identify)
	mux.HandleFunc("GET "+s.repo, s.guard(func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, fmt.Sprintf(
			`{"id":1,"default_branch":"main","full_name":%q,"path_with_namespace":%[1]q}`, Path))
	}))
	mux.HandleFunc("GET "+pulls, s.guard(s.list))
	mux.HandleFunc("POST "+pulls, s.guard(s.create))
	mux.HandleFunc("GET "+pulls+"/{n}", s.guard(s.one))
	mux.HandleFunc(s.update+" "+pulls+"/{n}", s.guard(s.one))
	fork := strings.NewReplacer(Path, ForkPath, url.PathEscape(Path), url.PathEscape(ForkPath)).Replace(s.repo)
	mux.HandleFunc("GET "+fork, s.guard(func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK,
			fmt.Sprintf(`{"id":2,"parent":{"full_name":%q},"forked_from_project":{"path_with_namespace":%[1]q}}`, Path))
	}))
	switch kind {
	case "GitHub":
		s.serveGitHub(mux)
	case "GitLab":
		s.serveGitLab(mux)
		mux.HandleFunc("POST "+fork+"/"+s.noun, s.guard(s.create))
	}
	if other != nil {
		mux.Handle("/"+Path+".git/", other)
	}
	s.Server = httptest.NewServer(withFormerPath(mux))
	return s
}

// Remote gives the repository's git address.
func (s *Server) Remote() string { return s.URL + "/" + Path + ".git" }

// Pulls gives a copy of the pull requests.
func (s *Server) Pulls() []Pull {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]Pull(nil), s.pulls...)
}

// Add opens a pull request, as somebody else would.
func (s *Server) Add(p Pull) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.State = "open"
	s.pulls = append(s.pulls, p)
}

// Settle marks a pull request merged or closed.
func (s *Server) Settle(number int, state, by string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pulls[number-1].State, s.pulls[number-1].By = state, by
}

// Intercept shows f each API request first. It returns true if it has answered.
func (s *Server) Intercept(f func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = f
}

func (s *Server) guard(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		intercept := s.intercept
		s.mu.Unlock()
		if intercept != nil && intercept(w, r) {
			return
		}
		if r.Header.Get("Authorization") != "Bearer "+Token {
			answer(w, http.StatusUnauthorized, s.unauthorized)
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		next(w, r)
	}
}

func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	var open []string
	for i := len(s.pulls) - 1; i >= 0; i-- {
		if p := s.pulls[i]; p.State == "open" && s.matches(query, p) {
			open = append(open, s.render(s.URL, i+1, p))
		}
	}
	page, _ := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	size, _ := strconv.Atoi(cmp.Or(query.Get("per_page"), query.Get("limit"), "30"))
	size = min(size, 30) // A server may give fewer than were asked for.
	if page*size < len(open) {
		query.Set("page", strconv.Itoa(page+1))
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.URL, r.URL.EscapedPath(), query.Encode()))
		w.Header().Set("X-Next-Page", strconv.Itoa(page+1))
	}
	answer(w, http.StatusOK, "["+strings.Join(open[min(len(open), (page-1)*size):min(len(open), page*size)], ",")+"]")
}

func (s *Server) create(w http.ResponseWriter, r *http.Request) {
	p := s.decode(r)
	for _, other := range s.pulls {
		if other.State == "open" && other.Fork == p.Fork && other.Head == p.Head && other.Base == p.Base {
			answer(w, s.existsCode, s.exists)
			return
		}
	}
	if p.Head == "" || p.Base == "" || p.Title == "" || len([]rune(p.Title)) > 255 || len([]rune(p.Body)) > 65536 {
		answer(w, http.StatusUnprocessableEntity, `{"message":"Validation Failed"}`)
		return
	}
	s.pulls = append(s.pulls, p)
	answer(w, http.StatusCreated, s.render(s.URL, len(s.pulls), p))
}

func (s *Server) one(w http.ResponseWriter, r *http.Request) {
	n, _ := strconv.Atoi(r.PathValue("n"))
	if n < 1 || n > len(s.pulls) {
		answer(w, http.StatusNotFound, `{"message":"Not Found"}`)
		return
	}
	p := &s.pulls[n-1]
	if r.Method != http.MethodGet {
		edit := s.decode(r)
		p.Title, p.Body = cmp.Or(edit.Title, p.Title), cmp.Or(edit.Body, p.Body)
	}
	rendered := s.render(s.URL, n, *p)
	if s.noun == "merge_requests" {
		rendered = `{"head_pipeline":` + s.pipeline() + "," + rendered[1:]
	}
	answer(w, http.StatusOK, rendered)
}

func (s *Server) decode(r *http.Request) Pull {
	var sent map[string]json.RawMessage
	_ = json.NewDecoder(r.Body).Decode(&sent) // An unreadable body lacks the required fields.
	field := func(name string) (value string) {
		_ = json.Unmarshal(sent[name], &value)
		return value
	}
	head, fork := strings.CutPrefix(field(s.head), "owner:")
	fork = fork || strings.Contains(r.URL.Path, ForkPath) && string(sent["target_project_id"]) == "1"
	return Pull{Head: head, Base: field(s.base), Title: field("title"), Body: field(s.body), State: "open", Fork: fork}
}

func answer(w http.ResponseWriter, code int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	fmt.Fprint(w, body)
}
