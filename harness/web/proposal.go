package web

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/autosure/autosure/harness/learn"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// proposalCache reads the proposals again only when one has changed, and not at each round.
type proposalCache struct {
	mu      sync.Mutex
	folders []git.Entry
	all     []state.Proposal
}

// list gives the proposals, those that wait first, and counts those.
func (c *proposalCache) list(repo *git.Repo, view state.View) ([]state.Proposal, int, error) {
	recorded, err := c.recorded(view)
	if err != nil {
		return nil, 0, err
	}
	all, err := learn.OnBranch(repo, recorded)
	if err != nil {
		return nil, 0, err
	}
	waits := func(p state.Proposal) bool { return p.State == state.ProposalPending }
	pending := slices.DeleteFunc(slices.Clone(all), func(p state.Proposal) bool { return !waits(p) })
	return slices.Concat(pending, slices.DeleteFunc(all, waits)), len(pending), nil
}

func (c *proposalCache) recorded(view state.View) ([]state.Proposal, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	folders, err := view.List("proposals")
	if err != nil || slices.Equal(folders, c.folders) {
		return c.all, err
	}
	all, err := view.Proposals()
	if err == nil {
		c.folders, c.all = folders, all
	}
	return all, err
}

// reviewView is a proposal's review, in the sections of its text form.
type reviewView struct {
	state.Proposal
	Title, Standing string
	Sections        []section
}

// section is a heading of a review with the facts below it.
type section struct {
	fact
	Facts []fact
}

type fact struct{ Label, Value string }

func (s *Server) loadReview(id string) (*reviewView, error) {
	p, err := learn.Find(s.project, id)
	if err != nil {
		return nil, err
	}
	sections := sectionsOf(learn.LocalReview(s.project.Repo, p))
	return &reviewView{Proposal: p, Title: learn.Title(p), Standing: learn.Standing(p), Sections: sections}, nil
}

// sectionsOf reads a review's lines. The files that it lists are left to the diff.
func sectionsOf(review string) []section {
	sections := []section{{}}
	for line := range strings.SplitSeq(review, "\n") {
		item, listed := strings.CutPrefix(line, "- ")
		label, value, _ := strings.Cut(item, ": ")
		switch last := &sections[len(sections)-1]; {
		case line == "", strings.HasPrefix(line, "## "):
		case strings.HasPrefix(line, "  |"):
			return sections[:len(sections)-1]
		case listed:
			last.Facts = append(last.Facts, fact{label, value})
		default:
			sections = append(sections, section{fact: fact{strings.TrimSuffix(label, ":"), value}})
		}
	}
	return sections
}

func (s *Server) proposalEnds(id string) (from, to git.Hash, err error) {
	p, err := learn.Find(s.project, id)
	if err != nil {
		return "", "", err
	}
	commit, err := s.project.Repo.ReadCommit(git.Hash(p.Commit))
	if err != nil {
		return "", "", fmt.Errorf("this clone lacks %s; review it where it was proposed: %w", p.Branch, err)
	}
	if len(commit.Parents) > 0 {
		from = commit.Parents[0]
	}
	return from, git.Hash(p.Commit), nil
}
