package check

import (
	"context"
	"errors"
	"math/bits"
	"math/rand/v2"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state/git"
)

// The candidate and the kept work are measured in two workspaces, and each keeps the ignored files that the code
// of earlier rounds wrote. A cache in only one of them would pass for a gain or a loss. So the side that came out
// ahead is tried in the other's workspace, and if it does worse there both are set up anew.

// contestants are the two trees of a round, with the reference's check files.
type contestants struct {
	candidate, kept git.Hash
}

// unequal reports whether a contest's result may be due to the workspaces.
func (m metric) unequal(ctx context.Context, p *probe, trees contestants, d stats.Decision) (bool, error) {
	c := p.candidate
	var crossed stats.Sampler
	var expected float64
	switch {
	case m.Options.MaxSamples == 1:
		return false, nil // the person has said that another run costs too much
	case d.Keep():
		// A winner has to be built there anyway, for the next round.
		crossed, expected = p.sampler(m.incumbent, trees.candidate, nil), d.Change.To
	case d.Finding == stats.Worse && bits.OnesCount(uint(c.Run.Loop.IdleStreak)) == 1:
		// Losers are common, so this is tried only after 1, 2, 4, 8... rounds in a row that were not kept.
		crossed, expected = p.sampler(m.runner.workspace, trees.kept, nil), d.Change.From
	default:
		return false, nil
	}
	short, err := stats.FallsShort(ctx, m.goal(c), *c.Run.Metric, expected, crossed)
	if _, isUnreadable := errors.AsType[unreadable](err); isUnreadable {
		return true, nil
	}
	return short, err
}

// spoilt reports whether the kept work fails in the workspace in which the candidate has failed.
func (m metric) spoilt(ctx context.Context, p *probe, trees contestants) (bool, error) {
	control, err := m.runner.persistently(ctx, p.candidate, trees.kept, p.command(rand.Int32()))
	return err == nil && !control.OK(), err
}

// anew is a workspace that is set up anew before its first command.
type anew struct {
	Executor
	used bool
}

func (w *anew) Run(ctx context.Context, commit git.Hash, cmd Command) (Output, error) {
	cmd.Fresh, w.used = !w.used, true
	return w.Executor.Run(ctx, commit, cmd)
}
