package host

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v93/github"

	"github.com/autosure/autosure/state/text"
)

func gitHubPages[T any](read func(github.ListOptions) ([]T, *github.Response, error)) ([]T, error) {
	return allPages(func(page int) ([]T, int, error) {
		items, resp, err := read(github.ListOptions{Page: page, PerPage: longPage})
		if err != nil {
			return nil, 0, err
		}
		return items, nextPage(page, len(items), resp.NextPage), nil
	})
}

func gitHubUser(u *github.User) User { return User{u.GetID(), u.GetLogin()} }

func (g gitHub) issue(ctx context.Context, number int64) (Issue, error) {
	found, _, err := g.client.Issues.Get(ctx, g.owner, g.name, int(number))
	if err != nil {
		return Issue{}, err
	}
	comments, err := g.conversation(ctx, number)
	return Issue{
		Number: number, URL: found.GetHTMLURL(), Title: found.GetTitle(), Body: found.GetBody(),
		Author: gitHubUser(found.User), Comments: comments, isPull: found.IsPullRequest(),
	}, err
}

func (g gitHub) conversation(ctx context.Context, number int64) (comments []Comment, err error) {
	all, err := gitHubPages(func(page github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
		options := &github.IssueListCommentsOptions{ListOptions: page}
		return g.client.Issues.ListComments(ctx, g.owner, g.name, int(number), options)
	})
	for _, c := range all {
		comments = append(comments, Comment{
			Key: fmt.Sprint("comment-", c.GetID()), Author: gitHubUser(c.User), Body: c.GetBody(),
			Written: c.GetCreatedAt().Time,
		})
	}
	return comments, err
}

func (g gitHub) comments(ctx context.Context, pull int64) ([]Comment, error) {
	comments, err := g.conversation(ctx, pull)
	if err != nil {
		return nil, err
	}
	reviews, err := gitHubPages(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return g.client.PullRequests.ListReviews(ctx, g.owner, g.name, int(pull), &page)
	})
	if err != nil {
		return nil, err
	}
	states := map[int64]string{}
	for _, r := range reviews {
		states[r.GetID()] = r.GetState()
		if r.GetState() != "PENDING" {
			comments = append(comments, Comment{
				Key: fmt.Sprint("review-", r.GetID()), Author: gitHubUser(r.User), Body: r.GetBody(),
				Written: r.GetSubmittedAt().Time, Settled: r.GetState() == "DISMISSED",
			})
		}
	}
	remarks, err := gitHubPages(func(page github.ListOptions) ([]*github.PullRequestComment, *github.Response, error) {
		options := &github.PullRequestListCommentsOptions{ListOptions: page}
		return g.client.PullRequests.ListComments(ctx, g.owner, g.name, int(pull), options)
	})
	for _, c := range remarks {
		state := states[c.GetPullRequestReviewID()]
		if state == "PENDING" {
			continue
		}
		line := cmp.Or(c.GetLine(), c.GetOriginalLine()) // an outdated remark has only the second
		if c.GetSide() == "LEFT" {
			line = -line
		}
		comments = append(comments, Comment{
			Key: fmt.Sprint("remark-", c.GetID()), Author: gitHubUser(c.User), Body: c.GetBody(),
			Written: c.GetCreatedAt().Time, Thread: fmt.Sprint(cmp.Or(c.GetInReplyTo(), c.GetID())),
			File: c.GetPath(), Line: line, Settled: state == "DISMISSED",
		})
	}
	return comments, err
}

func (g gitHub) reply(ctx context.Context, pull int64, thread, body string) (err error) {
	if first, _ := strconv.ParseInt(thread, 10, 64); first != 0 {
		_, _, err = g.client.PullRequests.CreateCommentInReplyTo(ctx, g.owner, g.name, int(pull), body, first)
		return err
	}
	_, _, err = g.client.Issues.CreateComment(ctx, g.owner, g.name, int(pull), github.IssueCommentRequest{Body: body})
	return err
}

