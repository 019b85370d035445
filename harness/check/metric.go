package check

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/autosure/autosure/harness/check/numbers"
	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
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

var howToMeasure = fact.Of("To have such a file measured as the agent leaves it, name it with --unprotect.")

func (m metric) Judge(ctx context.Context, c Candidate) (Result, error) {
	if m.Options.Metric == "" || c.Found.Reason == state.VerifyFailed {
		return Result{}, nil
	}
	p, err := m.metricProbe(c)
	switch {
	case err != nil:
		return Result{}, err
	case c.Occasion == Rehearsal:
		return m.rehearse(ctx, c, p)
	case c.Occasion == Closing && c.Run.Metric != nil && c.Run.Head != c.Run.Measured:
		return m.confirm(ctx, c, p)
	case c.amends():
		return m.remeasure(ctx, c, p)
	case !c.Changes():
		return Result{}, nil
	}
	if m.Options.Launcher == "" { // one machine takes one sample at a time anyway
		if err := c.exclusive(ctx); err != nil {
			return Result{}, err
		}
	}
	result, err := m.compare(ctx, c, p)
	bad, isUnreadable := errors.AsType[unreadable](err)
	if !isUnreadable {
		return result, err
	}
	result = Result{Reason: state.NoMetric, Detail: bad.why, Output: bad.output()}
	if c.Run.Metric != nil && !stats.CandidateFailed(err) {
		result.Detail = fact.Of("the kept work could not be measured against it: {1}", bad.why)
	}
	return result, nil
}

func (m metric) rehearse(ctx context.Context, c Candidate, p *probe) (Result, error) {
	result, err := m.calibrate(ctx, c, p, c.Tree)
	if bad, isUnreadable := errors.AsType[unreadable](err); isUnreadable {
		if err := m.runner.refusal(ctx, c, bad.outcome); err != nil {
			return Result{}, err
		}
		why := fact.Of("--metric gives no usable number on the base: {1}", bad.why)
		return Result{}, fault.Refusal(fact.Lines(why, fact.Text(bad.output())))
	} else if err != nil {
		return Result{}, err
	}
	known, noise := *result.Metric, "no noise"
	if known.Sigma() > 0 {
		noise = "noise of " + stats.Format(known.Sigma(), known) + " a sample"
	}
	result.Notices = []string{fmt.Sprintf("The metric on the base is %s, with %s. It is read as %q.",
		stats.Format(known.Baseline, known), noise, known.Name)}
	if doubt := m.directionDoubt(known.Unit); doubt != "" {
		result.Notices = append(result.Notices, doubt)
	}
	return result, nil
}

// directionDoubt questions a direction that would keep every slowdown. It may be meant, as for errors a second.
func (m metric) directionDoubt(unit string) string {
	const doubt = "Warning: the metric is a %s (%s), so %s keeps only changes that make it slower. Did you mean %s?"
	switch {
	case m.Options.Minimize && numbers.IsRate(unit):
		return fmt.Sprintf(doubt, "rate", unit, "--minimize", "--maximize")
	case m.Options.Maximize && numbers.IsTime(unit):
		return fmt.Sprintf(doubt, "time", unit, "--maximize", "--minimize")
	}
	return ""
}

// calibrate measures the first tree that passes verify, which becomes the baseline.
func (m metric) calibrate(ctx context.Context, c Candidate, p *probe, tree git.Hash) (Result, error) {
	beside := newOthers(p)
	known, err := stats.Calibrate(ctx, m.goal(c), p.sampler(m.runner.workspace, tree, beside.onCandidate))
	if err != nil {
		return Result{}, err
	}
	result := Result{Metric: &known, Value: new(known.Best), Flaky: p.flakes()}
	known.MetricForm = p.form
	result.Numbers, known.Others = beside.summarize(known.Best)
	return m.aim(ctx, p, tree, result)
}

// remeasure takes the number that later rounds have to beat, after a person has changed the kept work.
// The guards wait for the closing check.
func (m metric) remeasure(ctx context.Context, c Candidate, p *probe) (Result, error) {
	result, err := m.calibrate(ctx, c, p, c.Tree)
	if bad, isUnreadable := errors.AsType[unreadable](err); isUnreadable {
		return Result{Reason: state.NoMetric, Detail: bad.why, Output: bad.output()}, nil
	}
	if err != nil {
		return Result{}, err
	}
	result.Numbers.outputs = nil
	if before := c.Run.Metric; before != nil {
		result.Metric.Baseline = before.Baseline
		if c.Merged == "" { // on another base, each guarded number is measured anew
			result.Metric.Guarded = before.Guarded
		}
	}
	return result, nil
}

func (m metric) compare(ctx context.Context, c Candidate, p *probe) (Result, error) {
	tree, err := m.trusted(c, c.Tree)
	if err != nil {
		return Result{}, err
	}
	if c.Run.Metric == nil {
		return m.calibrate(ctx, c, p, tree)
	}
	kept, err := m.trusted(c, c.KeptTree)
	if err != nil {
		return Result{}, err
	}
	if tree == kept && c.Requested {
		return Result{}, nil
	}
	if tree == kept {
		detail := fact.Join(fact.Of("It changes nothing but check files."), untrustedAdvice)
		return Result{Reason: state.Protected, Detail: detail, Advice: howToMeasure}, nil
	}
	return m.fairContest(ctx, p, contestants{candidate: tree, kept: kept})
}

