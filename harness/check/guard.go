package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/autosure/autosure/harness/check/numbers"
	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// guards holds other numbers that the metric prints within their limits. It judges what the metric check has
// measured and passed, and takes more samples only for a number that is noisy.
type guards struct {
	*Suite
	tools Tools
}

// guard is one limit, as it is judged for one candidate.
type guard struct {
	config.Guard
	*probe
	tools Tools
	// tree is the candidate's, with the reference's check files.
	tree git.Hash
}

func (g guards) Judge(ctx context.Context, c Candidate) (Result, error) {
	if len(g.Options.Guard) == 0 || !c.Found.Passed() || len(c.Found.Numbers.outputs) == 0 {
		return Result{}, nil
	}
	tree, err := g.trusted(c, c.Tree)
	if err != nil {
		return Result{}, err
	}
	known := *cmp.Or(c.Found.Metric, c.Run.Metric)
	guarded := map[state.Fingerprint]state.Number{}
	maps.Copy(guarded, known.Guarded)
	var found Result
	for _, text := range g.Options.Guard {
		limit, err := config.ParseGuard(text)
		if err != nil {
			return Result{}, err
		}
		reads := &probe{Suite: g.Suite, candidate: c, query: numbers.Query{Name: limit.Name, Maximize: limit.Lower}}
		result, err := guard{limit, reads, g.tools, tree}.judge(ctx, guarded)
		if bad, ok := errors.AsType[unreadable](err); ok {
			return guardUnreadable(c, limit, bad)
		}
		found = found.plus(result)
		if err != nil || !found.Passed() {
			return found, err
		}
	}
	known.Guarded, found.Metric = guarded, &known
	return found, nil
}

func guardUnreadable(c Candidate, limit config.Guard, bad unreadable) (Result, error) {
	if c.Occasion == Rehearsal {
		return Result{}, fault.Usage("--guard {1} cannot be used on the base: {2}. Change the guard, or what "+
			"--metric prints", fact.Quoted(limit.String()), bad.why)
	}
	detail := fact.Of("The guard {1} cannot be judged: {2}.", limit, bad.why)
	return Result{Reason: state.GuardFailed, Detail: detail, Output: bad.output()}, nil
}

// judge adds what it learns about the base to guarded.
func (g guard) judge(ctx context.Context, guarded map[state.Fingerprint]state.Number) (Result, error) {
	id := state.FingerprintOf(fmt.Sprint(g.Name, g.Lower))
	base, isKnown := guarded[id]
	if !isKnown {
		measured, err := g.calibrate(ctx)
		if err != nil {
			return Result{}, err
		}
		base, guarded[id] = measured, measured
	}
	g.form = base.MetricForm
	bound := stats.Bound{Lower: g.Lower, Strict: g.Strict, Relative: g.Relative, Limit: g.Share}
	if !g.Relative {
		limit, err := numbers.InUnit(g.Limit, g.form)
		if err != nil {
			return Result{}, unreadable{why: fact.OfError(err)}
		}
		bound.Limit = limit
	}
	if g.candidate.Occasion == Rehearsal {
		return g.rehearse(base, bound), nil
	}
	if g.Relative && g.candidate.Run.Metric == nil {
		return Result{}, nil // the first tree that a repair makes pass is the base
	}
	standing, err := g.stand(ctx, base, bound)
	if err != nil {
		return Result{}, err
	}
	return g.verdict(standing), nil
}

// calibrate measures the number on the base. That is the candidate itself, unless the guard was added to a run.
func (g guard) calibrate(ctx context.Context) (state.Number, error) {
	sampler := g.reusing()
	if g.candidate.Run.Metric != nil {
		base, err := g.baseline(g.candidate.Run)
		if err != nil {
			return state.Number{}, err
		}
		sampler = g.sampler(g.tools.Incumbent, base, nil)
	}
	measured, err := stats.Calibrate(ctx, g.goal(g.candidate), sampler)
	return state.Number{MetricForm: g.form, Baseline: measured.Baseline, Noise: measured.Noise}, err
}

// reusing samples the candidate, beginning with the runs that the metric check has made.
func (g guard) reusing() stats.Sampler {
	earlier, fresh := g.candidate.Found.Numbers.outputs, g.sampler(g.tools.Workspace, g.tree, nil)
	return func(ctx context.Context, seed int32) (float64, error) {
		if len(earlier) == 0 {
			return fresh(ctx, seed)
		}
		output := earlier[0]
		earlier = earlier[1:]
		return g.read(output, outcome{})
	}
}

func (g guard) rehearse(base state.Number, bound stats.Bound) Result {
	value := stats.Format(base.Baseline, state.Metric{MetricForm: base.MetricForm, Noise: base.Noise})
	notice := fmt.Sprintf("The guard %s reads %q, which is %s on the base.", g.Guard, base.Name, value)
	if !bound.Allows(base.Baseline, base.Baseline) {
		notice += " That breaks the guard, so no round is kept until one meets it."
	}
	return Result{Notices: []string{notice}}
}

func (g guard) stand(ctx context.Context, base state.Number, bound stats.Bound) (stats.Standing, error) {
	if value, steady := g.steadyValue(); steady && base.Noise.Variance == 0 {
		change := state.Change{From: base.Baseline, To: value}
		return stats.Standing{Within: bound.Allows(value, base.Baseline), Clear: true, Change: change}, nil
	}
	if !g.Relative {
		return stats.Within(ctx, g.goal(g.candidate), bound, base.Noise, g.reusing(), nil)
	}
	tree, err := g.baseline(g.candidate.Run)
	if err != nil {
		return stats.Standing{}, err
	}
	candidate, incumbent := g.sampler(g.tools.Workspace, g.tree, nil), g.sampler(g.tools.Incumbent, tree, nil)
	return stats.Within(ctx, g.goal(g.candidate), bound, base.Noise, candidate, incumbent)
}

// steadyValue gives the number if it is the same in all the runs that the metric check has made.
func (g guard) steadyValue() (first float64, steady bool) {
	for i, output := range g.candidate.Found.Numbers.outputs {
		value, err := g.read(output, outcome{})
		if err != nil || i > 0 && value != first {
			return 0, false
		}
		first = value
	}
	return first, true
}

func (g guard) verdict(standing stats.Standing) Result {
	// Each kept round has met the guard, so at the close only a clear breach is news.
	if standing.Within || !standing.Clear && g.candidate.Occasion == Closing {
		return Result{}
	}
	change := standing.Change
	change.Name, change.Unit = g.form.Name, g.form.Unit
	measured := fact.Text(stats.DescribeValue(change))
	if g.Relative {
		measured = fact.Of("{1} against the base", stats.DescribeChange(change))
	}
	if standing.Clear {
		detail := fact.Of("It breaks the guard {1}: {2}.", g.Guard, measured)
		return Result{Reason: state.GuardFailed, Detail: g.after(detail)}
	}
	detail := fact.Of("It may break the guard {1}: {2}, in {3} runs. "+
		"More room or a higher --max-samples would settle it.", g.Guard, measured, standing.Runs)
	return Result{Reason: state.Inconclusive, Detail: g.after(detail)}
}

// after adds the metric's change to an objection, so that the agent knows that its idea did gain.
func (g guard) after(objection *fact.Fact) *fact.Fact {
	change := g.candidate.Found.Numbers.Change
	if change == nil {
		return objection
	}
	return fact.Join(objection, fact.Of("The metric was better: {1}.", stats.DescribeChange(*change)))
}
