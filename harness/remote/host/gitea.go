package host

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	sdk "code.gitea.io/sdk/gitea"
)

type gitea struct {
	client      *sdk.Client
	owner, name string
	from        *fork
	web         *http.Client
	site        *url.URL
	// inline holds the comments of the reviews that were read, since each costs a request.
	inline map[int64][]*sdk.PullReviewComment
}

func newGitea(p project, web *http.Client, from *fork) (api, error) {
	// Forgejo numbers its versions in its own way, so the library must not compare them.
	client, err := sdk.NewClient(p.site.String(), sdk.SetHTTPClient(web), sdk.SetGiteaVersion(""))
	owner, name := p.ownerAndName()
	return gitea{client, owner, name, from, web, p.site, map[int64][]*sdk.PullReviewComment{}}, err
}

// with hands the library a context, which it takes per client and not per call.
func (g gitea) with(ctx context.Context) *sdk.Client {
	g.client.SetContext(ctx)
	return g.client
}

func (g gitea) repository(ctx context.Context) (Repository, error) {
	repo, _, err := g.with(ctx).GetRepo(g.owner, g.name)
	if err != nil {
		return Repository{}, err
	}
	return Repository{repo.ID, repo.FullName, repo.DefaultBranch, cmp.Or(repo.Parent, &sdk.Repository{}).FullName}, nil
}

func (g gitea) list(ctx context.Context, head string, page int) ([]Pull, int, error) {
	all, resp, err := g.with(ctx).ListRepoPullRequests(g.owner, g.name, sdk.ListPullRequestsOptions{
		State: sdk.StateOpen, ListOptions: sdk.ListOptions{Page: page, PageSize: pageSize},
	})
	if err != nil {
		return nil, 0, err
	}
	var pulls []Pull
	for _, p := range all {
		if p != nil && p.Head != nil && p.Base != nil && p.Head.Ref == head &&
			g.from.holds(p.Head.RepoID, p.Base.RepoID) {
			pulls = append(pulls, giteaPull(p))
		}
	}
	return pulls, resp.NextPage, nil
}

func (g gitea) get(ctx context.Context, number int64) (Pull, error) {
	return giteaAnswer(g.with(ctx).GetPullRequest(g.owner, g.name, number))
}

func (g gitea) create(ctx context.Context, r Request) (Pull, error) {
	return giteaAnswer(g.with(ctx).CreatePullRequest(g.owner, g.name,
		sdk.CreatePullRequestOption{Head: g.from.qualify(r.Head), Base: r.Base, Title: r.Title, Body: r.Body}))
}

func (g gitea) describe(ctx context.Context, number int64, body string) (Pull, error) {
	return giteaAnswer(g.with(ctx).EditPullRequest(g.owner, g.name, number, sdk.EditPullRequestOption{Body: &body}))
}

func giteaAnswer(p *sdk.PullRequest, _ *sdk.Response, err error) (Pull, error) {
	if err != nil {
		return Pull{}, err
	}
	return giteaPull(p), nil
}

func giteaPull(p *sdk.PullRequest) Pull {
	pull := Pull{Number: p.Index, URL: p.HTMLURL, State: Open, Base: cmp.Or(p.Base, &sdk.PRBranchInfo{}).Ref}
	if p.HasMerged {
		pull.State = Merged
		if p.MergedBy != nil {
			pull.By = p.MergedBy.UserName
		}
	} else if p.State == sdk.StateClosed {
		pull.State = Closed
	}
	return pull
}