// fairContest holds the contest again in workspaces that are set up anew, if they may have decided it.
func (m metric) fairContest(ctx context.Context, p *probe, trees contestants) (Result, error) {
	decision, result, contestErr := m.contest(ctx, p, trees, m.runner.workspace, m.incumbent)
	var again bool
	var err error
	_, isUnreadable := errors.AsType[unreadable](contestErr)
	switch {
	case contestErr == nil:
		again, err = m.unequal(ctx, p, trees, decision)
	case isUnreadable && stats.CandidateFailed(contestErr):
		again, err = m.spoilt(ctx, p, trees)
	default:
		again = isUnreadable // the kept work has given numbers before
	}
	if err != nil {
		return Result{}, err
	}
	if again {
		p.failed = false
		own, other := &anew{Executor: m.runner.workspace}, &anew{Executor: m.incumbent}
		_, result, contestErr = m.contest(ctx, p, trees, own, other)
	}
	if contestErr != nil || !result.Passed() {
		return result, contestErr
	}
	return m.aim(ctx, p, trees.candidate, result)
}

// contest samples the candidate in its own workspace against the kept work in the other.
func (m metric) contest(ctx context.Context, p *probe, trees contestants, own, other Executor) (
	stats.Decision, Result, error,
) {
	c, beside := p.candidate, newOthers(p)
	candidate := p.sampler(own, trees.candidate, beside.onCandidate)
	incumbent := p.sampler(other, trees.kept, beside.onKept)
	decision, known, err := stats.Compare(ctx, m.goal(c), *c.Run.Metric, candidate, incumbent)
	if err != nil {
		return decision, Result{}, err
	}
	known.MetricForm = p.form
	found, ifKept := beside.summarize(decision.Change.To)
	found.Change = &decision.Change
	result := Result{
		Value: &decision.Change.To, Metric: &known, Numbers: found, Evidence: state.Measured,
		Detail: fact.Join(fact.Of("{1}.", decision.Why), alsoMoved(found.Moved)),
	}
	if decision.Keep() || known.Attempts.Failed > 0 {
		result.Flaky = p.flakes()
	}
	harmless := decision.Finding != stats.Worse && decision.Finding != stats.Unreliable
	if c.Requested && harmless && !decision.Keep() {
		result.Evidence = ""
		result.Detail = fact.Join(fact.Of("The metric is not shown to be worse."), alsoMoved(found.Moved))
		return decision, result, nil
	}
	switch decision.Finding {
	case stats.Better:
		known.Others = ifKept
		return decision, result, nil
	case stats.Unreliable:
		result.Reason = state.NoMetric
		if bad, ok := errors.AsType[unreadable](decision.Failure); ok {
			result.Output = bad.output()
		}
	case stats.Inconclusive:
		result.Reason = state.Inconclusive
	default:
		result.Reason = state.NotBetter
	}
	result.Lost = true
	if trees.candidate != c.Tree {
		result.Detail, result.Advice = fact.Join(result.Detail, untrustedAdvice), howToMeasure
	}
	return decision, result, nil
}

// aim finds out whether a tree that is good enough to keep really meets --target.
func (m metric) aim(ctx context.Context, p *probe, tree git.Hash, result Result) (Result, error) {
	if m.Options.Target == nil {
		return result, nil
	}
	sampler := p.sampler(m.runner.workspace, tree, nil)
	reached, known, err := stats.Reached(ctx, m.goal(p.candidate), *result.Metric, *m.Options.Target, sampler)
	if _, isUnreadable := errors.AsType[unreadable](err); isUnreadable {
		return result, nil // the next kept round asks again
	}
	result.Metric = &known
	if reached {
		result.Reached = state.TargetReached
	}
	return result, err
}

// confirm measures the run's result against its baseline, on samples that took no part in any verdict.
func (m metric) confirm(ctx context.Context, c Candidate, p *probe) (Result, error) {
	base, err := m.baseline(c.Run)
	if err != nil {
		return Result{}, err
	}
	tree, err := m.trusted(c, c.Tree)
	if err != nil {
		return Result{}, err
	}
	known, beside := *c.Run.Metric, newOthers(p)
	candidate := p.sampler(m.runner.workspace, tree, beside.onCandidate)
	gain, err := stats.Confirm(ctx, m.goal(c), known, candidate, p.sampler(m.incumbent, base, nil))
	bad, isUnreadable := errors.AsType[unreadable](err)
	switch {
	case isUnreadable && stats.CandidateFailed(err):
		return Result{Reason: state.NoMetric, Detail: bad.why, Output: bad.output()}, nil
	case isUnreadable:
		detail := fact.Of("The base could not be measured again, so the gain is not confirmed: {1}.", bad.why)
		attention := []state.Attention{state.Mind(state.AttentionUnconfirmed, detail)}
		return Result{Notices: []string{detail.String()}, Attention: attention}, nil
	case err != nil:
		return Result{}, err
	}
	result := Result{Gain: &gain, Flaky: p.flakes(), Numbers: Numbers{outputs: beside.outputs}}
	measured := stats.DescribeGain(gain, known)
	if gain.High <= 0 {
		result.Reason, result.Detail = state.NotBetter, fact.Of("it is no better than the base. {1}", measured)
	} else if c.Run.Reached == state.TargetReached && m.missesTarget(gain, known) {
		result.Reason, result.Detail = state.NotBetter, fact.Of("it misses the target. {1}", measured)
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
