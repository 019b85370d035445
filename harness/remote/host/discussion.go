package host

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// User is an account. A deleted one has no login.
type User struct {
	ID    int64
	Login string
}

// Comment is text that somebody wrote on an issue or a pull request: a comment, a review, or a remark on a line.
type Comment struct {
	// Key tells it from the others of its pull request.
	Key string
	// Wording is a key that also changes with an edit. On Gitea it does not, because there a member who cannot push
	// may edit anybody's comment, and the API does not say who did.
	Wording string
	Author  User
	Body    string
	Written time.Time
	// Thread is where a reply goes. It is empty for the pull request's main conversation.
	Thread string
	// File and Line are set for a remark on the diff. Line is zero for a whole file, and negative for a removed line.
	File string
	Line int
	// Settled says that a person has resolved or dismissed it.
	Settled bool
}

// Issue is an issue with its comments.
type Issue struct {
	Number           int64
	URL, Title, Body string
	Author           User
	Comments         []Comment
	isPull           bool
}

// ErrAccessUnknown says that a host does not tell this token whether a user may write.
var ErrAccessUnknown = fact.Error("the host does not tell this token who has write access")

// Comments gives what has text on a pull request, oldest first. Drafts and internal notes are left out.
func (h *Host) Comments(ctx context.Context, pull int64) ([]Comment, error) {
	comments, err := h.api.comments(ctx, pull)
	for i, c := range comments {
		comments[i].Wording = c.Key
		if h.Kind != Gitea {
			comments[i].Wording += fmt.Sprintf(" %.8x", sha256.Sum256([]byte(c.Body)))
		}
	}
	return inOrder(comments), h.explain(fact.Of("read the comments of pull request {1}", pull), err)
}

func inOrder(comments []Comment) []Comment {
	comments = slices.DeleteFunc(comments, func(c Comment) bool { return strings.TrimSpace(c.Body) == "" })
	slices.SortStableFunc(comments, func(a, b Comment) int { return a.Written.Compare(b.Written) })
	return comments
}

// Reply adds a comment to a thread of a pull request, or to the main conversation if that thread takes none.
// After an error it may have been added all the same.
func (h *Host) Reply(ctx context.Context, pull int64, thread, body string) error {
	err := h.api.reply(ctx, pull, thread, body)
	if thread != "" && refusedWith(err, http.StatusBadRequest, http.StatusNotFound, http.StatusUnprocessableEntity) {
		err = h.api.reply(ctx, pull, "", body)
	}
	return h.explain(fact.Of("comment on pull request {1}", pull), err)
}

// MayWrite reports whether a user can push to the repository, or to the fork that its pull requests come from.
// pull is the one that they wrote on, or zero.
func (h *Host) MayWrite(ctx context.Context, user User, pull int64) (bool, error) {
	if user.Login == "" {
		return false, nil
	}
	may, err := h.api.mayWrite(ctx, user, pull)
	if err != nil && !errors.Is(err, ErrAccessUnknown) {
		return false, h.explain(fact.Of("learn who has write access"), err)
	}
	if may || h.fork == nil {
		return may, err
	}
	inFork, forkErr := h.fork.MayWrite(ctx, user, 0)
	if inFork || forkErr != nil {
		return inFork, forkErr
	}
	return false, err
}

// Issue reads the issue that a number or an address names.
func (h *Host) Issue(ctx context.Context, typed string) (Issue, error) {
	path, number, ok := h.parseIssue(typed)
	if !ok {
		return Issue{}, fault.Usage("{1} is not an issue on {2}; give its number, or its address there",
			fact.Quoted(text.Line(typed, 100)), h.project.site.Host)
	}
	owner := h
	if !h.Is(path) {
		var err error
		owner, err = h.at(path, nil)
		if err != nil {
			return Issue{}, err
		}
	}
	issue, err := owner.api.issue(ctx, number)
	switch {
	case withheld(err):
		err = fault.Usage("{1} has no issue {2} that the token from {3} may read; check the number",
			owner, number, h.TokenSource)
	case err != nil:
		err = owner.explain(fact.Of("read issue {1}", number), err)
	case issue.isPull:
		err = fault.Usage("{1} is a pull request of {2}; give the number of an issue", number, owner)
	}
	issue.Comments = inOrder(issue.Comments)
	return issue, err
}

// Reference gives the words by which a pull request of this repository names an issue, or "" for another site's.
func (h *Host) Reference(issue string) string {
	path, number, ok := h.parseIssue(issue)
	switch {
	case !ok:
		return ""
	case h.Is(path), strings.EqualFold(path, h.named):
		path = ""
	}
	return fmt.Sprintf("%s#%d", path, number)
}

var issuePath = text.LazyRegexp(`^/([\w.-]+(?:/[\w.-]+)+?)(?:/-)?/(?:issues|work_items)/(\d+)/?$`)

func (h *Host) parseIssue(typed string) (path string, number int64, ok bool) {
	path, digits := h.project.path, strings.TrimPrefix(strings.TrimSpace(text.Fold(typed)), "#")
	address, err := url.Parse(strings.TrimSpace(typed))
	if err == nil && strings.EqualFold(address.Hostname(), h.project.site.Hostname()) {
		match := issuePath().FindStringSubmatch(strings.TrimPrefix(address.Path, h.project.site.Path))
		if match == nil || strings.Contains(match[1], "..") {
			return "", 0, false
		}
		path, digits = match[1], match[2]
	}
	number, err = strconv.ParseInt(digits, 10, 32)
	return path, number, err == nil && number > 0
}

// longPage is the most items that GitHub and GitLab put on a page.
const longPage = 100

// nextPage looks past a full page even if that names no next one. Unchanged, it comes with its old headers.
func nextPage(page, items, named int) int {
	if items == longPage {
		return page + 1
	}
	return named
}

// allPages gathers a list. read gives one page, and the number of the next or 0.
func allPages[T any](read func(page int) (items []T, next int, err error)) (all []T, err error) {
	page := 1
	for range maxPages {
		items, next, err := read(page)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if next <= page {
			return all, nil
		}
		page = next
	}
	return nil, fact.Error("the list has more than {1} pages", maxPages)
}
