package config

import (
	"cmp"
	"time"
)

// Options are the settings of one run. Each is a flag, a key in a command file, and a key under [run].
//
// A field tagged trust widens what a run may do, so it never counts from the repository's own
// configuration or from the journal. A tag other than "true" limits that to values with that prefix.
// One tagged private is only kept out of the journal. The tag part says how it may change in a run: see Part.
type Options struct {
	Agent         string   `toml:"agent,omitempty" trust:"acp:" help:"the agent's <NAME>: claude, codex, openclaw, opencode, gemini or acp:COMMAND (default: the first installed)"`
	AgentCmd      string   `toml:"agent_cmd,omitempty" help:"any shell <CMD> as the agent; the prompt is on its stdin"`
	Model         string   `toml:"model,omitempty" help:"the <MODEL> that the agent uses"`
	AgentArg      []string `toml:"agent_arg,omitempty" trust:"true" help:"an <ARG> to pass on to the agent (repeats)"`
	FallbackAgent string   `toml:"fallback_agent,omitempty" trust:"true" help:"the <NAME> of an agent to use while the first is rate-limited"`
	Name          string   `toml:"name,omitempty" part:"job" help:"the run's <ID> (default: from the goal)"`
	Rounds        Rounds   `toml:"rounds,omitempty" help:"stop after <N> rounds, or \"unlimited\" (default 50; no limit in a batch)"`

	Verify        string   `toml:"verify,omitempty" part:"check" help:"a <CMD> that must exit 0 for a round to be kept"`
	Until         string   `toml:"until,omitempty" part:"check" help:"succeed when this <CMD> exits 0 on kept work"`
	Metric        string   `toml:"metric,omitempty" part:"check" help:"a <CMD> that prints a number; a round is kept only if it is really better"`
	Minimize      bool     `toml:"minimize,omitempty" part:"check" help:"a lower metric is better"`
	Maximize      bool     `toml:"maximize,omitempty" part:"check" help:"a higher metric is better"`
	MetricName    string   `toml:"metric_name,omitempty" part:"check" help:"the <NAME> of the number to read, when several are printed"`
	MetricPattern string   `toml:"metric_pattern,omitempty" part:"check" help:"a <REGEX> whose first group is the number, for output of any other form"`
	Guard         []string `toml:"guard,omitempty" part:"terms" help:"a <LIMIT> on another number that the metric prints, such as 'mb<=+5%' or 'accuracy>=0.9' (repeats)"`
	Target        *float64 `toml:"target,omitempty" part:"terms" help:"succeed when the metric reaches <X>"`
	MinGain       float64  `toml:"min_gain,omitempty" part:"terms" help:"the smallest gain <X> worth keeping, in the metric's unit"`
	MaxSamples    int      `toml:"max_samples,omitempty" part:"terms" help:"at most <N> metric samples a side in a round (default: 12, or more while they take less than the turn or a minute)"`
	Holdout       string   `toml:"holdout,omitempty" part:"terms" private:"true" help:"a check whose <CMD> and output the agent is never shown"`
	Hide          []string `toml:"hide,omitempty" part:"terms" private:"true" help:"a <PATH> that checks can read and agents cannot (repeats)"`
	Scope         []string `toml:"scope,omitempty" part:"terms" help:"the agent may change only files that match a <GLOB> (repeats)"`
	Protect       []string `toml:"protect,omitempty" part:"terms" help:"also protect files that match a <GLOB> (repeats)"`
	Unprotect     []string `toml:"unprotect,omitempty" part:"terms" help:"let the agent change protected files that match a <GLOB> (repeats)"`
	TestReport    []string `toml:"test_report,omitempty" help:"name tests from the JUnit XML that verify writes to files that match a <GLOB> (repeats)"`

	Review        string `toml:"review,omitempty" part:"terms" help:"<WHAT> a second agent reviews: auto (claims of done, and changed expectations), all or off (default auto)"`
	Reviewer      string `toml:"reviewer,omitempty" part:"terms" trust:"true" help:"the <NAME> of the agent that reviews (default: the run's own)"`
	ReviewerModel string `toml:"reviewer_model,omitempty" part:"terms" help:"the <MODEL> that the reviewer uses"`
	ReviewerCmd   string `toml:"reviewer_cmd,omitempty" part:"terms" help:"any shell <CMD> as the reviewer; it ends with AUTOSURE: pass or AUTOSURE: veto"`

	Fresh        bool      `toml:"fresh,omitempty" help:"begin a new conversation each round"`
	Patience     *int      `toml:"patience,omitempty" help:"stop after <N> judged rounds in a row with no progress; 0 never does (default 3; 15 with a metric)"`
	Converge     int       `toml:"converge,omitempty" help:"succeed after <N> kept rounds in a row"`
	NoRevert     bool      `toml:"no_revert,omitempty" help:"leave a rejected attempt in the workspace for the next round"`
	MaxCost      float64   `toml:"max_cost,omitempty" help:"stop once this many <USD> are spent"`
	MaxTokens    int64     `toml:"max_tokens,omitempty" help:"stop once <N> tokens are spent"`
	MaxTime      Duration  `toml:"max_time,omitempty" help:"stop after this <DURATION> of running"`
	RoundTimeout Duration  `toml:"round_timeout" help:"the longest <DURATION> of one agent turn"`
	StallTimeout Duration  `toml:"stall_timeout" help:"end a turn after this <DURATION> with no output and no CPU use"`
	CheckTimeout Duration  `toml:"check_timeout" help:"the longest <DURATION> of one check"`
	IdleGrace    *Duration `toml:"idle_grace,omitempty" help:"the <DURATION> to pause between rounds (default 15s after /autosure, else 0)"`

	From    string   `toml:"from,omitempty" part:"job" help:"start from this <REF> (default: the checkout as it stands)"`
	Setup   *string  `toml:"setup,omitempty" part:"terms" help:"a <CMD> that prepares a workspace (default: the lock file's usual install)"`
	Copy    []string `toml:"copy,omitempty" part:"terms" help:"copy ignored files that match a <GLOB> into the workspace (repeats)"`
	InPlace bool     `toml:"in_place,omitempty" trust:"true" help:"let the agent edit the checkout itself; nothing is reverted"`
	Session string   `toml:"session,omitempty" part:"job" help:"with --in-place, continue the agent's conversation of this <ID>"`
	Issue   Issue    `toml:"issue,omitempty" part:"job" help:"take the goal from the issue with this <NUMBER> or address; the pull request closes it"`
	Plan    string   `toml:"plan,omitempty" part:"job" help:"work through the tasks of this <FILE>; with auto, the first turn writes the plan"`
	Each    []string `toml:"each,omitempty" part:"job" help:"one task per file that matches a <GLOB> (repeats)"`

	Parallel   int      `toml:"parallel,omitempty" help:"<N> agents at once"`
	Launcher   string   `toml:"launcher,omitempty" trust:"true" help:"a <CMD> prefix for checks, such as \"srun --gres=gpu:1\""`
	AllowWrite []string `toml:"allow_write,omitempty" trust:"true" help:"let agents and checks also write to this <DIR> (repeats)"`
	NoSandbox  bool     `toml:"no_sandbox,omitempty" trust:"true" help:"drop the write fence"`
}

