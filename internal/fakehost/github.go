package fakehost

import (
	"fmt"
	"io"
	"net/http"
	"strings"
)

func gitHubUser(login string) string {
	return fmt.Sprintf(`{"id":%d,"login":%q}`, accountID(login), login)
}

func (s *Server) serveGitHub(mux *http.ServeMux) {
	for route, handler := range map[string]http.HandlerFunc{
		"GET /issues/{n}":           s.gitHubIssue,
		"GET /issues/{n}/comments":  s.gitHubList(func(c Comment) bool { return !c.Review && c.File == "" }),
		"GET /pulls/{n}/reviews":    s.gitHubList(func(c Comment) bool { return c.Review }),
		"GET /pulls/{n}/comments":   s.gitHubList(func(c Comment) bool { return c.File != "" }),
		"POST /issues/{n}/comments": func(w http.ResponseWriter, r *http.Request) { s.post(w, r, 0) },
		"POST /pulls/{n}/comments":  func(w http.ResponseWriter, r *http.Request) { s.post(w, r, 0) },

		"GET /collaborators/{user}/permission": gitHubPermission,
		"GET /commits/{sha}/check-runs":        s.gitHubCheckRuns,
		"GET /commits/{sha}/status": func(w http.ResponseWriter, r *http.Request) {
			s.page(w, r, `{"state":"success","statuses":[%s]}`, []string{`{"context":"other","state":"success"}`})
		},
		"GET /actions/jobs/{id}/logs": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/logs/"+r.PathValue("id"), http.StatusFound)
		},
	} {
		mux.HandleFunc(strings.Replace(route, " ", " "+s.repo, 1), s.guard(handler))
	}
	mux.HandleFunc("GET /logs/{id}", s.guard(func(w http.ResponseWriter, r *http.Request) {
		const at = "2020-01-01T00:00:00.0000000Z "
		fmt.Fprint(w, at+s.jobs[pathNumber(r, "id")-1].Log+"\n"+at+"##[error]Process completed with exit code 1.\n"+
			at+"Post job cleanup.\n")
	}))
	mux.HandleFunc("POST /api/graphql", s.guard(func(w http.ResponseWriter, r *http.Request) {
		query, _ := io.ReadAll(r.Body)
		nodes := ""
		for _, c := range s.comments {
			if c.Review && strings.Contains(string(query), `"author":`+quoted(c.Author)) {
				nodes = fmt.Sprintf(`{"authorCanPushToRepository":%t}`, c.Author == Maintainer)
			}
		}
		answer(w, http.StatusOK, `{"data":{"repository":{"pullRequest":{"reviews":{"nodes":[`+nodes+`]}}}}}`)
	}))
}

func (s *Server) gitHubIssue(w http.ResponseWriter, r *http.Request) {
	title, body, _ := strings.Cut(s.issue.Body, "\n")
	switch n := pathNumber(r, "n"); {
	case n == IssueNumber:
		answer(w, http.StatusOK,
			fmt.Sprintf(`{"number":%d,"html_url":"%s/%s/issues/%[1]d","title":%[4]s,"body":%s,"user":%s}`,
				n, s.URL, Path, quoted(title), quoted(body), gitHubUser(s.issue.Author)))
	case n <= len(s.pulls):
		answer(w, http.StatusOK, `{"pull_request":{}}`)
	default:
		notFound(w)
	}
}

func (s *Server) gitHubList(belongs func(Comment) bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var items []string
		for i, c := range s.comments {
			if !belongs(c) {
				continue
			}
			fields := `"created_at":` + written(i+1)
			if c.Review {
				fields = `"state":"COMMENTED","submitted_at":` + written(i+1)
			}
			if c.File != "" {
				fields += fmt.Sprintf(`,"path":%q,"line":null,"original_line":%d,"side":"RIGHT"`, c.File, c.Line)
			}
			if c.Thread > 0 {
				fields += fmt.Sprintf(`,"in_reply_to_id":%d`, c.Thread)
			}
			items = append(items,
				fmt.Sprintf(`{"id":%d,"user":%s,"body":%s,%s}`, i+1, gitHubUser(c.Author), quoted(c.Body), fields))
		}
		s.page(w, r, "[%s]", items)
	}
}

func gitHubPermission(w http.ResponseWriter, r *http.Request) {
	permission := map[string]string{Owner: "admin", Maintainer: "write", Reader: "read", Stranger: "none"}
	if permission[r.PathValue("user")] == "" {
		notFound(w)
		return
	}
	answer(w, http.StatusOK, fmt.Sprintf(`{"permission":%q}`, permission[r.PathValue("user")]))
}

func (s *Server) gitHubCheckRuns(w http.ResponseWriter, r *http.Request) {
	var items []string
	for _, conclusion := range []string{"success", "cancelled", "skipped"} {
		items = append(items, fmt.Sprintf(`{"id":999,"name":%q,"status":"completed","conclusion":%[1]q}`, conclusion))
	}
	for i, job := range s.jobs {
		if job.Commit == r.PathValue("sha") {
			items = append(items, fmt.Sprintf(
				`{"id":%d,"name":%q,"status":"completed","conclusion":"failure","app":{"slug":"github-actions"}}`,
				i+1, job.Name))
		}
	}
	s.page(w, r, `{"check_runs":[%s]}`, items)
}