func (g gitHub) mayWrite(ctx context.Context, user User, pull int64) (bool, error) {
	if strings.EqualFold(user.Login, g.owner) {
		return true, nil
	}
	level, _, err := g.client.Repositories.GetPermissionLevel(ctx, g.owner, g.name, url.PathEscape(user.Login))
	switch {
	case refusedWith(err, http.StatusNotFound):
		return false, nil
	case refusedWith(err, http.StatusForbidden):
		return g.reviewedAsWriter(ctx, user, pull)
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", err // maintain reads as write
}

const reviewersQuery = `query($owner: String!, $name: String!, $pull: Int!, $author: String!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $pull) {
    reviews(author: $author, last: 1) { nodes { authorCanPushToRepository } } } } }`

// reviewedAsWriter is for a token that cannot push, as from a fork. GitHub tells it the access of reviewers only.
func (g gitHub) reviewedAsWriter(ctx context.Context, user User, pull int64) (bool, error) {
	if pull == 0 {
		return false, ErrAccessUnknown
	}
	type variables struct {
		Owner  string `json:"owner"`
		Name   string `json:"name"`
		Pull   int64  `json:"pull"`
		Author string `json:"author"`
	}
	query, err := json.Marshal(struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{reviewersQuery, variables{g.owner, g.name, pull, user.Login}})
	if err != nil {
		return false, err
	}
	data, _, err := exchange(ctx, g.web, http.MethodPost, g.api.JoinPath("../graphql"), query)
	if err != nil && !withheld(err) {
		return false, err
	}
	var answer struct {
		Data struct {
			Repository struct {
				PullRequest struct {
					Reviews struct {
						Nodes []struct{ AuthorCanPushToRepository bool }
					}
				}
			}
		}
	}
	_ = json.Unmarshal(data, &answer) // A refusal leaves it empty.
	for _, review := range answer.Data.Repository.PullRequest.Reviews.Nodes {
		return review.AuthorCanPushToRepository, nil
	}
	return false, ErrAccessUnknown
}

// checks reads check runs and commit statuses. A fine-grained token may be allowed only one of the two.
func (g gitHub) checks(ctx context.Context, _ int64, commit string) (checks []Check, err error) {
	runs, runsErr := gitHubPages(func(page github.ListOptions) ([]*github.CheckRun, *github.Response, error) {
		options := &github.ListCheckRunsOptions{Filter: new("latest"), ListOptions: page}
		found, resp, err := g.client.Checks.ListCheckRunsForRef(ctx, g.owner, g.name, commit, options)
		return cmp.Or(found, &github.ListCheckRunsResults{}).CheckRuns, resp, err
	})
	if runsErr != nil && !withheld(runsErr) {
		return nil, runsErr
	}
	for _, run := range runs {
		said := []string{run.GetOutput().GetTitle(), run.GetOutput().GetSummary(), run.GetOutput().GetText()}
		check := Check{Name: run.GetName(), Pending: run.GetStatus() != "completed", Summary: strings.Join(said, "\n")}
		if run.GetApp().GetSlug() == "github-actions" {
			check.job = run.GetID() // a job and its check run have one id
		}
		if check.Pending || slices.Contains([]string{"failure", "timed_out"}, run.GetConclusion()) {
			checks = append(checks, check)
		}
	}
	statuses, err := gitHubPages(func(page github.ListOptions) ([]*github.RepoStatus, *github.Response, error) {
		found, resp, err := g.client.Repositories.GetCombinedStatus(ctx, g.owner, g.name, commit, &page)
		return cmp.Or(found, &github.CombinedStatus{}).Statuses, resp, err
	})
	if withheld(err) && runsErr == nil {
		return checks, nil
	}
	for _, s := range statuses {
		if s.GetState() != "success" {
			pending := s.GetState() == "pending"
			checks = append(checks, Check{Name: s.GetContext(), Pending: pending, Summary: s.GetDescription()})
		}
	}
	return checks, err
}

func (g gitHub) log(ctx context.Context, _ string, check Check) (string, error) {
	if check.job == 0 {
		return "", nil
	}
	path := fmt.Sprintf("repos/%s/%s/actions/jobs/%d/logs", g.owner, g.name, check.job)
	log, _, err := exchange(ctx, g.web, http.MethodGet, g.api.JoinPath(path), nil)
	return actionsLog(log), err
}

var timestamps = text.LazyRegexp(`(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z ?`)

// actionsLog gives a job's log up to its last error, since the steps that clean up come after that.
func actionsLog(data []byte) string {
	log := text.Decode(data)
	if at := strings.LastIndex(log, "##[error]"); at >= 0 {
		line, _, _ := strings.Cut(log[at:], "\n")
		log = log[:at] + line
	}
	return timestamps().ReplaceAllString(text.Tail(log, 1<<20), "")
}
