package check

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/autosure/autosure/harness/check/numbers"
	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// metric keeps a candidate only if --metric is really better on it than on the kept work.
// Both sides are measured with the reference's check files, each in a workspace that no agent writes.
type metric struct {
	*Suite
	runner    *runner
	incumbent Executor
}

const howToMeasure = "To have such a file measured as the agent leaves it, name it with --unprotect."

// unreadable is a run of the metric command that gave no number.
type unreadable struct {
	why     string
	outcome outcome
}

func (u unreadable) Error() string { return u.why }

func (u unreadable) output() string { return state.Digest(u.outcome.Both, digestLimit) }

func (m metric) Judge(ctx context.Context, c Candidate) (Result, error) {
	switch {
	case m.Options.Metric == "", c.Found.Reason == state.VerifyFailed:
		return Result{}, nil
	case c.Occasion == Rehearsal:
		return m.rehearse(ctx, c)
	case c.Occasion == Closing && c.Run.Metric != nil && c.Run.Head != c.Run.Measured:
		return m.confirm(ctx, c)
	case !c.Changes():
		return Result{}, nil
	}
	if m.Options.Launcher == "" { // one machine takes one sample at a time anyway
		if err := c.exclusive(ctx); err != nil {
			return Result{}, err
		}
	}
	result, err := m.compare(ctx, c)
	bad, isUnreadable := errors.AsType[unreadable](err)
	if !isUnreadable {
		return result, err
	}
	result = Result{Reason: state.NoMetric, Detail: bad.why, Output: bad.output()}
	if c.Run.Metric != nil && !stats.CandidateFailed(err) {
		result.Detail = "the kept work could not be measured against it: " + bad.why
	}
	return result, nil
}

func (m metric) goal() stats.Goal {
	return stats.Goal{Minimize: m.Options.Minimize, MinGain: m.Options.MinGain, MaxSamples: m.Options.MaxSamples}
}

// sampler measures a tree in a workspace. Each reading completes form, so that all share one name and unit.
func (m metric) sampler(c Candidate, workspace Executor, tree git.Hash, form *state.MetricForm) stats.Sampler {
	commands := &runner{suite: m.Suite, workspace: workspace}
	cmd := m.command(c, "metric", m.Options.Metric)
	cmd.Timed = true
	return func(ctx context.Context) (float64, error) {
		result, err := commands.persistently(ctx, c, tree, cmd)
		if err != nil {
			return 0, err
		}
		if !result.OK() {
			return 0, unreadable{"the metric command " + result.Ended(m.Options), result}
		}
		value, read, err := readMetric(result.Output, *form)
		if err != nil {
			return 0, unreadable{state.Brief(err.Error(), 600), result}
		}
		*form = read
		return value, nil
	}
}

// readMetric prefers stdout. Some programs, such as time, report only on stderr, and a METRIC line counts on either.
func readMetric(output Output, form state.MetricForm) (float64, state.MetricForm, error) {
	value, read, err := numbers.ReadMetric(output.Stdout, form)
	declared := numbers.Declares(output.Both) && !numbers.Declares(output.Stdout)
	if declared || err != nil && (form.Name != "" || !strings.ContainsAny(output.Stdout, "0123456789")) {
		if value, read, err := numbers.ReadMetric(output.Both, form); err == nil {
			return value, read, nil
		}
	}
	return value, read, err
}

// calibrate measures the first tree that passes verify, which becomes the baseline.
func (m metric) calibrate(ctx context.Context, c Candidate, tree git.Hash) (Result, error) {
	form := state.MetricForm{Name: m.Options.MetricName}
	known, err := stats.Calibrate(ctx, m.goal(), m.sampler(c, m.runner.workspace, tree, &form))
	if err != nil {
		return Result{}, err
	}
	known.MetricForm = form
	return m.aim(ctx, c, tree, Result{Metric: &known, Value: new(known.Best)})
}

// aim finds out whether a tree that is good enough to keep really meets --target.
func (m metric) aim(ctx context.Context, c Candidate, tree git.Hash, result Result) (Result, error) {
	if m.Options.Target == nil {
		return result, nil
	}
	form := result.Metric.MetricForm
	sampler := m.sampler(c, m.runner.workspace, tree, &form)
	reached, known, err := stats.Reached(ctx, m.goal(), *result.Metric, *m.Options.Target, sampler)
	if _, isUnreadable := errors.AsType[unreadable](err); isUnreadable {
		return result, nil // the next kept round asks again
	}
	result.Metric = &known
	if reached {
		result.Reached = state.TargetReached
	}
	return result, err
}

