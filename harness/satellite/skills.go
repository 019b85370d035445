package satellite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/autosure/autosure/harness/satellite/evaluation"
	"github.com/autosure/autosure/harness/satellite/forge"
	"github.com/autosure/autosure/harness/satellite/history"
	"github.com/autosure/autosure/harness/satellite/mine"
	"github.com/autosure/autosure/harness/satellite/registry"
	"github.com/autosure/autosure/harness/satellite/shadow"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/redact"
)

// maxSkills bounds what one Propose spends on a model.
const maxSkills = 5

// skills decides which workflows deserve a skill, and proposes those that prove themselves.
// One skill's failure goes in the result and stops no other proposal.
func (p *proposer) skills(ctx context.Context, log *history.Log) error {
	known, err := p.knownSkills()
	if err != nil {
		return err
	}
	options := mine.Options{Skills: known, Ask: p.options.Ask}
	if options.Ask == "" { // a person who asks outright overrules an earlier no
		options.Rejected = p.refused()
	}
	decisions, err := mine.Decide(log, options)
	if err != nil {
		return err
	}
	for _, decision := range decisions {
		if decision.Spec != nil && p.result.New+len(p.result.Failures) == maxSkills {
			decision.Reason += "; it waits for the next time, as one run writes only a few skills"
		} else if decision.Spec != nil {
			decision = p.pursue(ctx, decision)
		}
		p.result.Decisions = append(p.result.Decisions, decision)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// pursue tries to turn a decision into a proposal, and gives the decision as it then stands.
func (p *proposer) pursue(ctx context.Context, decision mine.Decision) mine.Decision {
	proposal := p.draft(state.ProposalSkill, decision.Name, decision.Fingerprint)
	proposal.Problem, proposal.Reason, proposal.Evidence = decision.Spec.Purpose, decision.Reason, decision.Evidence
	proposal.EvaluationAttempts, proposal.ShadowAttempts = []state.Evaluation{}, []state.Shadow{}
	switch err := p.skill(ctx, &proposal, *decision.Spec); {
	case errors.Is(err, shadow.ErrUncheckable), errors.Is(err, registry.ErrEdited), errors.Is(err, errElsewhere), errors.Is(err, errWorse):
		decision.Kind, decision.Reason = mine.None, fmt.Sprintf("%s; but %v", decision.Reason, err)
	case err != nil && ctx.Err() == nil:
		p.result.Failures = append(p.result.Failures, Failure{
			decision.Name, statusOf(err), redact.Text(err.Error()), proposal.EvaluationAttempts, proposal.ShadowAttempts,
		})
	}
	return decision
}

var errElsewhere = errors.New("it has been applied already")

// skill takes one specification through Forge, Evaluation, Shadow and Replay to a proposal.
func (p *proposer) skill(ctx context.Context, proposal *state.Proposal, spec mine.Spec) error {
	entry, err := registry.Read(p.Repo, p.tree, spec.Name)
	if err != nil {
		return err
	}
	current, _ := entry.Current()
	proposal.Replaces, proposal.Folders = current.Hash, p.cfg.Propose.SkillsDirs
	if earlier, offered := p.standing(proposal.Fingerprint, current.Hash); offered && earlier.State == state.ProposalPending {
		return nil
	} else if offered {
		return fmt.Errorf("%w as %s, though not on this branch", errElsewhere, earlier.ID)
	}
	if err := entry.Untouched(p.Repo, p.tree, proposal.Folders); err != nil {
		return err
	}
	model, err := p.model()
	if err != nil {
		return err
	}
	order, err := p.order(ctx, spec, entry)
	if err != nil {
		return err
	}
	pkg, err := p.prove(ctx, proposal, model, order)
	if err != nil {
		return err
	}
	if proposal.Replay, err = p.replay(ctx, spec.Name, pkg, order.Active); err != nil {
		return err
	}
	tree, err := registry.StageSkill(p.Repo, p.tree, *proposal, pkg)
	if err != nil {
		return err
	}
	if err := shadow.Save(p.Repo, proposal.ID, order.Suite); err != nil {
		return err
	}
	return p.offer(*proposal, tree)
}

// model gives the skill's author, and nil for the plain template.
func (p *proposer) model() (forge.Model, error) {
	model, err := forge.Choice{
		SkillGeneration: p.cfg.SkillGeneration, AllowExport: p.cfg.Privacy.AllowNetworkExport, Getenv: os.Getenv,
		Agent: p.agentModel, AgentConfigured: p.cfg.Run.Agent != "" || p.cfg.Run.AgentCmd != "",
	}.Select()
	if err != nil && !p.cfg.SkillGeneration.RequireLLM {
		return nil, nil
	}
	return model, err
}

// order gathers what the author needs: cases that can be checked and, for an upgrade, the active
// version with the cases that it passes.
func (p *proposer) order(ctx context.Context, spec mine.Spec, entry registry.Entry) (order forge.Order, err error) {
	p.options.Progress("Reproducing the recorded cases of "+spec.Name, 0, 0)
	order.Folder = p.cfg.Propose.SkillsDirs[0]
	var earlier shadow.Suite
	if current, active := entry.Current(); active {
		found := false
		if earlier, found, err = shadow.Load(p.Repo, current.Proposal); err != nil {
			return order, err
		} else if !found {
			return order, fmt.Errorf("%w: the cases of the active version are in the clone that proposed it", shadow.ErrUncheckable)
		}
		if order.Active, err = registry.ReadPackage(p.Repo, p.tree, path.Join(entry.Folders[0], entry.Name)); err != nil {
			return order, err
		}
		spec.Inputs = keepPlaces(spec.Inputs, earlier.Spec.Inputs)
	}
	control, err := forge.Template(spec, order.Folder)
	if err != nil {
		return order, err
	}
	if order.Suite, err = p.sandbox.Prepare(ctx, spec, control); err == nil {
		order.Suite, err = p.sandbox.Inherit(ctx, order.Suite, order.Active, earlier.Cases)
	}
	return order, err
}

// keepPlaces orders an upgrade's inputs so that calls of the active version keep their meaning.
func keepPlaces(inputs, earlier []mine.Input) []mine.Input {
	place := func(input mine.Input) int {
		if i := slices.IndexFunc(earlier, func(e mine.Input) bool { return e.Name == input.Name }); i >= 0 {
			return i
		}
		return len(earlier)
	}
	return slices.SortedStableFunc(slices.Values(inputs), func(a, b mine.Input) int { return place(a) - place(b) })
}

// knownSkills lists the skills that the repository has, whoever wrote them.
func (p *proposer) knownSkills() (skills []mine.Skill, err error) {
	for _, folder := range p.cfg.Propose.SkillsDirs {
		dirs, err := p.Repo.ReadDir(p.tree, folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, dir := range dirs {
			if dir.Mode != git.ModeDir || slices.ContainsFunc(skills, func(s mine.Skill) bool { return s.Name == dir.Name }) {
				continue
			}
			skill, err := p.knownSkill(folder, dir.Name)
			if err != nil {
				return nil, err
			}
			skills = append(skills, skill)
		}
	}
	return skills, nil
}

func (p *proposer) knownSkill(folder, name string) (mine.Skill, error) {
	skill := mine.Skill{Name: name}
	pkg, err := registry.ReadPackage(p.Repo, p.tree, path.Join(folder, name))
	if err != nil {
		return skill, err
	}
	skill.Description = evaluation.Description(pkg)
	for _, file := range pkg.Paths() {
		if file == registry.Manifest || path.Ext(file) == ".sh" {
			skill.Text += string(pkg[file]) + "\n"
		}
	}
	entry, err := registry.Read(p.Repo, p.tree, name)
	if current, active := entry.Current(); active && err == nil {
		var suite shadow.Suite
		suite, _, err = shadow.Load(p.Repo, current.Proposal)
		skill.Fingerprint, skill.Steps = current.Fingerprint, suite.Spec.Steps
	}
	return skill, err
}
