package remote

import (
	"context"
	"errors"
	"slices"

	"github.com/autosure/autosure/harness/learn"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/remote/host"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// Offer is a proposal with its review, in Markdown.
type Offer struct {
	Proposal state.Proposal
	Body     string
	// Confirmed says that a person has agreed to publish it, which a personal proposal needs.
	Confirmed bool
}

// PublishProposals opens or updates one pull request for each offer that is still pending. It gives
// the proposals as they stand afterwards, also when some could not be published.
func PublishProposals(
	ctx context.Context, project *state.Project, offers []Offer, options Options,
) ([]state.Proposal, error) {
	proposals := make([]state.Proposal, len(offers))
	for i, offer := range offers {
		proposals[i] = offer.Proposal
	}
	if len(offers) == 0 {
		return proposals, nil
	}
	l, err := connect(ctx, project, options)
	if err == nil {
		err = l.needBase()
	}
	if err != nil {
		return proposals, err
	}
	h, err := hostOf(ctx, l.remote)
	if err != nil {
		return proposals, err
	}
	// A pull request that a person has closed must not be opened again.
	if _, err := l.learn(ctx, func(state.Proposal) bool { return true }); err != nil {
		return proposals, err
	}
	var failures []error
	for i, offer := range offers {
		proposals[i], err = l.publishProposal(ctx, h, offer)
		if err != nil {
			failures = append(failures, fact.Error("proposal {1}: {2}", offer.Proposal.ID, err))
		}
	}
	return proposals, errors.Join(failures...)
}

func (l *link) publishProposal(ctx context.Context, h *host.Host, offer Offer) (state.Proposal, error) {
	view, err := l.Journal.View()
	if err != nil {
		return offer.Proposal, err
	}
	p, err := view.Proposal(offer.Proposal.ID)
	if err != nil {
		return offer.Proposal, err
	}
	// A person may have merged it by hand, or undone its approval with git.
	standing, err := learn.OnBranch(l.Repo, []state.Proposal{p})
	if err != nil {
		return p, err
	}
	p = standing[0]
	if p.State != state.ProposalPending {
		return p, nil
	}
	if p.IsPersonal() && !offer.Confirmed && p.PullRequest == "" {
		l.say(fact.Of("{1} holds personal details, so it stays here. To apply it: autosure approve {1}", p.ID))
		return p, nil
	}
	original, err := l.Repo.ReadCommit(git.Hash(p.Commit))
	if err != nil {
		return p, fact.Error("this clone lacks its commit; open its pull request where it was proposed: {1}", err)
	}
	branch := state.ProposalBranch(p.ID)
	err = l.push(ctx, func() ([]git.RefUpdate, error) {
		tip, err := l.proposalTip(ctx, p, original)
		return []git.RefUpdate{l.update(branchPrefix+branch, tip)}, err
	})
	if err == nil {
		err = remember(l.Home, p.ID, awaited{Remote: l.remote.Name, Base: l.Base})
	}
	if err != nil {
		return p, err
	}
	pull, err := l.open(ctx, h, host.Request{
		Head: branch, Base: l.Base, Title: state.ParseEvent(original.Message).Subject,
		Body: text.Defuse(offer.Body, text.Joiner),
	})
	address := pull.URL
	if err != nil || address == "" || address == p.PullRequest {
		return p, err
	}
	p.PullRequest = address
	return p, l.Journal.Append(func(tx *state.Tx) error {
		latest, err := tx.Proposal(p.ID)
		if err != nil {
			return err
		}
		latest.PullRequest = address
		if latest.State == state.ProposalApplied { // Otherwise its closing would never be learned.
			latest.State, latest.Decided = p.State, p.Decided
		}
		tx.PutProposal(latest)
		return tx.Record(state.Event{
			Kind: state.EventProposal, Subject: "Open a pull request for " + p.ID, Body: address,
		})
	})
}

// proposalTip gives the commit that the remote's copy of a proposal's branch should be at. The change
// is made again on the remote's base, so that none of the user's unpushed commits go with it.
func (l *link) proposalTip(ctx context.Context, p state.Proposal, original git.Commit) (git.Hash, error) {
	base, there := l.refs[branchPrefix+l.Base], l.refs[branchPrefix+state.ProposalBranch(p.ID)]
	if there != "" {
		found, err := l.Repo.ReadCommit(there)
		if err != nil {
			return "", err
		}
		parent := append(found.Parents, "")[0]
		if made, err := l.stage(p, original, parent); err != nil || !sameContent(found, made) {
			l.say(fact.Of("A person has changed {1} on {2}, so it stays as it is.",
				state.ProposalBranch(p.ID), l.remote.Name))
			return there, nil
		}
		// A push can dismiss approvals, so a branch that still merges is left alone.
		if merged, _, err := l.merge(ctx, parent, base, there); merged != "" || err != nil {
			return there, err
		}
	}
	made, err := l.stage(p, original, base)
	if err != nil {
		return "", fact.Error("it does not fit {1} on {2}: {3}", l.Base, l.remote.Name, err)
	}
	if sameContent(made, original) {
		return git.Hash(p.Commit), nil
	}
	return l.Repo.WriteCommit(made)
}

func (l *link) stage(p state.Proposal, original git.Commit, parent git.Hash) (git.Commit, error) {
	tree, err := l.Repo.TreeOf(parent)
	if err == nil {
		tree, err = registry.Stage(l.Repo, tree, p)
	}
	return git.Commit{Tree: tree, Parents: []git.Hash{parent}, Message: original.Message, Sign: true}, err
}

func sameContent(a, b git.Commit) bool {
	return a.Tree == b.Tree && a.Message == b.Message && len(a.Parents) == 1 && slices.Equal(a.Parents, b.Parents)
}
