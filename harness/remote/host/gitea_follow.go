package host

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/autosure/autosure/state/text"
)

// giteaPages reads until a page brings nothing new. Several of Gitea's lists name no next page, one ignores
// the page that is asked for, and the server chooses how long a page is.
func giteaPages[T any](id func(T) int64, read func(sdk.ListOptions) ([]T, *sdk.Response, error)) ([]T, error) {
	seen := map[int64]bool{}
	return allPages(func(page int) (fresh []T, next int, err error) {
		items, resp, err := read(sdk.ListOptions{Page: page, PageSize: pageSize})
		if err != nil {
			return nil, 0, err
		}
		for _, item := range items {
			if !seen[id(item)] {
				seen[id(item)], fresh, next = true, append(fresh, item), page+1
			}
		}
		if resp != nil && resp.Header.Get("X-Total-Count") == strconv.Itoa(len(seen)) {
			next = 0
		}
		return fresh, next, nil
	})
}

// giteaUser gives nobody for text that was imported from another host, which carries the importer's account.
func giteaUser(u *sdk.User, originalAuthor string) User {
	if u == nil || u.ID <= 0 || originalAuthor != "" {
		return User{}
	}
	return User{u.ID, u.UserName}
}

func (g gitea) issue(ctx context.Context, number int64) (Issue, error) {
	found, _, err := g.with(ctx).GetIssue(g.owner, g.name, number)
	if err != nil {
		return Issue{}, err
	}
	comments, err := g.conversation(ctx, number)
	return Issue{
		Number: number, URL: found.HTMLURL, Title: found.Title, Body: found.Body, Comments: comments,
		Author: giteaUser(found.Poster, found.OriginalAuthor), isPull: found.PullRequest != nil,
	}, err
}

func (g gitea) conversation(ctx context.Context, number int64) (comments []Comment, err error) {
	id := func(c *sdk.Comment) int64 { return c.ID }
	all, err := giteaPages(id, func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		return g.with(ctx).ListIssueComments(g.owner, g.name, number, sdk.ListIssueCommentOptions{ListOptions: page})
	})
	for _, c := range all {
		comments = append(comments, Comment{
			Key: fmt.Sprint("comment-", c.ID), Author: giteaUser(c.Poster, c.OriginalAuthor), Body: c.Body,
			Written: c.Created,
		})
	}
	return comments, err
}

// comments gives no threads. Gitea can add to one only through a review, which would also publish
// the draft review of the token's user.
func (g gitea) comments(ctx context.Context, pull int64) ([]Comment, error) {
	comments, err := g.conversation(ctx, pull)
	if err != nil {
		return nil, err
	}
	id := func(r *sdk.PullReview) int64 { return r.ID }
	reviews, err := giteaPages(id, func(page sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return g.with(ctx).ListPullReviews(g.owner, g.name, pull, sdk.ListPullReviewsOptions{ListOptions: page})
	})
	for _, r := range reviews {
		if r.State == sdk.ReviewStatePending || r.State == sdk.ReviewStateRequestReview {
			continue
		}
		// Dismissed says nothing here: Gitea also sets it on a reviewer's earlier verdict when they give another.
		comments = append(comments, Comment{
			Key: fmt.Sprint("review-", r.ID), Author: giteaUser(r.Reviewer, ""), Body: r.Body, Written: r.Submitted,
		})
		if len(g.inline[r.ID]) != r.CodeCommentsCount {
			remarks, _, err := g.with(ctx).ListPullReviewComments(g.owner, g.name, pull, r.ID)
			if err != nil {
				return nil, err
			}
			g.inline[r.ID] = remarks
		}
		for _, c := range g.inline[r.ID] {
			comments = append(comments, Comment{
				Key: fmt.Sprint("remark-", c.ID), Author: giteaUser(c.Reviewer, ""), Body: c.Body, Written: c.Created,
				File: c.Path, Line: cmp.Or(int(c.LineNum), -int(c.OldLineNum)), Settled: c.Resolver != nil,
			})
		}
	}
	return comments, err
}

func (g gitea) reply(ctx context.Context, pull int64, _, body string) error {
	_, _, err := g.with(ctx).CreateIssueComment(g.owner, g.name, pull, sdk.CreateIssueCommentOption{Body: body})
	return err
}

func giteaWrites(mode sdk.AccessMode) bool {
	return mode == sdk.AccessModeWrite || mode == sdk.AccessModeAdmin || mode == sdk.AccessModeOwner
}

func (g gitea) mayWrite(ctx context.Context, user User, _ int64) (bool, error) {
	found, _, err := g.with(ctx).CollaboratorPermission(g.owner, g.name, user.Login)
	switch {
	case refusedWith(err, http.StatusNotFound):
		return false, nil
	case refusedWith(err, http.StatusForbidden):
		return g.assignableAsWriter(ctx, user)
	}
	return err == nil && found != nil && giteaWrites(found.Permission), err
}

