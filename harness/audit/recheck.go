package audit

import (
	"context"
	"fmt"

	"github.com/autosure/autosure/harness/loop"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

// Recheck runs the checks again on each kept round, from a clean set-up, and describes those that fail.
func Recheck(
	ctx context.Context, project *state.Project, run state.Run, opts config.Options, kept []state.Round,
) (problems []string, err error) {
	judge, err := loop.OpenJudge(project, run, opts)
	if err != nil {
		return nil, err
	}
	defer judge.Close()
	for i, round := range kept {
		result, err := judge.Recheck(ctx, kept[:i+1])
		if err != nil {
			return problems, err
		}
		if !result.Passed() {
			problems = append(problems,
				fmt.Sprintf("round %d (%s) fails now: %s", round.N, round.Commit.Short(), result.Detail))
		}
	}
	return problems, nil
}
