package host

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-github/v93/github"
)

type gitHub struct {
	client      *github.Client
	owner, name string
	from        *fork
	web         *http.Client
	api         *url.URL
}

func newGitHub(p project, web *http.Client, from *fork) (api, error) {
	client, err := github.NewClient(github.WithHTTPClient(web), github.WithURLs(new(p.apiURL().String()), nil),
		github.WithDisableRateLimitCheck())
	owner, name := p.ownerAndName()
	return gitHub{client, owner, name, from, web, p.apiURL()}, err
}

func (g gitHub) repository(ctx context.Context) (Repository, error) {
	repo, _, err := g.client.Repositories.Get(ctx, g.owner, g.name)
	return Repository{repo.GetID(), repo.GetFullName(), repo.GetDefaultBranch(), repo.GetParent().GetFullName()}, err
}

func (g gitHub) list(ctx context.Context, head string, page int) ([]Pull, int, error) {
	filter := g.owner + ":" + head
	if g.from != nil {
		filter = g.from.qualify(head)
	}
	all, resp, err := g.client.PullRequests.List(ctx, g.owner, g.name, &github.PullRequestListOptions{
		State: "open", Head: filter, ListOptions: github.ListOptions{Page: page, PerPage: pageSize},
	})
	if err != nil {
		return nil, 0, err
	}
	var pulls []Pull
	for _, p := range all {
		if p.GetHead().GetRef() == head && g.from.holds(p.GetHead().GetRepo().GetID(), p.GetBase().GetRepo().GetID()) {
			pulls = append(pulls, gitHubPull(p))
		}
	}
	return pulls, resp.NextPage, nil
}

func (g gitHub) get(ctx context.Context, number int64) (Pull, error) {
	p, _, err := g.client.PullRequests.Get(ctx, g.owner, g.name, int(number))
	return gitHubPull(p), err
}

func (g gitHub) create(ctx context.Context, r Request) (Pull, error) {
	request := github.CreatePullRequest{Title: &r.Title, Head: g.from.qualify(r.Head), Base: r.Base, Body: &r.Body}
	if g.from != nil {
		// Where one organisation owns both, its name does not tell them apart.
		if owner, _ := g.from.ownerAndName(); strings.EqualFold(owner, g.owner) {
			request.HeadRepo = &g.from.path
		}
	}
	p, _, err := g.client.PullRequests.Create(ctx, g.owner, g.name, request)
	return gitHubPull(p), err
}

func (g gitHub) describe(ctx context.Context, number int64, body string) (Pull, error) {
	p, _, err := g.client.PullRequests.Edit(ctx, g.owner, g.name, int(number), &github.PullRequest{Body: &body})
	return gitHubPull(p), err
}

func gitHubPull(p *github.PullRequest) Pull {
	pull := Pull{Number: int64(p.GetNumber()), URL: p.GetHTMLURL(), State: Open, Base: p.GetBase().GetRef()}
	if p.GetMerged() || !p.GetMergedAt().IsZero() {
		pull.State, pull.By = Merged, p.GetMergedBy().GetLogin()
	} else if p.GetState() == "closed" {
		pull.State = Closed
	}
	return pull
}