// assignableAsWriter is for a token that is no admin's. Issues can be assigned to those who may write,
// and to the members of the repository's teams, so that settles it unless a team may only read the code.
func (g gitea) assignableAsWriter(ctx context.Context, user User) (bool, error) {
	assignees, _, err := g.with(ctx).GetAssignees(g.owner, g.name)
	if withheld(err) {
		return false, ErrAccessUnknown
	}
	if err != nil || !slices.ContainsFunc(assignees, func(u *sdk.User) bool { return u.ID == user.ID }) {
		return false, err
	}
	teams, _, err := g.with(ctx).GetRepoTeams(g.owner, g.name)
	if refusedWith(err, http.StatusMethodNotAllowed) { // a person owns it
		return true, nil
	}
	if withheld(err) {
		return false, ErrAccessUnknown
	}
	writers := slices.DeleteFunc(slices.Clone(teams), func(team *sdk.Team) bool {
		administers := team.Permission == sdk.AccessModeAdmin || team.Permission == sdk.AccessModeOwner
		return !administers && !giteaWrites(sdk.AccessMode(team.UnitsMap["repo.code"]))
	})
	if err != nil || len(writers) == len(teams) {
		return err == nil, err
	}
	for _, team := range writers { // A team shows its members only to them.
		if _, _, err := g.with(ctx).GetTeamMember(team.ID, user.Login); !withheld(err) {
			return err == nil, err
		}
	}
	return false, ErrAccessUnknown
}

func (g gitea) checks(ctx context.Context, _ int64, commit string) (checks []Check, err error) {
	id := func(s *sdk.Status) int64 { return s.ID }
	statuses, err := giteaPages(id, func(page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		return g.with(ctx).ListStatuses(g.owner, g.name, commit, sdk.ListStatusesOption{ListOptions: page})
	})
	slices.SortFunc(statuses, func(a, b *sdk.Status) int { return cmp.Compare(b.ID, a.ID) })
	seen := map[string]bool{}
	for _, s := range statuses {
		pending := s.State == sdk.StatusPending
		if !seen[s.Context] && (pending || s.State == sdk.StatusFailure || s.State == sdk.StatusError) {
			checks = append(checks, Check{Name: s.Context, Pending: pending, Summary: s.Description, page: s.TargetURL})
		}
		seen[s.Context] = true
	}
	return checks, err
}

var giteaJobPage = text.LazyRegexp(`/actions/runs/\d+/jobs/\d+$`)

// log gives that of the Actions job whose page a status points to. Gitea 1.25 lists runs only to a repository's
// owners. Others get what the job's page offers for download, which takes no token, and so a public repository.
func (g gitea) log(ctx context.Context, commit string, check Check) (string, error) {
	page := giteaJobPage().FindString(check.page)
	if page == "" {
		return "", nil
	}
	log, err := g.listedLog(ctx, commit, page)
	if !withheld(err) {
		return log, err
	}
	data, contentType, err := exchange(ctx, g.web, http.MethodGet, g.site.JoinPath(g.owner, g.name, page, "logs"), nil)
	if !strings.HasPrefix(contentType, "text/plain") { // a page that asks to sign in
		return "", err
	}
	return actionsLog(data), err
}

func (g gitea) listedLog(ctx context.Context, commit, page string) (string, error) {
	runID := func(r *sdk.ActionWorkflowRun) int64 { return r.ID }
	runs, err := giteaPages(runID, func(page sdk.ListOptions) ([]*sdk.ActionWorkflowRun, *sdk.Response, error) {
		options := sdk.ListRepoActionRunsOptions{HeadSHA: commit, ListOptions: page}
		found, resp, err := g.with(ctx).ListRepoActionRuns(g.owner, g.name, options)
		return cmp.Or(found, &sdk.ActionWorkflowRunsResponse{}).WorkflowRuns, resp, err
	})
	for _, run := range runs {
		jobID := func(j *sdk.ActionWorkflowJob) int64 { return j.ID }
		jobs, err := giteaPages(jobID, func(page sdk.ListOptions) ([]*sdk.ActionWorkflowJob, *sdk.Response, error) {
			options := sdk.ListRepoActionJobsOptions{ListOptions: page}
			found, resp, err := g.with(ctx).ListRepoActionRunJobs(g.owner, g.name, run.ID, options)
			return cmp.Or(found, &sdk.ActionWorkflowJobsResponse{}).Jobs, resp, err
		})
		if err != nil {
			return "", err
		}
		for _, job := range jobs {
			if strings.HasSuffix(job.HTMLURL, page) {
				log, _, err := g.with(ctx).GetRepoActionJobLogs(g.owner, g.name, job.ID)
				return actionsLog(log), err
			}
		}
	}
	return "", err
}
