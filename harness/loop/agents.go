package loop

import (
	"cmp"
	"context"
	"slices"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// Agents are the programs that a run's options name.
type Agents struct {
	// Workers holds the agent, and then the fallback if there is one.
	Workers []agent.Agent
	// Reviewer is nil where nobody reviews.
	Reviewer agent.Agent
}

// Vet refuses options that cannot work in a checkout, and gives their agents.
func Vet(checkout string, opts config.Options) (agents Agents, err error) {
	if err := opts.Validate(); err != nil {
		return agents, err
	}
	commands := [][2]string{
		{"--setup", *cmp.Or(opts.Setup, new(""))}, {"--verify", opts.Verify}, {"--until", opts.Until},
		{"--metric", opts.Metric}, {"--holdout", opts.Holdout},
	}
	for _, command := range commands {
		if err := recovery.Preflight(command[0], command[1]); err != nil {
			return agents, err
		}
	}
	choices := []agent.Options{{Name: opts.Agent, Command: opts.AgentCmd, Model: opts.Model, Args: opts.AgentArg}}
	if opts.FallbackAgent != "" {
		choices = append(choices, agent.Options{Name: opts.FallbackAgent})
	}
	for _, choice := range choices {
		choice.InPlace = opts.InPlace
		worker, err := vetAgent(checkout, opts, choice)
		if err != nil {
			return agents, err
		}
		agents.Workers = append(agents.Workers, worker)
	}
	if opts.Session != "" && !agents.Workers[0].Info().Converses {
		return agents, fault.Usage("--session needs an agent that keeps conversations; name one with --agent")
	}
	choice, reviewed, err := reviewerOf(opts)
	if choice.Command != "" {
		opts.MaxCost, opts.MaxTokens = 0, 0 // like a check, a program of the user's spends nothing that is counted
	}
	if reviewed {
		agents.Reviewer, err = vetAgent(checkout, opts, choice)
	}
	return agents, err
}

// ready refuses an agent that could not take a turn, and says what the others cannot do.
func (a Agents) ready(ctx context.Context, say func(...string)) error {
	asked := map[string]bool{}
	for _, one := range append(slices.Clip(a.Workers), a.Reviewer) {
		if one == nil || asked[one.Info().Name] {
			continue
		}
		asked[one.Info().Name] = true
		if err := agent.Ready(ctx, one); err != nil {
			return err
		}
		say(one.Info().Limits...)
	}
	return nil
}

// reviewerOf gives the reviewer that was named, or else the run's own agent unless that is a plain command.
func reviewerOf(opts config.Options) (choice agent.Options, reviewed bool, err error) {
	choice = agent.Options{Name: opts.Reviewer, Command: opts.ReviewerCmd, Model: opts.ReviewerModel}
	switch {
	case opts.Review == config.ReviewOff:
		return choice, false, nil
	case choice.Command != "", choice.Name != "" && choice.Name != opts.Agent:
		return choice, true, nil
	case opts.AgentCmd == "":
		choice.Name, choice.Model, choice.Args = opts.Agent, cmp.Or(opts.ReviewerModel, opts.Model), opts.AgentArg
		return choice, true, nil
	case opts.Review == config.ReviewAll || opts.ReviewerModel != "":
		err = fault.Usage("a run with --agent-cmd has no reviewer; name one with --reviewer or --reviewer-cmd")
	}
	return choice, false, err
}

func vetAgent(checkout string, opts config.Options, choice agent.Options) (agent.Agent, error) {
	choice.Checkout, choice.Writable, choice.Fenced = checkout, opts.AllowWrite, !opts.NoSandbox
	choice.Hidden = opts.Hide
	vetted, err := agent.New(choice)
	if err != nil {
		return nil, err
	}
	switch info := vetted.Info(); {
	case opts.MaxCost > 0 && !info.ReportsCost && !info.ReportsTokens:
		return nil, fault.Usage("the agent {1} does not report its cost, so --max-cost cannot be enforced; "+
			"use --max-time or --rounds", fact.Quoted(info.Name))
	case opts.MaxCost > 0 && !info.ReportsCost:
		return nil, fault.Usage("the agent {1} does not report its cost, so --max-cost cannot be enforced; "+
			"use --max-tokens, --max-time or --rounds", fact.Quoted(info.Name))
	case opts.MaxTokens > 0 && !info.ReportsTokens:
		return nil, fault.Usage("the agent {1} does not report its tokens, so --max-tokens cannot be enforced; "+
			"use --max-time or --rounds", fact.Quoted(info.Name))
	}
	return vetted, recovery.Usable(slices.Concat(vetted.Info().StateDirs, opts.AllowWrite)...)
}