// Issue is an issue's number or address.
type Issue string

// UnmarshalText lets a file give the number without quotes.
func (i *Issue) UnmarshalText(data []byte) error {
	*i = Issue(data)
	return nil
}

// The values of Options.Review. Empty means ReviewAuto.
const (
	ReviewAuto = "auto"
	ReviewAll  = "all"
	ReviewOff  = "off"
)

// Checks lists the commands that judge a round.
func (o Options) Checks() []string {
	var checks []string
	for _, command := range []string{o.Verify, o.Until, o.Metric, o.Holdout} {
		if command != "" {
			checks = append(checks, command)
		}
	}
	return checks
}

// Batch reports whether the run works through a list of items.
func (o Options) Batch() bool { return o.Plan != "" || len(o.Each) > 0 }

// WritesPlan reports whether the run's first turn writes its plan.
func (o Options) WritesPlan() bool { return o.Plan == "auto" }

// RoundLimit is the limit that was given, or else the default.
func (o Options) RoundLimit() Rounds {
	if o.Batch() {
		return cmp.Or(o.Rounds, Unlimited)
	}
	return cmp.Or(o.Rounds, 50)
}

// PatienceLimit is how many judged rounds in a row may bring no progress. Zero means any number.
func (o Options) PatienceLimit() int {
	switch {
	case o.Patience != nil:
		return *o.Patience
	case o.Metric != "":
		return 15
	}
	return 3
}

// Grace is the pause between rounds. A loop that a person started by typing /autosure leaves them time to step in.
func (o Options) Grace(typed bool) time.Duration {
	switch {
	case o.IdleGrace != nil:
		return o.IdleGrace.D()
	case typed:
		return 15 * time.Second
	}
	return 0
}
