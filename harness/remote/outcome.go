package remote

import (
	"cmp"
	"context"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/remote/host"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// learn records what became of the wanted proposals, and gives those that were newly decided. A host
// that cannot be asked does not fail it: a merge shows in git, and a closing is learned next time.
func (l *link) learn(ctx context.Context, wanted func(state.Proposal) bool) (decided []state.Proposal, err error) {
	view, err := l.Journal.View()
	if err != nil {
		return nil, err
	}
	proposals, err := view.Proposals()
	if err != nil {
		return nil, err
	}
	api := sync.OnceValue(func() *host.Host {
		h, err := hostOf(ctx, l.remote)
		if err != nil {
			l.say(fact.Of("Pull requests were not looked up: {1}", fact.OfError(err)))
			return nil
		}
		return h
	})
	for _, p := range proposals {
		// One that was closed can be opened again and merged.
		if !wanted(p) || p.State == state.ProposalApplied || p.State == state.ProposalRejected && p.PullRequest == "" {
			continue
		}
		outcome, decision := l.outcome(ctx, p, api)
		if outcome == p.State || outcome == state.ProposalPending {
			continue
		}
		p, err = l.record(p.ID, outcome, decision)
		if err != nil {
			return decided, err
		}
		l.say(fact.Of("Proposal {1} is {2}: {3}.", p.ID, fact.Word(p.State), decision.Words()))
		decided = append(decided, p)
	}
	return decided, nil
}

// outcome reads a merge from the base branch's content, so that merge, squash and rebase are all one,
// and so is a remote with no API. The host adds who did it, and alone knows of a closing.
func (l *link) outcome(
	ctx context.Context, p state.Proposal, api func() *host.Host,
) (state.ProposalState, state.Decided) {
	decision := state.Decided{At: time.Now().UTC().Truncate(time.Second)}
	merged, err := l.landed(ctx, p, &decision)
	if err != nil {
		l.say(fact.Of("Proposal {1} was not looked for on {2}: {3}", p.ID, l.Base, fact.OfError(err)))
	}
	var pull host.Pull
	number, err := strconv.ParseInt(path.Base(p.PullRequest), 10, 64)
	if err == nil && (merged || p.State == state.ProposalPending) && api() != nil {
		pull, err = api().Get(ctx, number)
		if err != nil {
			l.say(fact.Of("The pull request of {1} was not looked up: {2}", p.ID, fact.OfError(err)))
		}
		if !strings.EqualFold(pull.URL, p.PullRequest) {
			pull = host.Pull{} // The same number, in another repository.
		}
	}
	switch {
	case merged || pull.State == host.Merged:
		if pull.State == host.Merged {
			decision.By = cmp.Or(pull.By, decision.By)
		}
		reason := fact.Of("merged on {1}", l.remote.Name)
		if decision.By != "" {
			reason = fact.Of("{1} by {2}", reason, decision.By)
		}
		decision.Explain(reason)
		return state.ProposalApplied, decision
	case pull.State == host.Closed:
		decision.By = pull.By
		decision.Explain(fact.Of("its pull request was closed"))
		return state.ProposalRejected, decision
	}
	return state.ProposalPending, decision
}

// landed reports whether the base branch holds a proposal, and notes the commit that brought it.
func (l *link) landed(ctx context.Context, p state.Proposal, decision *state.Decided) (bool, error) {
	tip := l.refs[branchPrefix+l.Base]
	tree, err := l.Repo.TreeOf(tip)
	if err != nil {
		return false, err
	}
	if holds, err := registry.Holds(l.Repo, tree, p); !holds || err != nil {
		return false, err
	}
	entry := registry.EntryPath(p.Name)
	if p.AddsLine() {
		entry = state.StatementFile(p.ID)
	}
	var commit git.Hash
	commit, decision.By, err = l.Repo.Arrival(ctx, tip, entry, p.ID)
	decision.Commit = string(commit)
	return true, err
}

func (l *link) record(id string, outcome state.ProposalState, decision state.Decided) (p state.Proposal, err error) {
	event := state.Event{Kind: state.EventApproval, Subject: "Apply " + id + ", " + decision.Reason}
	if outcome == state.ProposalRejected {
		event = state.Event{Kind: state.EventRejection, Subject: "Reject " + id + ": " + decision.Reason}
	}
	err = l.Journal.Append(func(tx *state.Tx) (err error) {
		p, err = tx.Proposal(id)
		if err != nil || p.State == outcome || p.State == state.ProposalApplied {
			return err
		}
		p.State, p.Decided = outcome, &decision
		tx.PutProposal(p)
		return tx.Record(event)
	})
	return p, err
}
