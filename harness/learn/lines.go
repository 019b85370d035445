package learn

import (
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/cognition"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// maxLines is as many cognition proposals as one sitting can review.
const maxLines = 20

func (p *proposer) known() cognition.Known {
	earlier := slices.DeleteFunc(slices.Clone(p.earlier), func(e state.Proposal) bool {
		return e.Kind != state.ProposalCognition
	})
	return cognition.Known{Documents: p.documents, Earlier: earlier}
}

// proposeLines offers the lines that the cognition documents lack.
func (p *proposer) proposeLines(candidates []cognition.Candidate) error {
	made := 0
	for _, update := range cognition.Decide(candidates, p.known()) {
		if _, offered := p.standing(update.Fingerprint, ""); offered {
			continue
		}
		if made == maxLines {
			p.warn(fact.Of("There is more to add to the agent's documents; decide on these, then propose again."))
			continue
		}
		made++
		name := strings.ToLower(strings.TrimSuffix(update.Document, ".md"))
		proposal := p.draft(state.ProposalCognition, name, update.Fingerprint)
		proposal.Name, proposal.Problem = proposal.ID, update.Document+" does not say this yet."
		proposal.Explain(update.Reason)
		proposal.Evidence, proposal.Confidence = update.Evidence, update.Confidence
		proposal.Document = path.Join(p.cfg.Propose.DocumentsDir, update.Document)
		proposal.Text, proposal.Personal = update.Text, update.Personal
		if err := p.offerLine(proposal); err != nil {
			return err
		}
	}
	return nil
}

// offerLine makes a proposal that adds a line. A document that cannot take one only earns a warning.
func (p *proposer) offerLine(proposal state.Proposal) error {
	tree, err := registry.Stage(p.Repo, p.tree, proposal)
	if err != nil {
		p.warn(describe(err))
		return nil
	}
	return p.offer(proposal, tree)
}
