package learn

import (
	"context"
	"slices"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// OnBranch gives proposals from the journal as they stand on the checkout's branch. The journal
// says who decided and when. Whether a proposal is applied follows from the branch's registry,
// because a person can merge, reset and revert without autosure.
//
// With a detached HEAD or on one of autosure's branches, the person is only looking, and the journal stands.
func OnBranch(repo *git.Repo, proposals []state.Proposal) ([]state.Proposal, error) {
	proposals = slices.Clone(proposals)
	if len(proposals) == 0 {
		return proposals, nil
	}
	branch, err := repo.Branch(context.Background())
	if err != nil || !checkout.UsersBranch(branch) {
		return proposals, err
	}
	head, err := repo.Ref(branch)
	if err != nil {
		return nil, err
	}
	tree, err := repo.TreeOf(head)
	if err != nil {
		return nil, err
	}
	for i, p := range proposals {
		// A damaged entry is for audit to report, and no reason to list nothing.
		if presence, err := registry.PresenceOf(repo, tree, p); err == nil {
			proposals[i] = withPresence(p, presence)
		}
	}
	return proposals, nil
}

func withPresence(p state.Proposal, presence registry.Presence) state.Proposal {
	if presence == registry.Absent {
		if p.State == state.ProposalApplied && p.RolledBack == nil && !mergedOnRemote(p) {
			p.State, p.Decided = state.ProposalPending, nil
		}
		return p
	}
	if p.State != state.ProposalApplied {
		p.State, p.Decided = state.ProposalApplied, nil
	}
	if presence == registry.InEffect {
		p.RolledBack = nil
	} else if p.RolledBack == nil {
		p.RolledBack = &state.Decided{}
	}
	return p
}

// mergedOnRemote reports whether an applied proposal was found on a remote's branch, which this one
// may only have to pull. An approval in a checkout gives no reason.
func mergedOnRemote(p state.Proposal) bool { return p.Decided != nil && p.Decided.Reason != "" }
