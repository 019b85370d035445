package learn

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/autosure/autosure/harness/learn/evaluation"
	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/mine"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/learn/shadow"
	"github.com/autosure/autosure/harness/learn/tasks"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/redact"
)

// maxSkills bounds what one Propose spends on writing and testing skills.
const maxSkills = 5

// Why a skill that was called for is not proposed after all.
var (
	errElsewhere = fact.Error("it has been applied already")
	errOutside   = fact.Error("the skill is outside the repository, so it is yours to edit")
	errNoAuthor  = fact.Error("no model is there to write it")
	errRisky     = fact.Error("it needs risky permissions")
	errKnown     = fact.Error("the skill needs nothing more")
	errUnproved  = fact.Error("the lesson did not pass")
)

// proposeSkills decides what deserves a skill, and proposes those that prove themselves. Where a script
// and instructions would do the same, the script wins, since it can be run. One skill's failure goes in
// the result and stops no other proposal.
func (p *proposer) proposeSkills(ctx context.Context, log *history.Log, understood understanding) error {
	p.options.Progress("Looking for work that repeats", 0, 0)
	workflows, err := p.mine(log)
	if err != nil {
		return err
	}
	if understood.byModel && p.options.Ask == "" {
		if err := p.screenWorkflows(ctx, workflows); err != nil {
			p.failStep(fact.Of("screening commands"), err)
		}
	}
	for i, decision := range workflows {
		if decision.Spec != nil {
			workflows[i] = p.pursue(ctx, decision, func(proposal *state.Proposal) error {
				return p.proposeScript(ctx, proposal, *decision.Spec)
			})
		}
	}
	var decisions []mine.Decision
	for _, task := range p.wanted(understood.tasks) {
		same := func(d mine.Decision) bool { return d.Name == task.Name || task.Includes(d.Evidence) }
		settled := slices.ContainsFunc(workflows, func(d mine.Decision) bool {
			return same(d) && p.settles(d) && (d.Name == task.Name || !p.onlyMentioned(d))
		})
		if settled && (task.Skill == "" || len(task.Pitfalls()) == 0) {
			continue
		}
		workflows = slices.DeleteFunc(workflows, func(d mine.Decision) bool {
			return !p.settles(d) && (same(d) || p.options.Ask != "")
		})
		decisions = append(decisions, p.pursueTask(ctx, task, understood))
	}
	p.result.Decisions = mine.Ranked(append(workflows, decisions...))
	return ctx.Err()
}

// settles reports a decision about commands that leaves nothing for a skill of instructions to do.
func (p *proposer) settles(decision mine.Decision) bool {
	return decision.Kind != mine.None || slices.ContainsFunc(p.earlier, func(earlier state.Proposal) bool {
		return earlier.Fingerprint == decision.Fingerprint && earlier.Refused()
	})
}

// onlyMentioned reports commands that a person's skill names. That skill may be meant for quite another request.
func (p *proposer) onlyMentioned(decision mine.Decision) bool {
	existing, _ := p.skillNamed(decision.Name)
	return decision.Kind == mine.ReuseSkill && !existing.published()
}

// wanted gives all the tasks, or the one that --ask names.
func (p *proposer) wanted(all []tasks.Task) []tasks.Task {
	if p.options.Ask == "" {
		return all
	}
	i := slices.IndexFunc(all, func(task tasks.Task) bool { return mine.Fits(p.options.Ask, task.Vocabulary()) })
	if i < 0 {
		return nil
	}
	return all[i : i+1]
}

func (p *proposer) pursueTask(ctx context.Context, task tasks.Task, understood understanding) mine.Decision {
	earlier := p.earlier
	if p.options.Ask != "" { // a person who asks outright overrules an earlier no, and the model's
		task.Objection = ""
		earlier = slices.DeleteFunc(slices.Clone(earlier), state.Proposal.Refused)
	}
	decision := task.Decide(earlier)
	if decision.Kind != mine.NewSkill && decision.Kind != mine.UpgradeSkill {
		return decision
	}
	return p.pursue(ctx, decision, func(proposal *state.Proposal) error {
		if decision.Kind == mine.UpgradeSkill {
			return p.proposeLessons(ctx, *proposal, task, understood)
		}
		return p.proposeInstructions(ctx, proposal, task, understood)
	})
}

