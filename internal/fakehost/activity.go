package fakehost

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// The accounts. Owner has the token. Owner and Maintainer may write, and Reader is a member who may not.
const (
	Owner      = "owner"
	Maintainer = "maintainer"
	Reader     = "reader"
	Stranger   = "stranger"
)

func accountID(login string) int {
	return 1 + slices.Index([]string{Owner, Maintainer, Reader, Stranger}, login)
}

// IssueNumber is that of the one issue. All other numbers are pull requests, which share one list of comments.
const IssueNumber = 7

// Comment is a comment, a review's text, or a remark on a line. Its id is its place in the list, from 1.
type Comment struct {
	Author, Body string
	// Review marks a review's own text. File and Line are set for a remark.
	Review bool
	File   string
	Line   int
	// Thread is the id of the remark that it replies to.
	Thread int
}

// Job is a CI job that has failed. Its id is its place in the list, from 1.
type Job struct{ Commit, Name, Log string }

// activity is what people and CI have added, on GitHub or GitLab. Tests of Gitea's use the real one.
type activity struct {
	issue    Comment
	comments []Comment
	jobs     []Job
	// unchanged counts the conditional requests that were answered with 304.
	unchanged int
}

// SetIssue writes the issue. Its first line is the title.
func (s *Server) SetIssue(issue Comment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.issue = issue
}

// Write adds comments, all at one instant.
func (s *Server) Write(comments ...Comment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.comments = append(s.comments, comments...)
}

// Edit replaces the text of the comment with that id.
func (s *Server) Edit(id int, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.comments[id-1].Body = body
}

// Comments gives a copy of the comments.
func (s *Server) Comments() []Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.comments)
}

// Fail adds a failed job.
func (s *Server) Fail(job Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs = append(s.jobs, job)
}

// Unchanged counts the requests that were answered with 304.
func (s *Server) Unchanged() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unchanged
}

// quoted gives a JSON string.
func quoted(s string) string {
	data, _ := json.Marshal(s)
	return string(data)
}

// written gives the time of the comment with that id.
func written(id int) string { return fmt.Sprintf(`"2020-01-01T00:%02d:%02dZ"`, id/60, id%60) }

// page answers with one page of items, in the place of %s in frame, and honours If-None-Match.
func (s *Server) page(w http.ResponseWriter, r *http.Request, frame string, items []string) {
	query := r.URL.Query()
	size, _ := strconv.Atoi(cmp.Or(query.Get("per_page"), "20"))
	page, _ := strconv.Atoi(cmp.Or(query.Get("page"), "1"))
	body := fmt.Sprintf(frame, strings.Join(items[min(len(items), (page-1)*size):min(len(items), page*size)], ","))
	// The tag covers only the body, so a full page keeps its tag when another follows it.
	tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256([]byte(body)))
	w.Header().Set("ETag", tag)
	if r.Header.Get("If-None-Match") == tag {
		s.unchanged++
		w.WriteHeader(http.StatusNotModified)
		return
	}
	if page*size < len(items) {
		query.Set("page", strconv.Itoa(page+1))
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.URL, r.URL.EscapedPath(), query.Encode()))
		w.Header().Set("X-Next-Page", strconv.Itoa(page+1))
	}
	answer(w, http.StatusOK, body)
}

// post adds a comment of the token's user.
func (s *Server) post(w http.ResponseWriter, r *http.Request, thread int) {
	var sent struct {
		Body   string `json:"body"`
		Thread int    `json:"in_reply_to"`
	}
	if json.NewDecoder(r.Body).Decode(&sent) != nil || sent.Body == "" {
		answer(w, http.StatusUnprocessableEntity, `{"message":"Validation Failed"}`)
		return
	}
	comment := Comment{Author: Owner, Body: sent.Body, Thread: cmp.Or(thread, sent.Thread)}
	if comment.Thread > len(s.comments) {
		notFound(w)
		return
	}
	if comment.Thread > 0 {
		comment.File, comment.Line = s.comments[comment.Thread-1].File, s.comments[comment.Thread-1].Line
	}
	s.comments = append(s.comments, comment)
	answer(w, http.StatusCreated, fmt.Sprintf(`{"id":%d}`, len(s.comments)))
}

func pathNumber(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.PathValue(name))
	return n
}

func notFound(w http.ResponseWriter) { answer(w, http.StatusNotFound, `{"message":"Not Found"}`) }
