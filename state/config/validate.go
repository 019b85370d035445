package config

import (
	"math"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// maxParallel is far above what one machine's agents can use.
const maxParallel = 64

type rule struct {
	broken  bool
	message *fact.Fact
}

func firstBroken(rules []rule) error {
	for _, r := range rules {
		if r.broken {
			return fault.Refusal(r.message)
		}
	}
	return nil
}

// Validate refuses options that contradict each other or make no sense.
func (o Options) Validate() error {
	for _, glob := range slices.Concat(o.Scope, o.Protect, o.Unprotect, o.Copy, o.Each, o.TestReport) {
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return fault.Usage("{1} is not a glob; write it like src/**/*.go", fact.Quoted(glob))
		}
	}
	if err := o.validateNumbers(); err != nil {
		return err
	}
	amount := func(x float64) bool { return x >= 0 && !math.IsInf(x, 0) }
	return firstBroken([]rule{
		{o.Agent != "" && o.AgentCmd != "", fact.Of("--agent and --agent-cmd both name the agent; give one")},
		// An agent's CLI would read such a value as an option of its own, which only agent_arg may pass.
		{strings.HasPrefix(o.Model, "-") || strings.HasPrefix(o.Session, "-"),
			fact.Of("--model and --session take a name, which cannot start with a dash; " +
				"pass options with --agent-arg")},
		{o.Reviewer != "" && o.ReviewerCmd != "",
			fact.Of("--reviewer and --reviewer-cmd both name the reviewer; " +
				"give one")},
		{
			!slices.Contains([]string{"", ReviewAuto, ReviewAll, ReviewOff}, o.Review),
			fact.Of("--review must be auto, all or off"),
		},
		{len(o.TestReport) > 0 && o.Verify == "",
			fact.Of("--test-report names what verify writes; " +
				"give --verify CMD too")},
		{o.Fresh && o.Session != "", fact.Of("--fresh and --session exclude each other; give one")},
		{o.Metric != "" && o.Minimize == o.Maximize,
			fact.Of("--metric needs a direction; give either --minimize or --maximize")},
		{o.Metric == "" && (o.Minimize || o.Maximize || o.Target != nil || o.MinGain != 0 || o.MetricName != ""),
			fact.Of("--minimize, --maximize, --target, --min-gain and --metric-name describe a metric; " +
				"give --metric CMD too")},
		{o.Metric == "" && (o.MetricPattern != "" || len(o.Guard) > 0),
			fact.Of("--metric-pattern and --guard read what the metric prints; give --metric CMD too")},
		{o.Target != nil && !amount(math.Abs(*o.Target)), fact.Of("--target must be a finite number")},
		{!amount(o.MinGain) || !amount(o.MaxCost) || o.MaxTokens < 0,
			fact.Of("--min-gain, --max-cost and --max-tokens must be 0 or more")},
		{o.PatienceLimit() < 0 || o.Converge < 0, fact.Of("--patience and --converge must be 0 or more")},
		{o.Batch() && o.PatienceLimit() == 0 && o.RoundLimit() == Unlimited,
			fact.Of("a batch with --patience 0 could stay on one task for ever; give --rounds too")},
		{o.MaxSamples < 0 || o.MaxSamples > 1000, fact.Of("--max-samples must be from 1 to 1000")},
		{o.Parallel < 1 || o.Parallel > maxParallel, fact.Of("--parallel must be from 1 to {1}", maxParallel)},
		{o.RoundTimeout == 0 || o.StallTimeout == 0 || o.CheckTimeout == 0,
			fact.Of("a timeout must be longer than 0; give a large one, such as 24h")},
		{o.Plan != "" && len(o.Each) > 0, fact.Of("--plan and --each both list the tasks; give one")},
		{o.Session != "" && !o.InPlace, fact.Of("--session continues a conversation in your checkout; add --in-place")},
		{o.InPlace && o.Parallel > 1,
			fact.Of("several agents cannot share your checkout; " +
				"drop --in-place or --parallel")},
		{o.InPlace && o.From != "",
			fact.Of("--in-place starts from the checkout as it stands; drop --from, or check that commit out first")},
	})
}

func (c Config) validate() error {
	r := c.Recovery
	return firstBroken(append([]rule{
		{c.Mode != Full && c.Mode != Lite, fact.Of(`mode must be "full" or "lite"`)},
		{!slices.Contains([]string{"", "en", "zh"}, c.Notify.Language), fact.Of(`notify.language must be "en" or ` +
			`"zh"`)},
		{r.MinCooldown > r.MaxCooldown,
			fact.Of("recovery.min_cooldown is longer than recovery.max_cooldown; " +
				"lower it")},
		{r.MaxResumes < 0, fact.Of("recovery.max_resumes must be 0 or more")},
		{min(r.CircuitThreshold, r.HalfOpenProbes, r.MaxOpens) < 1,
			fact.Of("recovery.circuit_threshold, half_open_probes and max_opens must be 1 or more")},
		{c.Workspace.MaxAgents < 1, fact.Of("workspace.max_agents must be 1 or more")},
	}, c.rules()...))
}
