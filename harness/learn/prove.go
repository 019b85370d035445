package learn

import (
	"context"
	"fmt"
	"slices"

	"github.com/autosure/autosure/harness/learn/evaluation"
	"github.com/autosure/autosure/harness/learn/forge"
	"github.com/autosure/autosure/harness/learn/model"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/learn/shadow"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// tester has the two means of Shadow: a sandbox to run a script in, and a model to judge instructions.
type tester struct {
	sandbox shadow.Sandbox
	// client is usable only if noModel, which says why not, is nil.
	client  model.Client
	noModel error
}

// trial is how one package fared. Shadow has no cases if Evaluation did not let it run.
type trial struct {
	evaluation state.Evaluation
	shadow     state.Shadow
	feedback   []string
}

func contractOf(suite shadow.Suite) evaluation.Contract {
	contract := evaluation.Contract{
		Name:    suite.Spec.Name,
		Steps:   suite.Spec.Steps,
		Network: suite.Spec.Permissions.Network,
	}
	for _, input := range suite.Spec.Inputs {
		contract.Inputs = append(contract.Inputs, input.Name)
	}
	if suite.Hearing != nil {
		contract.Instructions, contract.Source = true, suite.Hearing.Source
	}
	return contract
}

func (t tester) try(ctx context.Context, suite shadow.Suite, pkg registry.Package) (trial, error) {
	result := trial{evaluation: evaluation.Evaluate(pkg, contractOf(suite))}
	if !result.evaluation.MayShadow {
		result.feedback = result.evaluation.Failures
		return result, nil
	}
	outcome, err := t.shadow(ctx, suite, pkg)
	result.shadow, result.feedback = outcome.Shadow, outcome.Feedback
	return result, err
}

func (t tester) shadow(ctx context.Context, suite shadow.Suite, pkg registry.Package) (shadow.Outcome, error) {
	switch {
	case suite.Hearing == nil:
		return t.sandbox.Run(ctx, pkg, suite.Cases)
	case t.noModel != nil:
		return shadow.Outcome{}, fact.Error("a skill of instructions is judged by a model, but {1}", t.noModel)
	}
	manifest := text.Decode(pkg[registry.Manifest])
	_, body := text.FrontMatter(manifest)
	return shadow.Judge{Client: t.client}.Skill(ctx, evaluation.Description(manifest), body, *suite.Hearing)
}

// writer gives a package and the name of its author.
type writer func(last forge.Attempt) (pkg registry.Package, author string, err error)

// prove has a skill written and repaired until it passes Evaluation and Shadow whole, and notes
// every attempt in the proposal. The plain template gets one try.
func (p *proposer) prove(
	ctx context.Context, proposal *state.Proposal, suite shadow.Suite, write writer,
) (registry.Package, error) {
	var last forge.Attempt
	for attempt := 1; ; attempt++ {
		p.options.Progress(fmt.Sprintf("Writing %s (attempt %d)", proposal.Name, attempt), 0, 0)
		pkg, author, err := write(last)
		if err != nil {
			return nil, err
		}
		p.options.Progress("Testing "+proposal.Name, 0, 0)
		t, err := p.try(ctx, suite, pkg)
		if err != nil {
			return nil, err
		}
		t.evaluation.Attempt, t.shadow.Attempt = attempt, attempt
		proposal.EvaluationAttempts = append(proposal.EvaluationAttempts, t.evaluation)
		if t.evaluation.MayShadow {
			proposal.ShadowAttempts = append(proposal.ShadowAttempts, t.shadow)
		}
		if t.shadow.Clean() {
			proposal.Author, proposal.Evaluation, proposal.Shadow = author, &t.evaluation, &t.shadow
			return pkg, nil
		}
		if author == templateAuthor || attempt > p.cfg.SkillGeneration.MaxRepairs {
			return nil, fact.Error("attempt {1} by {2}, the last, did not pass: {3}; try another model, "+
				"or raise skill_generation.max_repairs", attempt, author, t.why())
		}
		last = forge.Attempt{Package: pkg, Feedback: t.feedback}
	}
}

// why says what failed without quoting a case.
func (t trial) why() *fact.Fact {
	reasons := slices.Clone(t.evaluation.FailureFacts)
	for _, c := range t.shadow.Cases {
		if !c.Passed {
			reasons = append(reasons, fact.Of("case {1}", caseLine(c)))
		}
	}
	return fact.Clauses(reasons...)
}
