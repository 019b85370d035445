// Package host opens and follows pull requests on GitHub, GitLab and Gitea or Forgejo.
package host

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/autosure/autosure/state/fact"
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
	// Base is the branch that it goes to.
	Base string
}

// Repository is a repository as its host reports it.
type Repository struct {
	ID int64
	// Path is where it is now, also if it was asked for by an earlier one.
	Path          string
	DefaultBranch string
	// Parent is the path of the repository that it is a fork of, if it is one.
	Parent string
}

// fork is where a pull request's branch lives, if that is another repository. Target is the id of the one it goes to.
type fork struct {
	project
	id, target int64
}

// api is the part of a code host that autosure uses.
type api interface {
	repository(ctx context.Context) (Repository, error)
	// list gives those open pull requests of one page whose head is our branch, and the next page,
	// or 0 after the last.
	list(ctx context.Context, head string, page int) (pulls []Pull, next int, err error)
	get(ctx context.Context, number int64) (Pull, error)
	create(ctx context.Context, r Request) (Pull, error)
	describe(ctx context.Context, number int64, body string) (Pull, error)

	issue(ctx context.Context, number int64) (Issue, error)
	comments(ctx context.Context, pull int64) ([]Comment, error)
	reply(ctx context.Context, pull int64, thread, body string) error
	// mayWrite may use what the pull request shows of the user, unless pull is zero.
	mayWrite(ctx context.Context, user User, pull int64) (bool, error)
	checks(ctx context.Context, pull int64, commit string) ([]Check, error)
	log(ctx context.Context, commit string, check Check) (string, error)
}

// ErrNoAPI says that a remote is plain git, such as a folder, or a host of no known kind.
var ErrNoAPI = fact.Error("the remote is not on a GitHub, GitLab, Gitea or Forgejo host that autosure recognises")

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
	client      *http.Client
	api         api
	// fork is set if pull requests come from a fork.
	fork *Host
	// id and named are set by Locate. named is the path that a remote has for it, which may be an earlier one.
	id    int64
	named string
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
	client := &http.Client{Transport: &transport{origin: origin(p.apiURL()), token: token, next: http.DefaultTransport}}
	return (&Host{Kind: p.kind, TokenSource: source, project: p, client: client}).at(p.path, nil)
}

// at gives a repository on the same site.
func (h *Host) at(path string, from *fork) (_ *Host, err error) {
	other := *h
	other.project.path, other.fork = path, nil
	switch h.Kind {
	case GitHub:
		other.api, err = newGitHub(other.project, h.client, from)
	case GitLab:
		other.api, err = newGitLab(other.project, h.client, from)
	default:
		other.api, err = newGitea(other.project, h.client, from)
	}
	return &other, err
}

// Locate reads the repository, and gives it at the path that it has now. The hosts redirect what is read at an
// earlier one, but GitLab takes no write there, and its owner's name may be another person's by now.
func (h *Host) Locate(ctx context.Context) (*Host, Repository, error) {
	repository, err := h.Repository(ctx)
	if err != nil {
		return nil, repository, err
	}
	now, err := h.at(cmp.Or(repository.Path, h.project.path), nil)
	now.id, now.named = repository.ID, cmp.Or(h.named, h.project.path)
	return now, repository, err
}

// Identity names a repository that has been located, and does not change when that moves.
func (h *Host) Identity() string { return fmt.Sprintf("%s %d", h.project.site.Host, h.id) }

// PathOf gives the path of the repository that a remote's address names, if that is on the same site.
func (h *Host) PathOf(ctx context.Context, remoteURL string) (path string, ok bool) {
	r, ok := parseRemote(remoteURL)
	if ok && !r.on(h.project.site) {
		r, ok = parseRemote("ssh://" + sshHostname(ctx, r) + "/" + r.path)
	}
	if !ok || !r.on(h.project.site) {
		return "", false
	}
	return strings.TrimPrefix("/"+r.path, h.project.site.Path+"/"), true
}

// Upstream gives another repository on the same site, whose pull requests come from this one's branches.
func (h *Host) Upstream(ctx context.Context, path string) (*Host, error) {
	own, _, err := h.Locate(ctx)
	if err != nil {
		return nil, err
	}
	other, err := h.at(path, nil)
	if err != nil {
		return nil, err
	}
	other.named = path
	other, _, err = other.Locate(ctx)
	if err != nil {
		return nil, err
	}
	upstream, err := other.at(other.project.path, &fork{project: own.project, id: own.id, target: other.id})
	upstream.fork = own
	return upstream, err
}

// Is reports whether a path is the one that the repository has now.
func (h *Host) Is(path string) bool { return strings.EqualFold(path, h.project.path) }

// holds reports whether a pull request's head, in the repository of that id, is in ours.
func (f *fork) holds(head, base int64) bool {
	if f == nil {
		return head == base
	}
	return head == f.id
}

// qualify names a branch as GitHub and Gitea want the head of a pull request.
func (f *fork) qualify(branch string) string {
	if f == nil {
		return branch
	}
	owner, _ := f.ownerAndName()
	return owner + ":" + branch
}

// String names the repository, without any credential of its remote.
func (h *Host) String() string { return h.project.site.Host + "/" + h.project.path }

// Repository reads the repository. It fails if the token is refused.
func (h *Host) Repository(ctx context.Context) (Repository, error) {
	repository, err := h.api.repository(ctx)
	return repository, h.explain(fact.Of("read the repository"), err)
}

// Get reads one pull request.
func (h *Host) Get(ctx context.Context, number int64) (Pull, error) {
	pull, err := h.api.get(ctx, number)
	return pull, h.explain(fact.Of("read pull request {1}", number), err)
}

// Describe rewrites the body of a pull request.
func (h *Host) Describe(ctx context.Context, number int64, body string) (Pull, error) {
	pull, err := h.api.describe(ctx, number, body)
	return pull, h.explain(fact.Of("update the pull request"), err)
}

// Publish opens a pull request for r.Head, or rewrites the body of the one that is open. The
// title and base of an open one stay, because people change them, as when they mark a draft.
func (h *Host) Publish(ctx context.Context, r Request) (pull Pull, created bool, err error) {
	pull, found, err := h.find(ctx, r.Head)
	if err != nil {
		return pull, false, h.explain(fact.Of("list pull requests"), err)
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
			return pull, false, h.explain(fact.Of("open a pull request"), failure)
		}
		pull, found, _ = h.find(ctx, r.Head)
		if !found {
			return pull, false, h.explain(fact.Of("open a pull request"), failure)
		}
	}
	pull, err = h.Describe(ctx, pull.Number, r.Body)
	return pull, false, err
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
	return Pull{}, false, fact.Error("more than {1} are open", maxPages*pageSize)
}