// pursue tries to turn a decision into a proposal, and gives the decision as it then stands.
func (p *proposer) pursue(
	ctx context.Context, decision mine.Decision, build func(*state.Proposal) error,
) mine.Decision {
	if p.written == maxSkills || ctx.Err() != nil {
		decision.Reason += "; it waits for the next time, as one run writes only a few skills"
		return decision
	}
	proposal := p.draft(state.ProposalSkill, decision.Name, decision.Fingerprint)
	proposal.Reason, proposal.ReasonFacts, proposal.Evidence = decision.Reason, decision.Grounds, decision.Evidence
	before := p.result.New + len(p.result.Failures)
	err := build(&proposal)
	obstacles := []error{
		shadow.ErrUncheckable, registry.ErrEdited, errElsewhere, errOutside, errNoAuthor, errRisky,
		errUnproved, errWorse,
	}
	switch {
	case errors.Is(err, errKnown):
		decision.Kind = mine.ReuseSkill
		decision.Reason = "the skill " + decision.Name + " is meant for it, and needs nothing more"
	case slices.ContainsFunc(obstacles, func(obstacle error) bool { return errors.Is(err, obstacle) }):
		decision.Kind, decision.Reason = mine.None, fmt.Sprintf("%s; but %v", decision.Reason, err)
	case err != nil && ctx.Err() == nil:
		p.fail(proposal, err)
	}
	if p.result.New+len(p.result.Failures) > before {
		p.written++
	}
	return decision
}

func (p *proposer) fail(proposal state.Proposal, err error) {
	p.addFailure(fact.Text(proposal.Name), proposal, err)
}

// failStep is fail for a step that belongs to no one proposal.
func (p *proposer) failStep(step *fact.Fact, err error) { p.addFailure(step, state.Proposal{}, err) }

func (p *proposer) addFailure(name *fact.Fact, proposal state.Proposal, err error) {
	why := describe(err)
	p.result.Failures = append(p.result.Failures, Failure{
		Name: name.String(), Status: statusOf(err), Error: why.String(), words: fact.Of("{1}: {2}", name, why),
		EvaluationAttempts: append([]state.Evaluation{}, proposal.EvaluationAttempts...),
		ShadowAttempts:     append([]state.Shadow{}, proposal.ShadowAttempts...),
	})
}

// place works out where a package would go and what it would replace. Pending says that it is on offer already.
func (p *proposer) place(proposal *state.Proposal) (entry registry.Entry, pending bool, err error) {
	entry, err = registry.Read(p.Repo, p.tree, proposal.Name)
	if err != nil {
		return entry, false, err
	}
	current, _ := entry.Current()
	proposal.Replaces, proposal.Folders = current.Hash, p.cfg.Propose.SkillsDirs
	earlier, offered := p.standing(proposal.Fingerprint, current.Hash)
	existing, exists := p.skillNamed(proposal.Name)
	switch {
	case offered && earlier.State == state.ProposalPending:
		return entry, true, nil
	case offered:
		return entry, false, fact.Error("{1} as {2}, though not on this branch", errElsewhere, earlier.ID)
	case exists && !existing.published():
		return entry, false,
			fact.Error("{1}: {2} is a skill that autosure did not publish", registry.ErrEdited, existing.file)
	}
	return entry, false, entry.Untouched(p.Repo, p.tree, proposal.Folders)
}

// offerSkill replays a package that has passed, if that was asked for, and proposes it.
func (p *proposer) offerSkill(
	ctx context.Context, proposal *state.Proposal, pkg, active registry.Package, suite shadow.Suite,
) (err error) {
	proposal.Replay, err = p.replay(ctx, proposal.Name, pkg, active)
	if err != nil {
		return err
	}
	proposal.Hash, proposal.Permissions = pkg.Hash(), evaluation.Declared(pkg)
	for _, content := range pkg {
		proposal.Personal = proposal.Personal || redact.HasContact(string(content))
	}
	tree, err := registry.StageSkill(p.Repo, p.tree, *proposal, pkg)
	if err != nil {
		return err
	}
	if err := shadow.Save(p.Repo, proposal.ID, suite); err != nil {
		return err
	}
	return p.offer(*proposal, tree)
}

// activeVersion gives the published package of a skill, and the suite that it was tested on.
func (p *proposer) activeVersion(entry registry.Entry) (registry.Package, shadow.Suite, error) {
	current, active := entry.Current()
	if !active {
		return nil, shadow.Suite{}, nil
	}
	suite, found, err := shadow.Load(p.Repo, current.Proposal)
	if err == nil && !found {
		err = fact.Error("{1}: the cases of the active version are in the clone that proposed it",
			shadow.ErrUncheckable)
	}
	if err != nil {
		return nil, suite, err
	}
	pkg, err := registry.ReadPackage(p.Repo, p.tree, path.Join(entry.Folders[0], entry.Name))
	return pkg, suite, err
}
