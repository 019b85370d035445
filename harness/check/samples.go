package check

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"time"

	"github.com/autosure/autosure/harness/check/numbers"
	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// probe runs --metric and reads one number from it, for the metric and for its guards.
type probe struct {
	*Suite
	candidate Candidate
	query     numbers.Query
	// howToChoose ends the message about an output that has several numbers.
	howToChoose *fact.Fact
	// form is completed by each reading, so that all share one name and unit.
	form state.MetricForm
	// failed says that a run gave no number.
	failed bool
}

// sample is a run of the metric command that gave a number.
type sample struct {
	seed   int32
	output numbers.Output
}

// unreadable is a run of the metric command that gave no number.
type unreadable struct {
	why     *fact.Fact
	outcome outcome
}

func (u unreadable) Error() string     { return u.why.String() }
func (u unreadable) Words() *fact.Fact { return u.why }

func (u unreadable) output() string { return state.Digest(u.outcome.Both, digestLimit) }

// metricProbe reads the metric itself.
func (s *Suite) metricProbe(c Candidate) (*probe, error) {
	p := &probe{Suite: s, candidate: c, query: numbers.Query{Name: s.Options.MetricName, Maximize: s.Options.Maximize}}
	p.howToChoose = fact.Of("Choose one with --metric-name, or with --metric-pattern, " +
		"whose first group is the number, as in '([0-9.]+) errors'.")
	if c.Run.Metric != nil {
		p.form = c.Run.Metric.MetricForm
	}
	var err error
	if s.Options.MetricPattern != "" {
		p.query.Pattern, err = regexp.Compile("(?m)" + s.Options.MetricPattern)
	}
	return p, err
}

// goal says how long a candidate may be sampled: as long as its turn took. Agents that work side by side share
// that time, since they all stand still while one is measured.
func (s *Suite) goal(c Candidate) stats.Goal {
	o, turn := s.Options, c.Turn
	if o.Launcher == "" && o.Parallel > 1 {
		turn /= time.Duration(o.Parallel)
	}
	return stats.Goal{
		Minimize: o.Minimize, MinGain: o.MinGain, MaxSamples: o.MaxSamples, Budget: max(turn, stats.LeastBudget),
	}
}

func (p *probe) command(seed int32) Command {
	cmd := p.Suite.command(p.candidate, "metric", p.Options.Metric)
	cmd.Timed, cmd.Env = true, []string{"AUTOSURE_SEED=" + strconv.Itoa(int(seed))}
	return cmd
}

// sampler measures a tree in a workspace. If seen is set, it is given each run that had the number.
func (p *probe) sampler(workspace Executor, tree git.Hash, seen func(sample)) stats.Sampler {
	commands := &runner{suite: p.Suite, workspace: workspace}
	return func(ctx context.Context, seed int32) (float64, error) {
		result, err := commands.once(ctx, p.candidate, tree, p.command(seed))
		if err != nil {
			return 0, err
		}
		if !result.OK() {
			p.failed = true
			bad := unreadable{fact.Of("the metric command {1}", result.Ended(p.Options)), result}
			return 0, &stats.Failure{Err: bad, Costly: result.SetupFailed || result.End != process.Exited}
		}
		output := numbers.Parse(result.Stdout, result.Both)
		value, err := p.read(output, result)
		if err == nil && seen != nil {
			seen(sample{seed, output})
		}
		return value, err
	}
}

func (p *probe) read(output numbers.Output, from outcome) (float64, error) {
	value, form, err := output.Read(p.query, p.form)
	if err == nil {
		if p.form.ID == "" {
			// From here on the words are only shown, in prompts too.
			form.Name, form.Unit = state.Brief(form.Name, 120), state.Brief(form.Unit, 20)
		}
		p.form = form
		return value, nil
	}
	bad := unreadable{state.Within(fact.OfError(err), state.Brief, 600), from}
	if p.form.ID == "" && errors.Is(err, numbers.ErrChoice) {
		if p.howToChoose != nil {
			bad.why = fact.Join(fact.Of("{1}.", bad.why), p.howToChoose)
		}
		return 0, bad
	}
	p.failed = true
	return 0, &stats.Failure{Err: bad}
}

// flakes reports a command that has both failed and given numbers.
func (p *probe) flakes() []state.Flake {
	if !p.failed {
		return nil
	}
	return []state.Flake{{Check: "metric"}}
}
