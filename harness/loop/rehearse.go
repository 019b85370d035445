package loop

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// rehearsal is what the checks say of the base.
type rehearsal struct {
	repair  bool
	reached state.Reason
	metric  *state.Metric
}

// rehearse runs every check on the base, so that one which cannot run is found before a token is spent.
func (s *slot) rehearse(ctx context.Context) error {
	if err := s.findAgentProgram(); err != nil {
		return err
	}
	var found rehearsal
	run, subject := s.current(), "no checks are set"
	if run.Checked {
		tree, err := s.repo.TreeOf(run.Head)
		if err != nil {
			return err
		}
		var at place
		if item := s.nextItem(); item != nil {
			at.item = item.Name
		}
		if found, err = s.tryChecks(ctx, tree, at); err != nil {
			return err
		}
		subject = "the checks run on the base"
	}
	return s.note(state.EventRehearsal, subject, func(run *state.Run) {
		run.Rehearsed, run.Repair, run.Reached, run.Metric = true, found.repair, found.reached, found.metric
		if found.metric != nil {
			run.Measured = run.Head
		}
	})
}

func (s *slot) tryChecks(ctx context.Context, tree git.Hash, at place) (found rehearsal, err error) {
	if err := workspace.Misdirected(s.repo.Root, s.lab.Dir, s.lab.environ(at)); err != nil {
		return found, err
	}
	for _, c := range []check{verifyOf(s.opts), holdoutOf(s.opts), untilOf(s.opts), metricOf(s.opts)} {
		if err := s.aimsAtCheckout(c); err != nil {
			return found, err
		}
	}
	verify, err := s.try(ctx, verifyOf(s.opts), tree, at)
	if err != nil {
		return found, err
	}
	if found.repair, s.failing = !verify.OK(), verify.output; found.repair {
		s.host.Say("Verify fails on the base, so this is a repair: partial fixes are carried until it passes.")
	} else if s.opts.Verify != "" {
		s.host.Say("Verify passes on the base. A round that fails it is not kept.")
	}
	holdout, err := s.try(ctx, holdoutOf(s.opts), tree, at)
	if err != nil {
		return found, err
	}
	if !holdout.OK() && !found.repair {
		s.host.Say("The holdout fails on the base. No round is kept until one passes it.")
	}
	until, err := s.try(ctx, untilOf(s.opts), tree, at)
	if err != nil || found.repair {
		return found, err
	}
	if s.failing = until.output; s.opts.Until != "" && until.OK() && holdout.OK() {
		found.reached = state.UntilPassed
	}
	if s.opts.Metric != "" {
		err = s.tryMetric(ctx, tree, at, &found)
	}
	return found, err
}

func (s *slot) tryMetric(ctx context.Context, tree git.Hash, at place, found *rehearsal) error {
	metric, err := s.lab.calibrate(ctx, tree, at)
	if form, reached := metric.MetricForm, false; err == nil && s.opts.Target != nil {
		if reached, metric, err = stats.Reached(ctx, s.metricGoal(), metric, *s.opts.Target, s.lab.sampler(tree, at, &form)); reached {
			found.reached = state.TargetReached
		}
	}
	if bad, ok := errors.AsType[unreadable](err); ok {
		if advice := s.advise(ctx, metricOf(s.opts), at, bad.result); advice != "" {
			bad.why += ". " + advice
		}
		return fault.Usage(strings.TrimSpace(fmt.Sprintf("--metric gives no number on the base: %s\n%s", bad.why, bad.output)))
	} else if err != nil {
		return err
	}
	found.metric = &metric
	noise := "no noise"
	if metric.Sigma() > 0 {
		noise = "noise of " + stats.Format(metric.Sigma(), metric) + " a sample"
	}
	s.host.Say(fmt.Sprintf("The metric on the base is %s, with %s. It is read as %q.", stats.Format(metric.Baseline, metric), noise, metric.Name))
	return nil
}

// try runs a check on the base, and refuses one that fails there for a reason that no agent can fix.
func (s *slot) try(ctx context.Context, c check, tree git.Hash, at place) (checked, error) {
	result, err := s.lab.run(ctx, c, tree, at)
	if err != nil {
		return result, err
	}
	if advice := s.advise(ctx, c, at, result); advice != "" {
		err = fault.Usage(strings.TrimSpace(fmt.Sprintf("%s cannot run on the base: it %s. %s\n%s", c.flag, result.ended(s.opts), advice, result.output)))
	}
	return result, err
}
