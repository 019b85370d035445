package remote

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/remote/host"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// connectForPull connects to the remote that a run is pushed to, and to the one that its pull request goes to.
// The host is that of the second, and nil if there is no API.
func connectForPull(ctx context.Context, project *state.Project, options Options) (*link, *host.Host, error) {
	h, upstream, err := upstreamOf(ctx, project, options)
	if err != nil {
		return nil, nil, err
	}
	if upstream == "" {
		l, err := connect(ctx, project, options)
		return l, h, err
	}
	into, err := connect(ctx, project, Options{Remote: upstream, Base: options.Base})
	if err != nil {
		return nil, nil, err
	}
	options.Base = ""
	l, err := connect(ctx, project, options)
	if err != nil {
		return nil, nil, err
	}
	l.upstream = into
	return l, h, nil
}

// upstreamOf gives the repository that pull requests go to, and its remote unless that is the one pushed to.
// A fork may be a project of its own, so its parent counts only if the person has a remote for it.
func upstreamOf(ctx context.Context, project *state.Project, options Options) (*host.Host, string, error) {
	own, err := project.Repo.Remote(ctx, options.Remote)
	if err != nil {
		return nil, "", err
	}
	h, err := hostOf(ctx, own)
	if err != nil || h == nil || options.Upstream == own.Name {
		return h, "", err
	}
	repository, err := h.Repository(ctx)
	if err != nil {
		return nil, "", err
	}
	if repository.Parent == "" && options.Upstream == "" {
		return h, "", nil
	}
	sources, err := project.Repo.Sources(ctx)
	if err != nil {
		return nil, "", err
	}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		path, sameSite := h.PathOf(ctx, sources[name])
		if !sameSite || name != options.Upstream && (options.Upstream != "" || h.Is(path)) {
			continue
		}
		upstream, err := h.Upstream(ctx, path)
		// Only the host can tell whether another path is one that the parent had earlier.
		named := name == options.Upstream || strings.EqualFold(path, repository.Parent)
		if err != nil && !named && !fault.IsUsage(err) {
			return nil, "", err
		}
		if named || err == nil && upstream.Is(repository.Parent) {
			if name == own.Name { // It fetches from the parent and pushes to the fork.
				err = fault.Usage("{1} fetches from {2} and pushes to a fork; add a remote for the fork, "+
					"and name it with --remote", name, path)
			}
			return upstream, name, err
		}
	}
	if options.Upstream != "" {
		return nil, "", fault.Usage("--upstream {1} names no remote on the same host as {2}; "+
			"see which there are with: git remote -v", fact.Quoted(options.Upstream), own.Name)
	}
	options.say(fact.Of("{1} is a fork of {2}. For a pull request there, add a remote for it: "+
		"git remote add upstream URL", own.Name, state.Brief(repository.Parent, 200)))
	return h, "", nil
}
