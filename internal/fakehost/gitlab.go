package fakehost

import (
	"fmt"
	"net/http"
	"strings"
)

func gitLabUser(login string) string {
	return fmt.Sprintf(`{"id":%d,"username":%q}`, accountID(login), login)
}

func (s *Server) serveGitLab(mux *http.ServeMux) {
	for route, handler := range map[string]http.HandlerFunc{
		"GET /issues/{n}":                     s.gitLabIssue,
		"GET /issues/{n}/notes":               s.gitLabNotes,
		"GET /merge_requests/{n}/discussions": s.gitLabDiscussions,
		"GET /members/all/{id}":               gitLabMember,
		"POST /merge_requests/{n}/notes":      func(w http.ResponseWriter, r *http.Request) { s.post(w, r, 0) },
		"POST /merge_requests/{n}/discussions/{id}/notes": func(w http.ResponseWriter, r *http.Request) {
			s.post(w, r, pathNumber(r, "id"))
		},
	} {
		mux.HandleFunc(strings.Replace(route, " ", " "+s.repo, 1), s.guard(handler))
	}
	// A pipeline names its project by id.
	const commits = "GET /api/v4/projects/1/repository/commits/{sha}"
	mux.HandleFunc(commits, s.guard(func(w http.ResponseWriter, r *http.Request) {
		source := strings.TrimPrefix(r.PathValue("sha"), mergePrefix)
		answer(w, http.StatusOK, fmt.Sprintf(`{"parent_ids":["0",%q]}`, source))
	}))
	mux.HandleFunc(commits+"/statuses", s.guard(s.gitLabStatuses))
	mux.HandleFunc("GET /api/v4/projects/1/jobs/{id}/trace", s.guard(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "\x1b[31;1m"+s.jobs[pathNumber(r, "id")-1].Log+"\x1b[0;m\n")
	}))
}

// mergePrefix makes the name of the merge that a pipeline tests from that of the branch's commit.
const mergePrefix = "merge-of-"

// pipeline gives a merge request's head_pipeline, which stays that of the last failure after a push.
func (s *Server) pipeline() string {
	if len(s.jobs) == 0 {
		return "null"
	}
	return fmt.Sprintf(`{"id":5,"project_id":1,"status":"failed","sha":%q}`, mergePrefix+s.jobs[len(s.jobs)-1].Commit)
}

func (s *Server) gitLabStatuses(w http.ResponseWriter, r *http.Request) {
	items := []string{
		`{"id":998,"name":"success","status":"success"}`,
		`{"id":999,"name":"optional","status":"failed","allow_failure":true}`,
	}
	for i, job := range s.jobs {
		if mergePrefix+job.Commit == r.PathValue("sha") {
			items = append(items, fmt.Sprintf(`{"id":%d,"name":%q,"status":"failed"}`, i+1, job.Name))
		}
	}
	s.page(w, r, "[%s]", items)
}

func (s *Server) gitLabIssue(w http.ResponseWriter, r *http.Request) {
	if pathNumber(r, "n") != IssueNumber {
		notFound(w)
		return
	}
	title, body, _ := strings.Cut(s.issue.Body, "\n")
	answer(w, http.StatusOK, fmt.Sprintf(
		`{"id":70,"iid":%d,"web_url":"%s/%s/-/issues/%[1]d","title":%[4]s,"description":%s,"author":%s}`,
		IssueNumber, s.URL, Path, quoted(title), quoted(body), gitLabUser(s.issue.Author)))
}

func gitLabNote(id int, c Comment) string {
	position := "null"
	if c.File != "" {
		position = fmt.Sprintf(`{"new_path":%q,"new_line":%d}`, c.File, c.Line)
	}
	return fmt.Sprintf(`{"id":%d,"author":%s,"body":%s,"created_at":%s,"position":%s}`,
		id, gitLabUser(c.Author), quoted(c.Body), written(id), position)
}

func (s *Server) gitLabNotes(w http.ResponseWriter, r *http.Request) {
	var items []string
	for i, c := range s.comments {
		items = append([]string{gitLabNote(i+1, c)}, items...) // newest first
	}
	s.page(w, r, "[%s]", items)
}

func (s *Server) gitLabDiscussions(w http.ResponseWriter, r *http.Request) {
	unwanted := `{"id":"%s","individual_note":true,` +
		`"notes":[{"id":999,"author":%s,"body":"write no to %[1]s",%[1]q:true}]}`
	items := []string{
		fmt.Sprintf(unwanted, "system", gitLabUser(Maintainer)),
		fmt.Sprintf(unwanted, "internal", gitLabUser(Maintainer)),
	}
	for i, first := range s.comments {
		var notes []string
		for j, c := range s.comments {
			if j == i || c.Thread == i+1 {
				notes = append(notes, gitLabNote(j+1, c))
			}
		}
		if first.Thread == 0 {
			items = append(items, fmt.Sprintf(`{"id":"%d","individual_note":%t,"notes":[%s]}`,
				i+1, first.File == "", strings.Join(notes, ",")))
		}
	}
	s.page(w, r, "[%s]", items)
}

func gitLabMember(w http.ResponseWriter, r *http.Request) {
	level := map[int]int{accountID(Owner): 50, accountID(Maintainer): 30, accountID(Reader): 20}[pathNumber(r, "id")]
	if level == 0 {
		notFound(w)
		return
	}
	answer(w, http.StatusOK, fmt.Sprintf(`{"access_level":%d}`, level))
}
