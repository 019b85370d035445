package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/learn"
	"github.com/autosure/autosure/harness/learn/history/shell"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/templates"
)

// listProposals gives the proposals, those that wait first, and counts those.
func (s *Server) listProposals(view state.View) ([]state.Proposal, int, error) {
	// They are read again only when one has changed, and not at each round.
	folders, err := view.List("proposals")
	if err != nil {
		return nil, 0, err
	}
	recorded, err := s.proposals.get(fmt.Sprint(folders), view.Proposals)
	if err != nil {
		return nil, 0, err
	}
	all, err := learn.OnBranch(s.project.Repo, recorded)
	if err != nil {
		return nil, 0, err
	}
	waits := func(p state.Proposal) bool { return p.State == state.ProposalPending }
	pending := slices.DeleteFunc(slices.Clone(all), func(p state.Proposal) bool { return !waits(p) })
	return slices.Concat(pending, slices.DeleteFunc(all, waits)), len(pending), nil
}

// proposalView is a proposal's review.
type proposalView struct {
	state.Proposal
	background
	Standing string
	// Target is the branch that an approval commits to. It is empty while none is checked out that could take it.
	Target string
}

func (s *Server) loadProposal(ctx context.Context, id string) (*proposalView, error) {
	p, err := learn.Find(s.project, id)
	if err != nil {
		return nil, err
	}
	v := &proposalView{Proposal: p, Standing: learn.Standing(p)}
	v.background, err = s.backgrounds.get(p.ID+p.Commit, func() (background, error) {
		return backgroundOf(s.project.Repo, p)
	})
	if err != nil {
		return nil, err
	}
	branch, err := s.branch(ctx)
	if branch != "" && checkout.UsersBranch("refs/heads/"+branch) {
		v.Target = branch
	}
	return v, err
}

// proposalTitle tells a proposal from others. Lines for one document differ only in their words.
func proposalTitle(p state.Proposal, language templates.Language) string {
	switch {
	case p.AddsLine():
		return cmp.Or(p.Text, language.Say("Add a line to {file}", "{file}", p.Document))
	case p.Replaces != "":
		return language.Say("Upgrade the skill {name}", "{name}", p.Name)
	}
	return language.Say("Add the skill {name}", "{name}", p.Name)
}

// permission words what a skill declares, such as "destroys data (dd)". The program's name stays as it is.
func permission(declared string, language templates.Language) string {
	return fact.Of("It {1}", shell.Words(declared)).In(language)
}
