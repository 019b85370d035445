package loop

import (
	"context"
	"fmt"
	"time"

	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

// Reverify runs verify again on each kept round, from a clean set-up, and describes those that fail.
// It records nothing.
func Reverify(ctx context.Context, project *state.Project, run state.Run, opts config.Options, kept []state.Round) (problems []string, err error) {
	cfg, err := project.Config()
	if err != nil {
		return nil, err
	}
	// Under another name it has logs and a workspace of its own, and leaves those of the run alone.
	run.Started = time.UnixMilli(0)
	host := Host{Project: project, Pool: NewPool(1)}
	r := newRunner(host, &ledger{host: host, id: run.ID, run: run})
	r.cfg, r.opts, r.board, r.setup = cfg, opts, newBoard(1), setupOf(opts, project.Repo.Root)
	defer func() {
		for _, b := range r.benches {
			b.close()
		}
	}()
	b, err := r.newBench(ctx, run.Base, place{})
	if err != nil {
		return nil, err
	}
	for _, round := range kept {
		at := place{round: round.N, item: round.Item}
		tree, err := b.renew(ctx, round.Commit, at)
		if err != nil {
			return problems, err
		}
		result, err := b.run(ctx, verifyOf(opts), tree, at)
		if err != nil {
			return problems, err
		}
		if !result.OK() {
			problems = append(problems, fmt.Sprintf("round %d (%s) fails now: verify %s", round.N, round.Commit.Short(), result.ended(opts)))
		}
	}
	return problems, nil
}

func setupOf(opts config.Options, checkout string) string {
	if opts.Setup != nil {
		return *opts.Setup
	}
	return workspace.DetectSetup(checkout)
}
