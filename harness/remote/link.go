// Package remote brings runs and proposals to a remote, as pull requests and as a shared journal.
// Everything that leaves the machine passes the same guards.
package remote

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/autosure/autosure/harness/remote/host"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// Options are a person's choices about what goes where. The zero value is the safe default.
type Options struct {
	// Remote defaults to origin, and Base, the branch that pull requests go to, to its default branch.
	Remote string `toml:"remote"`
	Base   string `toml:"base"`
	// Upstream is the remote that a run's pull request goes to. It defaults to the one that Remote is a fork of.
	Upstream string `toml:"upstream"`
	// Squash publishes a run as one commit.
	Squash bool `toml:"squash"`
	// IncludeUncommitted allows publishing a base that was made of uncommitted changes.
	IncludeUncommitted bool `toml:"include_uncommitted"`
	// AllRecords has a push of the journal send the records of every run and command.
	AllRecords bool `toml:"-"`
	// AllowSecrets lists globs of files, or commits, in which what looks like a secret is none.
	AllowSecrets []string `toml:"allow_secrets"`
	// Poll is the shortest time between two looks at a followed pull request. Zero is the default.
	Poll time.Duration `toml:"poll"`
	// Say is told what is being done, a line at a time. It may be nil.
	Say func(*fact.Fact) `toml:"-"`
}

const (
	branchPrefix = "refs/heads/"
	// sharedPrefix holds the refs of a remote that are no branches: claims, and heads of runs.
	sharedPrefix = "refs/autosure/shared/"
	// maxBody is within the 65,536 characters that GitHub allows a pull request.
	maxBody = 60_000
)

// link is a project together with one remote.
type link struct {
	*state.Project
	Options
	remote git.Remote
	// refs is the remote as last fetched. Base and near are among them if they exist there.
	refs map[string]git.Hash
	// near is the checkout's own branch, which may suit a run better than the default one.
	near string
	// upstream is the remote that a run's pull request goes to: this one, unless it is a fork.
	upstream *link
	// leftBehind is why the last push left attempts behind, so that a job says it once.
	leftBehind string
}

func connect(ctx context.Context, project *state.Project, options Options) (*link, error) {
	for _, glob := range options.AllowSecrets {
		if !doublestar.ValidatePattern(glob) {
			return nil, fault.Usage("--allow-secret {1} is not a glob; give a path such as testdata/**, or a commit",
				fact.Quoted(glob))
		}
	}
	remote, err := project.Repo.Remote(ctx, options.Remote)
	if err != nil {
		return nil, err
	}
	l := &link{Project: project, Options: options, remote: remote}
	l.upstream = l
	branches, head, err := remote.List(ctx)
	if err != nil {
		return nil, err
	}
	if l.Base != "" && branches[l.Base] == "" {
		return nil, fault.Usage("{1} has no branch {2}; push it first, or choose another with --base",
			remote.Name, fact.Quoted(l.Base))
	}
	if l.Base == "" {
		current, err := project.Repo.Branch(ctx)
		if err != nil {
			return nil, err
		}
		usable := func(names ...string) string {
			return cmp.Or(slices.DeleteFunc(names, func(name string) bool {
				return branches[name] == "" || strings.HasPrefix(name, "autosure/")
			})...)
		}
		l.near = usable(strings.TrimPrefix(current, branchPrefix))
		l.Base = usable(head, "main", "master", l.near)
	}
	return l, l.fetch(ctx)
}

func (l *link) fetch(ctx context.Context) (err error) {
	patterns := []string{branchPrefix + "autosure/*", sharedPrefix + "*"}
	for _, branch := range slices.Compact([]string{l.Base, l.near}) {
		if branch != "" && !strings.HasPrefix(branch, "autosure/") {
			patterns = append(patterns, branchPrefix+branch)
		}
	}
	refs, err := l.remote.Fetch(ctx, patterns...)
	if err == nil {
		l.refs = refs
	}
	if err == nil && l.upstream != l {
		err = l.upstream.fetch(ctx)
	}
	return err
}

// baseTip gives the commit of the branch that pull requests go to.
func (l *link) baseTip() git.Hash { return l.upstream.refs[branchPrefix+l.upstream.Base] }

// update describes moving a remote ref from where it was last seen.
func (l *link) update(ref string, to git.Hash) git.RefUpdate {
	return git.RefUpdate{Name: ref, Old: l.refs[ref], New: to}
}

// hostOf connects to a remote's API, and proves its token. A plain git remote gives nil.
func hostOf(ctx context.Context, remote git.Remote) (*host.Host, error) {
	h, err := host.Connect(ctx, remote.URL, os.Getenv)
	if errors.Is(err, host.ErrNoAPI) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	h, _, err = h.Locate(ctx)
	return h, err
}

// needBase fails if there is no branch for a pull request to go to.
func (l *link) needBase() error {
	if l.Base == "" {
		return fault.Usage("{1} has no default branch to merge into; push yours first, or name one with --base",
			l.remote.Name)
	}
	return nil
}

// open opens or updates the pull request of a pushed branch. Without an API it gives none.
func (l *link) open(ctx context.Context, h *host.Host, request host.Request) (host.Pull, error) {
	if h == nil {
		l.say(fact.Of("Pushed {1} to {2}, which has no pull request API that autosure knows. "+
			"Review it there and merge it into {3}.", request.Head, l.remote.Name, request.Base))
		return host.Pull{}, nil
	}
	request.Title = text.Defuse(state.Brief(request.Title, 100), text.Joiner)
	request.Body = postable(request.Body)
	pull, created, err := h.Publish(ctx, request)
	if err != nil {
		return pull, fact.Error("pushed {1}, but {2}", request.Head, err)
	}
	if created {
		l.say(fact.Of("Opened {1}", pull.URL))
	} else {
		l.say(fact.Of("Updated {1}", pull.URL))
	}
	return pull, nil
}

func postable(body string) string { return text.Head(redact.Text(body), maxBody) }

func (o Options) say(line *fact.Fact) {
	if o.Say != nil {
		o.Say(state.Within(line, state.Opening, maxBody))
	}
}

// within reports whether b's history holds a. It is false if either is missing.
func (l *link) within(a, b git.Hash) bool {
	if a == "" || b == "" {
		return false
	}
	found, err := l.Repo.IsAncestor(a, b)
	return found && err == nil
}
