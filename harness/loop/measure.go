package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/check/numbers"
	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// unreadable is a run of the metric command that gave no number.
type unreadable struct {
	why, output string
	result      checked
}

func (u unreadable) Error() string { return u.why }

func (r *runner) metricGoal() stats.Goal {
	return stats.Goal{Minimize: r.opts.Minimize, MinGain: r.opts.MinGain, MaxSamples: r.opts.MaxSamples}
}

// sampler measures tree. Each reading completes form, so that all readings share one name and unit.
func (b *bench) sampler(tree git.Hash, at place, form *state.MetricForm) stats.Sampler {
	opts := b.runner.opts
	return func(ctx context.Context) (float64, error) {
		result, err := b.run(ctx, metricOf(opts), tree, at)
		if err != nil {
			return 0, err
		}
		if !result.OK() {
			return 0, unreadable{"the metric command " + result.ended(opts), result.output, result}
		}
		value, read, err := numbers.ReadMetric(result.stdout, *form)
		// Some programs, such as time, report only on stderr. A METRIC line counts on either stream.
		declared := numbers.Declares(result.both) && !numbers.Declares(result.stdout)
		if declared || err != nil && (form.Name != "" || !strings.ContainsAny(result.stdout, "0123456789")) {
			if v, f, again := numbers.ReadMetric(result.both, *form); again == nil {
				value, read, err = v, f, nil
			}
		}
		if err != nil {
			return 0, unreadable{state.Brief(err.Error(), 600), state.Digest(result.both, digestLimit), result}
		}
		*form = read
		return value, nil
	}
}

func (b *bench) calibrate(ctx context.Context, tree git.Hash, at place) (state.Metric, error) {
	form := state.MetricForm{Name: b.runner.opts.MetricName}
	metric, err := stats.Calibrate(ctx, b.runner.metricGoal(), b.sampler(tree, at, &form))
	metric.MetricForm = form
	return metric, err
}

// countsTests reports whether the metric says that it is one of coverage, which added tests are meant to raise.
func (r *runner) countsTests() bool {
	words := strings.FieldsFunc(strings.ToLower(r.opts.Metric+" "+r.opts.MetricName), func(c rune) bool { return c < 'a' || c > 'z' })
	return slices.ContainsFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "cover") || slices.Contains([]string{"cov", "uncovered", "lcov", "gcov", "gcovr", "nyc", "tarpaulin"}, word)
	})
}

// measured is the tree on which the candidate's metric is taken, as measurable gives it for a commit.
func (t *trial) measured() git.Hash {
	if t.countsTests() {
		return t.trees[0]
	}
	return t.trees[len(t.trees)-1]
}

// measurable gives the tree on which a commit's metric is taken: its own, but with the base's
// version of any test that has gained lines, since an added line can skip the work that is timed.
func (r *runner) measurable(commit git.Hash) (git.Hash, error) {
	tree, err := r.repo.TreeOf(commit)
	if err != nil || r.countsTests() {
		return tree, err
	}
	review, err := r.rules.Review(tree, tree)
	if err != nil {
		return "", err
	}
	return r.repo.EditTree(tree, review.BaseTests)
}

// incumbent gives a sampler for a kept commit, in a workspace that no agent works in. It prepares
// that workspace at the first sample, since a plain loser needs none.
func (s *slot) incumbent(commit git.Hash, at place, form *state.MetricForm) stats.Sampler {
	owner := s
	if s.opts.Launcher == "" {
		owner = s.slots[0] // samples are taken one at a time, so one workspace serves all slots
	}
	return func(ctx context.Context) (float64, error) {
		tree, err := s.measurable(commit)
		if err == nil && owner.reference == nil {
			owner.reference, err = s.newBench(ctx, commit, at)
		}
		if err != nil {
			owner.reference = nil
			return 0, err
		}
		b := owner.reference
		if b.built != tree {
			if err := errors.Join(b.follow(ctx, tree, at), b.Restore(ctx, tree), b.Present(ctx, commit)); err != nil {
				return 0, err
			}
			// Verify often builds what the metric then runs.
			if _, err := b.run(ctx, verifyOf(s.opts), tree, at); err != nil {
				return 0, err
			}
			b.built = tree
		}
		return b.sampler(tree, at, form)(ctx)
	}
}

// measure compares the candidate with the incumbent. The first tree that a repair makes pass has
// no incumbent, and becomes the baseline.
func (t *trial) measure(ctx context.Context) error {
	if t.opts.Metric == "" || t.confirmed {
		return nil
	}
	run, at, tree := t.current(), t.place(t.attempt), t.measured()
	if err := t.ready(ctx, tree); err != nil {
		return err
	}
	var (
		metric   state.Metric
		decision stats.Decision
		err      error
	)
	if run.Metric == nil {
		metric, err = t.lab.calibrate(ctx, tree, at)
		decision = stats.Decision{Keep: true, Value: metric.Best}
	} else {
		form := run.Metric.MetricForm
		decision, metric, err = stats.Compare(ctx, t.metricGoal(), *run.Metric, t.lab.sampler(tree, at, &form), t.incumbent(run.Head, at, &form))
		metric.MetricForm = form
	}
	if bad, ok := errors.AsType[unreadable](err); ok {
		if t.reject(state.NoMetric, bad.why, bad.output); run.Metric != nil && !stats.CandidateFailed(err) {
			t.detail = fmt.Sprintf("the kept work could not be measured against it: %s", bad.why)
		}
		return nil
	} else if err != nil {
		return err
	}
	t.value, t.metric, t.against, t.detail = &decision.Value, &metric, run.Head, decision.Why
	if !decision.Keep {
		if tree != t.trees[0] {
			decision.Why += ". " + addedLinesAdvice
		}
		t.reject(state.NotBetter, decision.Why, "")
	}
	return nil
}

// aim finds out whether a candidate that is kept really meets --target.
func (t *trial) aim(ctx context.Context) error {
	form := t.metric.MetricForm
	sampler := t.lab.sampler(t.measured(), t.place(t.attempt), &form)
	reached, metric, err := stats.Reached(ctx, t.metricGoal(), *t.metric, *t.opts.Target, sampler)
	if _, flaky := errors.AsType[unreadable](err); flaky {
		return nil
	}
	if t.metric = &metric; reached {
		t.reached = state.TargetReached
	}
	return err
}