func (m metric) rehearse(ctx context.Context, c Candidate) (Result, error) {
	result, err := m.calibrate(ctx, c, c.Tree)
	if bad, isUnreadable := errors.AsType[unreadable](err); isUnreadable {
		message := fmt.Sprintf("--metric gives no number on the base: %s\n%s", bad.why, bad.output())
		return result, fault.Usage(strings.TrimSpace(message))
	} else if err != nil {
		return result, err
	}
	known, noise := *result.Metric, "no noise"
	if known.Sigma() > 0 {
		noise = "noise of " + stats.Format(known.Sigma(), known) + " a sample"
	}
	result.Notices = []string{fmt.Sprintf("The metric on the base is %s, with %s. It is read as %q.",
		stats.Format(known.Baseline, known), noise, known.Name)}
	return result, nil
}

func (m metric) compare(ctx context.Context, c Candidate) (Result, error) {
	tree, err := m.trusted(c, c.Tree)
	if err != nil {
		return Result{}, err
	}
	if c.Run.Metric == nil {
		return m.calibrate(ctx, c, tree)
	}
	kept, err := m.trusted(c, c.KeptTree)
	if err != nil {
		return Result{}, err
	}
	if tree == kept {
		return Result{Reason: state.Protected, Detail: "It changes nothing but check files. " + untrustedAdvice, Advice: howToMeasure}, nil
	}
	form := c.Run.Metric.MetricForm
	candidate, incumbent := m.sampler(c, m.runner.workspace, tree, &form), m.sampler(c, m.incumbent, kept, &form)
	decision, known, err := stats.Compare(ctx, m.goal(), *c.Run.Metric, candidate, incumbent)
	if err != nil {
		return Result{}, err
	}
	known.MetricForm = form
	result := Result{Value: &decision.Value, Metric: &known, Detail: decision.Why, Evidence: state.Measured}
	if decision.Keep {
		return m.aim(ctx, c, tree, result)
	}
	result.Reason, result.Lost = state.NotBetter, true
	if tree != c.Tree {
		result.Detail, result.Advice = result.Detail+". "+untrustedAdvice, howToMeasure
	}
	return result, nil
}

// confirm measures the run's result against its baseline, on samples that took no part in any verdict.
func (m metric) confirm(ctx context.Context, c Candidate) (Result, error) {
	base, err := m.baseline(c.Run)
	if err != nil {
		return Result{}, err
	}
	tree, err := m.trusted(c, c.Tree)
	if err != nil {
		return Result{}, err
	}
	known, form := *c.Run.Metric, c.Run.Metric.MetricForm
	gain, err := stats.Confirm(ctx, m.goal(), known, m.sampler(c, m.runner.workspace, tree, &form), m.sampler(c, m.incumbent, base, &form))
	bad, isUnreadable := errors.AsType[unreadable](err)
	switch {
	case isUnreadable && stats.CandidateFailed(err):
		return Result{Reason: state.NoMetric, Detail: bad.why, Output: bad.output()}, nil
	case isUnreadable:
		detail := "The base could not be measured again, so the gain is not confirmed: " + bad.why + "."
		return Result{Notices: []string{detail}, Attention: []state.Attention{{Kind: state.AttentionUnconfirmed, Detail: detail}}}, nil
	case err != nil:
		return Result{}, err
	}
	result := Result{Gain: &gain}
	if gain.High <= 0 {
		result.Reason, result.Detail = state.NotBetter, "it is no better than the base. "+stats.DescribeGain(gain, known)
	} else if c.Run.Reached == state.TargetReached && m.missesTarget(gain, known) {
		result.Reason, result.Detail = state.NotBetter, "it misses the target. "+stats.DescribeGain(gain, known)
	}
	return result, nil
}

// missesTarget reports whether the result falls short of --target by more than three standard errors.
func (m metric) missesTarget(gain state.Gain, known state.Metric) bool {
	if m.Options.Target == nil {
		return false
	}
	short := gain.Result - *m.Options.Target
	if m.Options.Maximize {
		short = -short
	}
	return short > 3*known.Sigma()/math.Sqrt(float64(gain.Samples))
}
