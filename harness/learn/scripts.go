package learn

import (
	"context"
	"slices"

	"github.com/autosure/autosure/harness/learn/forge"
	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/mine"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/learn/shadow"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

const templateAuthor = "template"

// mine decides about the commands that repeat.
func (p *proposer) mine(log *history.Log) ([]mine.Decision, error) {
	options := mine.Options{Ask: p.options.Ask}
	for _, document := range p.documents {
		options.Instructions += document + "\n"
	}
	for _, s := range p.skills {
		options.Skills = append(options.Skills, s.Skill)
	}
	for _, earlier := range p.earlier {
		if earlier.Refused() && options.Ask == "" { // a person who asks outright overrules an earlier no
			options.Rejected = append(options.Rejected,
				mine.Rejection{Fingerprint: earlier.Fingerprint, Evidence: earlier.Evidence})
		}
	}
	return mine.Decide(log, options)
}

// proposeScript takes a mined workflow through Forge, Evaluation and an executed Shadow to a proposal.
func (p *proposer) proposeScript(ctx context.Context, proposal *state.Proposal, spec mine.Spec) error {
	proposal.Problem = spec.Purpose
	entry, pending, err := p.place(proposal)
	switch {
	case err != nil || pending:
		return err
	case p.sandbox.Head == "":
		return fact.Error("{1}: a script is run on a commit, and the repository has none yet", shadow.ErrUncheckable)
	case p.noModel != nil && p.cfg.SkillGeneration.RequireLLM:
		otherwise := fact.Of("or set require_llm_implementation = false under [skill_generation] to use a plain " +
			"template")
		if p.cfg.SkillGeneration.Provider != "" || p.options.Ask != "" { // the person asked for what cannot be had
			return fault.Usage("{1}; {2}", fact.OfError(p.noModel), otherwise)
		}
		p.warn(fact.Of("Commands that repeat could become a skill with a script. For that, set up a model, {1}.",
			otherwise))
		return errNoAuthor
	}
	order, err := p.order(ctx, spec, entry)
	if err != nil {
		return err
	}
	pkg, err := p.prove(ctx, proposal, order.Suite, func(last forge.Attempt) (registry.Package, string, error) {
		order.Last = last
		return p.writeScript(ctx, order)
	})
	if err != nil {
		return err
	}
	return p.offerSkill(ctx, proposal, pkg, order.Active, order.Suite)
}

func (p *proposer) writeScript(
	ctx context.Context, order forge.Order,
) (pkg registry.Package, author string, err error) {
	if p.noModel == nil {
		pkg, err = forge.Write(ctx, p.client, order)
		if !fault.IsUsage(err) || p.cfg.SkillGeneration.RequireLLM {
			return pkg, p.client.Name(), err
		}
		p.warn(fact.Of("Used the plain template, because {1}", fact.OfError(err)))
	}
	pkg, err = forge.Template(order.Suite.Spec, order.Folder)
	return pkg, templateAuthor, err
}

// order gathers what the author needs: cases that can be checked and, for an upgrade, the active
// version with the cases that it passes.
func (p *proposer) order(ctx context.Context, spec mine.Spec, entry registry.Entry) (forge.Order, error) {
	p.options.Progress("Reproducing the recorded cases of "+spec.Name, 0, 0)
	active, earlier, err := p.activeVersion(entry)
	order := forge.Order{Folder: p.cfg.Propose.SkillsDirs[0], Active: active}
	if err != nil {
		return order, err
	}
	if earlier.Hearing != nil {
		return order, fact.Error("{1}: a script cannot be shown to do all that its instructions do",
			shadow.ErrUncheckable)
	}
	spec.Inputs = keepPlaces(spec.Inputs, earlier.Spec.Inputs)
	control, err := forge.Template(spec, order.Folder)
	if err != nil {
		return order, err
	}
	order.Suite, err = p.sandbox.Prepare(ctx, spec, control)
	if err == nil {
		order.Suite, err = p.sandbox.Inherit(ctx, order.Suite, order.Active, earlier.Cases)
	}
	return order, err
}

// keepPlaces orders an upgrade's inputs so that calls of the active version keep their meaning.
func keepPlaces(inputs, earlier []mine.Input) []mine.Input {
	place := func(input mine.Input) int {
		i := slices.IndexFunc(earlier, func(e mine.Input) bool { return e.Name == input.Name })
		if i >= 0 {
			return i
		}
		return len(earlier)
	}
	return slices.SortedStableFunc(slices.Values(inputs), func(a, b mine.Input) int { return place(a) - place(b) })
}
