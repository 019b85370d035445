package satellite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/satellite/evaluation"
	"github.com/autosure/autosure/harness/satellite/forge"
	"github.com/autosure/autosure/harness/satellite/registry"
	"github.com/autosure/autosure/harness/satellite/shadow"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
)

// trial is how one package fared. Shadow has no cases if Evaluation did not let it run.
type trial struct {
	evaluation state.Evaluation
	shadow     state.Shadow
	feedback   []string
}

func try(ctx context.Context, sandbox shadow.Sandbox, suite shadow.Suite, pkg registry.Package) (trial, error) {
	contract := evaluation.Contract{Name: suite.Spec.Name, Steps: suite.Spec.Steps, Network: suite.Spec.Permissions.Network}
	for _, input := range suite.Spec.Inputs {
		contract.Inputs = append(contract.Inputs, input.Name)
	}
	t := trial{evaluation: evaluation.Evaluate(pkg, contract)}
	if t.feedback = t.evaluation.Failures; !t.evaluation.MayShadow {
		return t, nil
	}
	outcome, err := sandbox.Run(ctx, pkg, suite.Cases)
	t.shadow, t.feedback = outcome.Shadow, outcome.Feedback
	return t, err
}

// prove has a skill written and repaired until it passes Evaluation and Shadow whole, and notes
// every attempt in the proposal. A nil model stands for the plain template, which gets one try.
func (p *proposer) prove(ctx context.Context, proposal *state.Proposal, model forge.Model, order forge.Order) (registry.Package, error) {
	for attempt := 1; ; attempt++ {
		p.options.Progress(fmt.Sprintf("Writing %s (attempt %d)", proposal.Name, attempt), 0, 0)
		pkg, author, err := p.write(ctx, model, order)
		if err != nil {
			return nil, err
		}
		p.options.Progress(fmt.Sprintf("Testing %s on %d cases", proposal.Name, len(order.Suite.Cases)), 0, 0)
		t, err := try(ctx, p.sandbox, order.Suite, pkg)
		if err != nil {
			return nil, err
		}
		t.evaluation.Attempt, t.shadow.Attempt = attempt, attempt
		proposal.EvaluationAttempts = append(proposal.EvaluationAttempts, t.evaluation)
		if t.evaluation.MayShadow {
			proposal.ShadowAttempts = append(proposal.ShadowAttempts, t.shadow)
		}
		if t.shadow.Clean() {
			proposal.Hash, proposal.Author, proposal.Evaluation, proposal.Shadow = pkg.Hash(), author, &t.evaluation, &t.shadow
			return pkg, nil
		}
		if author == templateAuthor || attempt > p.cfg.SkillGeneration.MaxRepairs {
			return nil, fmt.Errorf("attempt %d by %s, the last, did not pass: %s; try another model, or raise skill_generation.max_repairs", attempt, author, t.why())
		}
		order.Rejected, order.Feedback = pkg, t.feedback
	}
}

const templateAuthor = "template"

func (p *proposer) write(ctx context.Context, model forge.Model, order forge.Order) (pkg registry.Package, author string, err error) {
	if model != nil {
		if pkg, err = forge.Write(ctx, model, order); !fault.IsUsage(err) || p.cfg.SkillGeneration.RequireLLM {
			return pkg, model.Name(), err
		}
		p.warn("Used the plain template, because " + err.Error())
	}
	pkg, err = forge.Template(order.Suite.Spec, order.Folder)
	return pkg, templateAuthor, err
}

// why says what failed without quoting a case.
func (t trial) why() string {
	reasons := slices.Clone(t.evaluation.Failures)
	for _, c := range t.shadow.Cases {
		if !c.Passed {
			reasons = append(reasons, "case "+caseLine(c))
		}
	}
	return strings.Join(reasons, "; ")
}
