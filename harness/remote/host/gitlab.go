package host

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

type gitLab struct {
	client *gitlab.Client
	path   string
	from   *fork
}

func newGitLab(p project, web *http.Client, from *fork) (api, error) {
	client, err := gitlab.NewAuthSourceClient(gitlab.Unauthenticated{},
		gitlab.WithURLWarningLogger(slog.New(slog.DiscardHandler)),
		gitlab.WithBaseURL(p.apiURL().String()), gitlab.WithHTTPClient(web), gitlab.WithoutRetries())
	return gitLab{client, p.path, from}, err
}

func (g gitLab) repository(ctx context.Context) (Repository, error) {
	project, _, err := g.client.Projects.GetProject(g.path, nil, gitlab.WithContext(ctx))
	if err != nil {
		return Repository{}, err
	}
	parent := cmp.Or(project.ForkedFromProject, &gitlab.ForkParent{})
	return Repository{project.ID, project.PathWithNamespace, project.DefaultBranch, parent.PathWithNamespace}, nil
}

func (g gitLab) list(ctx context.Context, head string, page int) ([]Pull, int, error) {
	all, resp, err := g.client.MergeRequests.ListProjectMergeRequests(g.path, &gitlab.ListProjectMergeRequestsOptions{
		State: new("opened"), SourceBranch: &head,
		ListOptions: gitlab.ListOptions{Page: int64(page), PerPage: pageSize},
	}, gitlab.WithContext(ctx))
	if err != nil {
		return nil, 0, err
	}
	var pulls []Pull
	for _, m := range all {
		if m.SourceBranch == head && g.from.holds(m.SourceProjectID, m.TargetProjectID) {
			pulls = append(pulls, gitLabPull(m))
		}
	}
	return pulls, int(resp.NextPage), nil
}

func (g gitLab) get(ctx context.Context, number int64) (Pull, error) {
	return gitLabAnswer(g.client.MergeRequests.GetMergeRequest(g.path, number, nil, gitlab.WithContext(ctx)))
}

func (g gitLab) create(ctx context.Context, r Request) (Pull, error) {
	request := &gitlab.CreateMergeRequestOptions{
		Title: &r.Title, Description: &r.Body, SourceBranch: &r.Head, TargetBranch: &r.Base,
	}
	source := g.path
	if g.from != nil {
		source, request.TargetProjectID = g.from.path, &g.from.target
	}
	return gitLabAnswer(g.client.MergeRequests.CreateMergeRequest(source, request, gitlab.WithContext(ctx)))
}

func (g gitLab) describe(ctx context.Context, number int64, body string) (Pull, error) {
	return gitLabAnswer(g.client.MergeRequests.UpdateMergeRequest(g.path, number,
		&gitlab.UpdateMergeRequestOptions{Description: &body}, gitlab.WithContext(ctx)))
}

func gitLabAnswer(m *gitlab.MergeRequest, _ *gitlab.Response, err error) (Pull, error) {
	if err != nil {
		return Pull{}, err
	}
	return gitLabPull(&m.BasicMergeRequest), nil
}

func gitLabPull(m *gitlab.BasicMergeRequest) Pull {
	pull, nobody := Pull{Number: m.IID, URL: m.WebURL, State: Open, Base: m.TargetBranch}, &gitlab.BasicUser{}
	switch m.State {
	case "merged":
		pull.State, pull.By = Merged, cmp.Or(m.MergeUser, nobody).Username
	case "closed":
		pull.State, pull.By = Closed, cmp.Or(m.ClosedBy, nobody).Username
	}
	return pull
}
