package loop

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// closingChecksDue reports whether the run's result has yet to be checked and measured afresh.
func closingChecksDue(run state.Run) bool {
	if !run.Checked || run.Head == run.Base {
		return false
	}
	return (run.Halt.Status == state.Succeeded || run.Halt.Status == state.Exhausted) && run.Rechecked != run.Head
}

// conclude repeats the checks on the final commit from a clean set-up, so that a result which leans
// on ignored files is caught, and measures the gain there afresh.
func (r *runner) conclude(ctx context.Context) error {
	if err := r.dropHeld(); err != nil {
		return err
	}
	run := r.current()
	if run.Busy() {
		if !r.host.sliceOver() {
			return nil
		}
		run.Halt.Status = state.Exhausted // its pull request will want the gain
	}
	if !closingChecksDue(run) {
		return nil
	}
	s := r.slots[0]
	r.host.Say("Checking the result again from a clean set-up.")
	problem, repair, err := s.recheck(ctx, run)
	var gain *state.Gain
	if err == nil && problem == "" && run.Metric != nil && run.Head != run.Measured {
		gain, problem, err = s.confirm(ctx, run)
	}
	if err != nil {
		return err
	}
	subject := "the result holds from a clean set-up"
	if problem != "" {
		subject = "the result fails from a clean set-up"
	}
	return r.note(state.EventProgress, subject, func(now *state.Run) {
		if now.Gain = gain; problem == "" {
			now.Rechecked = run.Head
			return
		}
		now.Reached, now.Repair, now.Loop.Claimed, now.Loop.KeptStreak = "", repair, false, 0
		if !now.Busy() {
			now.Halt = state.Ending{Status: state.Failed, Reason: state.RecheckFailed, Message: "The result does not hold from a clean set-up: " + problem}
		}
	})
}

// dropHeld deletes the slots' held refs, now that every round is in the journal.
func (r *runner) dropHeld() (err error) {
	refs := map[string]git.Hash{}
	for _, s := range r.slots {
		if refs[s.heldRef()], err = r.repo.Ref(s.heldRef()); err != nil {
			return err
		}
	}
	return r.releaseHeld(refs)
}

// recheck says what fails, if anything does, and whether that is verify.
func (s *slot) recheck(ctx context.Context, run state.Run) (problem string, repair bool, err error) {
	tree, err := s.lab.renew(ctx, run.Head, place{})
	if isSetupError(err) {
		return err.Error(), false, nil
	} else if err != nil {
		return "", false, err
	}
	checks := []check{verifyOf(s.opts), holdoutOf(s.opts)}
	if run.Reached == state.UntilPassed {
		checks = append(checks, untilOf(s.opts))
	}
	for _, c := range checks {
		for _, at := range s.placesFor(c) {
			result, err := s.lab.run(ctx, c, tree, at)
			if err != nil || !result.OK() {
				problem = fmt.Sprintf("%s %s. It may depend on ignored files that the agent changed.\n%s", c.flag[2:], result.ended(s.opts), result.output)
				return strings.TrimSpace(problem), c.flag == "--verify", err
			}
		}
	}
	return "", false, nil
}

// placesFor gives each finished item for a check that names $AUTOSURE_ITEM, and otherwise one place.
func (s *slot) placesFor(c check) []place {
	places := []place{{}}
	for _, item := range s.items {
		if item.Status == state.ItemDone {
			places = append(places, place{item: item.Name})
		}
	}
	if len(places) > 1 && strings.Contains(c.command, "AUTOSURE_ITEM") {
		return places[1:]
	}
	return places[len(places)-1:]
}

func (s *slot) confirm(ctx context.Context, run state.Run) (_ *state.Gain, problem string, err error) {
	tree, err := s.measurable(run.Head)
	if err != nil {
		return nil, "", err
	}
	metric, form, at := *run.Metric, run.Metric.MetricForm, s.placesFor(check{})[0]
	gain, err := stats.Confirm(ctx, s.metricGoal(), metric, s.lab.sampler(tree, at, &form), s.incumbent(run.Measured, at, &form))
	if bad, ok := errors.AsType[unreadable](err); ok && stats.CandidateFailed(err) {
		return nil, bad.why + "\n" + bad.output, nil
	} else if ok {
		s.host.Say("The base could not be measured again: " + bad.why)
		return nil, "", nil
	} else if err != nil {
		return nil, "", err
	}
	if gain.High <= 0 {
		problem = "it is no better than the base. " + stats.DescribeGain(gain, metric)
	} else if run.Reached == state.TargetReached && s.opts.Target != nil {
		short := gain.Result - *s.opts.Target
		if s.opts.Maximize {
			short = -short
		}
		if short > 3*metric.Sigma()/math.Sqrt(float64(gain.Samples)) {
			problem = "it misses the target. " + stats.DescribeGain(gain, metric)
		}
	}
	return &gain, problem, nil
}
