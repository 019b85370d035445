package fakehost

import (
	"fmt"
	"net/http"
	"net/url"
)

// dialect is what differs between the hosts.
type dialect struct {
	probe, repo, noun, update string
	head, base, body          string // the fields of a request
	unauthorized, exists      string
	existsCode                int
	identify                  http.HandlerFunc
	matches                   func(url.Values, Pull) bool
	render                    func(site string, number int, p Pull) string
}

func dialectOf(kind string) dialect {
	switch kind {
	case "GitHub":
		return dialect{
			probe: "/api/v3/meta", repo: "/api/v3/repos/" + Path, noun: "pulls", update: "PATCH", head: "head",
			base: "base", body: "body",
			unauthorized: `{"message":"Bad credentials"}`, existsCode: http.StatusUnprocessableEntity,
			exists: `{"message":"Validation Failed","errors":[{"resource":"PullRequest","code":"custom",` +
				`"message":"A pull request already exists for team:branch."}]}`,
			identify: func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("X-GitHub-Enterprise-Version", "3.17.0")
				answer(w, http.StatusOK, `{"installed_version":"3.17.0"}`)
			},
			// A fork in the same organisation has the same owner, so this filter lets it through.
			matches: func(q url.Values, p Pull) bool {
				return q.Get("state") == "open" &&
					(q.Get("head") == "team:"+p.Head || p.Fork && q.Get("head") == "owner:"+p.Head)
			},
			render: renderPull,
		}
	case "GitLab":
		return dialect{
			probe: "/api/v4/version", repo: "/api/v4/projects/" + url.PathEscape(Path), noun: "merge_requests",
			update: "PUT",
			head:   "source_branch", base: "target_branch", body: "description",
			unauthorized: `{"message":"401 Unauthorized"}`, existsCode: http.StatusConflict,
			exists: `{"message":["Another open merge request already exists for this source branch: !1"]}`,
			identify: func(w http.ResponseWriter, _ *http.Request) {
				answer(w, http.StatusUnauthorized, `{"message":"401 Unauthorized"}`)
			},
			matches: func(q url.Values, p Pull) bool {
				return q.Get("state") == "opened" && q.Get("source_branch") == p.Head
			},
			render: renderMergeRequest,
		}
	}
	return dialect{
		probe: "/api/v1/version", repo: "/api/v1/repos/" + Path, noun: "pulls", update: "PATCH", head: "head",
		base: "base", body: "body",
		unauthorized: `{"message":"invalid username, password or token"}`, existsCode: http.StatusConflict,
		exists:   `{"message":"pull request already exists for these targets"}`,
		identify: func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, `{"version":"1.25.5"}`) },
		matches:  func(q url.Values, _ Pull) bool { return q.Get("state") == "open" },
		render:   renderPull,
	}
}

// renderPull serves GitHub and Gitea, whose answers agree in the fields that matter here.
func renderPull(site string, number int, p Pull) string {
	state, merger := p.State, "null"
	if p.State == "merged" {
		state, merger = "closed", fmt.Sprintf(`{"login":%q}`, p.By)
	}
	side := func(ref string, repo int) string {
		return fmt.Sprintf(`{"ref":%q,"sha":"0","repo_id":%d,"repo":{"id":%[2]d}}`, ref, repo)
	}
	return fmt.Sprintf(`{"number":%d,"html_url":"%s/%s/pull/%[1]d","state":%[4]q,`+
		`"merged":%t,"merged_by":%s,"head":%s,"base":%s}`,
		number, site, Path, state, p.State == "merged", merger, side(p.Head, p.repoID()), side(p.Base, 1))
}

func renderMergeRequest(site string, number int, p Pull) string {
	state, role := "opened", "author"
	if p.State != "open" {
		state, role = p.State, map[string]string{"merged": "merge_user", "closed": "closed_by"}[p.State]
	}
	return fmt.Sprintf(`{"id":%d,"iid":%d,"web_url":"%s/%s/-/merge_requests/%[2]d","state":%[5]q,`+
		`%q:{"username":%q},"source_branch":%q,"target_branch":%q,"source_project_id":%d,"target_project_id":1}`,
		1000+number, number, site, Path, state, role, p.By, p.Head, p.Base, p.repoID())
}

func (p Pull) repoID() int {
	if p.Fork {
		return 2
	}
	return 1
}
