// Package host opens and follows pull requests on GitHub, GitLab and Gitea or Forgejo.
package host

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/autosure/autosure/state/fault"
)

// Kind names a family of code hosts that share an API.
type Kind string

// The kinds of code host. Forgejo speaks Gitea's API.
const (
	GitHub Kind = "GitHub"
	GitLab Kind = "GitLab"
	Gitea  Kind = "Gitea"
)

// State is where a pull request stands.
type State string

// The states of a pull request. Closed means closed without a merge.
const (
	Open   State = "open"
	Merged State = "merged"
	Closed State = "closed"
)

// Request is what a pull request should say. Head and Base are branch names.
type Request struct{ Head, Base, Title, Body string }

// Pull is a pull request as its host reports it.
type Pull struct {
	Number int64
	URL    string
	State  State
	// By is who merged or closed it, where the host tells.
	By string
}

// api is the part of a code host that autosure uses.
type api interface {
	// defaultBranch also proves that the token can see the repository.
	defaultBranch(ctx context.Context) (string, error)
	// list gives those open pull requests of one page whose head is the repository's own branch,
	// and the next page, or 0 after the last.
	list(ctx context.Context, head string, page int) (pulls []Pull, next int, err error)
	get(ctx context.Context, number int64) (Pull, error)
	create(ctx context.Context, r Request) (Pull, error)
	describe(ctx context.Context, number int64, body string) (Pull, error)
}

// ErrNoAPI says that a remote is plain git, such as a folder, or a host of no known kind.
var ErrNoAPI = errors.New("the remote is not on a GitHub, GitLab, Gitea or Forgejo host that autosure recognises")

const (
	pageSize = 50
	maxPages = 200
)

// Host is one repository on a code host.
type Host struct {
	Kind Kind
	// TokenSource names where the token came from, such as GITHUB_TOKEN.
	TokenSource string
	project     project
	api         api
}

// Connect chooses the host from a remote's address and finds its token. It gives ErrNoAPI for a
// remote that has no known API, and a usage error when there is no token for it.
func Connect(ctx context.Context, remoteURL string, getenv func(string) string) (*Host, error) {
	p, err := locate(ctx, remoteURL, getenv)
	if err != nil {
		return nil, err
	}
	token, source, err := findToken(ctx, p, getenv)
	if err != nil {
		return nil, err
	}
	h := &Host{Kind: p.kind, TokenSource: source, project: p}
	client := &http.Client{Transport: &transport{origin: origin(p.apiURL()), token: token, next: http.DefaultTransport}}
	switch p.kind {
	case GitHub:
		h.api, err = newGitHub(p, client)
	case GitLab:
		h.api, err = newGitLab(p, client)
	default:
		h.api, err = newGitea(p, client)
	}
	return h, err
}

// String names the repository, without any credential of its remote.
func (h *Host) String() string { return h.project.site.Host + "/" + h.project.path }

// DefaultBranch asks for the branch that pull requests go to. It fails if the token is refused.
func (h *Host) DefaultBranch(ctx context.Context) (string, error) {
	branch, err := h.api.defaultBranch(ctx)
	return branch, h.explain("read the repository", err)
}

// Get reads one pull request.
func (h *Host) Get(ctx context.Context, number int64) (Pull, error) {
	pull, err := h.api.get(ctx, number)
	return pull, h.explain(fmt.Sprintf("read pull request %d", number), err)
}

// Publish opens a pull request for r.Head, or rewrites the body of the one that is open. The
// title and base of an open one stay, because people change them, as when they mark a draft.
func (h *Host) Publish(ctx context.Context, r Request) (pull Pull, created bool, err error) {
	pull, found, err := h.find(ctx, r.Head)
	if err != nil {
		return pull, false, h.explain("list pull requests", err)
	}
	if !found {
		var failure error
		pull, failure = h.api.create(ctx, r)
		if failure == nil {
			return pull, true, nil
		}
		// The hosts word "already exists" in their own ways and languages, and an answer can be
		// lost after the pull request was made. Looking again settles both.
		if !mayExist(failure) {
			return pull, false, h.explain("open a pull request", failure)
		}
		pull, found, _ = h.find(ctx, r.Head)
		if !found {
			return pull, false, h.explain("open a pull request", failure)
		}
	}
	pull, err = h.api.describe(ctx, pull.Number, r.Body)
	return pull, false, h.explain("update the pull request", err)
}

func (h *Host) find(ctx context.Context, head string) (Pull, bool, error) {
	page := 1
	for range maxPages {
		pulls, next, err := h.api.list(ctx, head, page)
		switch {
		case err != nil:
			return Pull{}, false, err
		case len(pulls) > 0:
			return pulls[0], true, nil
		case next <= page:
			return Pull{}, false, nil
		}
		page = next
	}
	return Pull{}, false, fmt.Errorf("more than %d are open", maxPages*pageSize)
}

func mayExist(err error) bool {
	var refusal *statusError
	if !errors.As(err, &refusal) {
		return true
	}
	return refusal.code == http.StatusConflict || refusal.code == http.StatusUnprocessableEntity || refusal.code >= 500
}

// explain adds the next step to an API error.
func (h *Host) explain(action string, err error) error {
	if err == nil {
		return nil
	}
	what := fmt.Sprintf("cannot %s at %s", action, h)
	var refusal *statusError
	switch {
	case !errors.As(err, &refusal):
		return fmt.Errorf("%s: %w; check the connection and try again", what, err)
	case !refusal.until.IsZero():
		return fmt.Errorf("%s: its rate limit is used up; try again after %s",
			what, refusal.until.Local().Format("15:04:05 MST"))
	case refusal.code == http.StatusUnauthorized:
		return fault.Usage(fmt.Sprintf("%s: it refused the token from %s (%v); renew that token",
			what, h.TokenSource, refusal))
	case refusal.code == http.StatusForbidden || refusal.code == http.StatusNotFound:
		return fault.Usage(fmt.Sprintf("%s (%v); check that the token from %s may read this repository and write its "+
			"pull requests", what, refusal, h.TokenSource))
	}
	return fmt.Errorf("%s: %w; try again once that is put right", what, refusal)
}
