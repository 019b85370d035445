package check

import (
	"context"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// agentSettings draws attention to changes in a project's rules and hooks for agents. No later round obeys
// them, but the user's own agent will once the work is merged.
type agentSettings struct{ *Suite }

func (a agentSettings) Judge(_ context.Context, c Candidate) (Result, error) {
	if !c.Changes() && c.Occasion != Accepted {
		return Result{}, nil
	}
	changes, err := a.Repo.DiffTrees(c.KeptTree, c.Tree)
	var paths []string
	for _, change := range changes {
		if agent.IsSettings(change.Path) {
			paths = append(paths, change.Path)
		}
	}
	if len(paths) == 0 {
		return Result{}, err
	}
	detail := fact.Of("Changed the project's rules or hooks for agents: {1}.", paths)
	return Result{Attention: []state.Attention{state.Mind(state.AttentionAgentSettings, detail)}}, err
}
