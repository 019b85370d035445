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
// The tags group and help make the flag's entry in --help and in docs/reference.md.
type Options struct {
	Verify  string   `toml:"verify,omitempty" part:"check" group:"common" help:"keep a round only if this <CMD> exits 0 (default: the project's test command, if no other check is given)"`
	Agent   string   `toml:"agent,omitempty" trust:"acp:" group:"common" help:"the agent's <NAME>: claude, codex, openclaw, opencode, gemini or acp:COMMAND (default: the first installed)"`
	Model   string   `toml:"model,omitempty" group:"common" help:"the <MODEL> that the agent uses"`
	Scope   []string `toml:"scope,omitempty" part:"terms" group:"common" help:"let the agent change only files that match a <GLOB> (repeats)"`
	Rounds  Rounds   `toml:"rounds,omitempty" group:"common" help:"stop after <N> rounds, or \"unlimited\" (default: 50; unlimited with --plan or --each)"`
	MaxCost float64  `toml:"max_cost,omitempty" group:"common" help:"stop once this many <USD> are spent, if the agent reports its cost"`
	MaxTime Duration `toml:"max_time,omitempty" group:"common" help:"stop after this <DURATION> of running, such as 8h"`

	Plan  string   `toml:"plan,omitempty" part:"job" group:"tasks" help:"work through the tasks in this <FILE>; with auto, the agent writes the plan first"`
	Each  []string `toml:"each,omitempty" part:"job" group:"tasks" help:"make one task of each file that matches a <GLOB> (repeats)"`
	Issue Issue    `toml:"issue,omitempty" part:"job" group:"tasks" help:"take the goal from the issue with this <NUMBER> or address; the pull request closes it"`

	Metric        string   `toml:"metric,omitempty" part:"check" group:"metric" help:"a <CMD> that prints a number; keep a round only if that improves by more than its noise"`
	Minimize      bool     `toml:"minimize,omitempty" part:"check" group:"metric" help:"a lower number is better"`
	Maximize      bool     `toml:"maximize,omitempty" part:"check" group:"metric" help:"a higher number is better"`
	MetricName    string   `toml:"metric_name,omitempty" part:"check" group:"metric" help:"the <NAME> of the number to improve, when several are printed"`
	MetricPattern string   `toml:"metric_pattern,omitempty" part:"check" group:"metric" help:"a <REGEX> whose first group is the number, for output that autosure cannot read by itself"`
	Guard         []string `toml:"guard,omitempty" part:"terms" group:"metric" help:"a <LIMIT> on another number that is printed, such as 'mb<=+5%' or 'accuracy>=0.9' (repeats)"`
	Target        *float64 `toml:"target,omitempty" part:"terms" group:"metric" help:"succeed when the number reaches <X>"`
	MinGain       float64  `toml:"min_gain,omitempty" part:"terms" group:"metric" help:"keep no gain smaller than <X>, in the number's unit"`
	MaxSamples    int      `toml:"max_samples,omitempty" part:"terms" group:"metric" help:"measure old and new code at most <N> times each in a round, up to 1000 (default: 12 to 200, as time allows)"`

	Until      string   `toml:"until,omitempty" part:"check" group:"checks" help:"succeed when this <CMD> exits 0 on the kept work"`
	Holdout    string   `toml:"holdout,omitempty" part:"terms" private:"true" group:"checks" help:"a last check, whose <CMD> and output the agent never sees"`
	Hide       []string `toml:"hide,omitempty" part:"terms" private:"true" group:"checks" help:"a <PATH> that checks can read and agents cannot (repeats)"`
	Protect    []string `toml:"protect,omitempty" part:"terms" group:"checks" help:"reject any change to files that match a <GLOB> (repeats)"`
	Unprotect  []string `toml:"unprotect,omitempty" part:"terms" group:"checks" help:"treat tests or check scripts that match a <GLOB> as ordinary code (repeats)"`
	TestReport []string `toml:"test_report,omitempty" group:"checks" help:"read the tests' names from the JUnit XML files, matching a <GLOB>, that --verify writes (repeats)"`

	Review        string `toml:"review,omitempty" part:"terms" group:"review" help:"<WHAT> a second agent reviews: all, off, or auto for claims of done and changed expectations (default: auto)"`
	Reviewer      string `toml:"reviewer,omitempty" part:"terms" trust:"true" group:"review" help:"the <NAME> of the agent that reviews (default: the run's own; none with --agent-cmd)"`
	ReviewerModel string `toml:"reviewer_model,omitempty" part:"terms" group:"review" help:"the <MODEL> that the reviewer uses"`
	ReviewerCmd   string `toml:"reviewer_cmd,omitempty" part:"terms" group:"review" help:"any shell <CMD> as the reviewer; its last line is AUTOSURE: pass or AUTOSURE: veto"`

	AgentCmd      string   `toml:"agent_cmd,omitempty" group:"agent" help:"any shell <CMD> as the agent; it gets the prompt on stdin"`
	AgentArg      []string `toml:"agent_arg,omitempty" part:"leeway" trust:"true" group:"agent" help:"pass this <ARG> on to the agent (repeats)"`
	FallbackAgent string   `toml:"fallback_agent,omitempty" trust:"true" group:"agent" help:"the <NAME> of an agent that takes over while the first is rate-limited"`
	Fresh         bool     `toml:"fresh,omitempty" group:"agent" help:"begin a new conversation each round"`
	Parallel      int      `toml:"parallel,omitempty" group:"agent" help:"run <N> agents at once, up to 64"`

	Patience     *int      `toml:"patience,omitempty" group:"limits" help:"stop after <N> rounds in a row with no progress; 0 is no limit (default: 3; 15 with --metric)"`
	Converge     int       `toml:"converge,omitempty" part:"leeway" group:"limits" help:"succeed after <N> kept rounds in a row"`
	MaxTokens    int64     `toml:"max_tokens,omitempty" group:"limits" help:"stop once <N> tokens are spent"`
	RoundTimeout Duration  `toml:"round_timeout" group:"limits" help:"end an agent's turn after this <DURATION>"`
	StallTimeout Duration  `toml:"stall_timeout" group:"limits" help:"end a turn or check after this <DURATION> with no output and no CPU use"`
	CheckTimeout Duration  `toml:"check_timeout" group:"limits" help:"end a check or the set-up after this <DURATION>"`
	IdleGrace    *Duration `toml:"idle_grace,omitempty" group:"limits" help:"pause for this <DURATION> between rounds (default: none; 15s after /autosure)"`

	Name       string   `toml:"name,omitempty" part:"job" group:"workspace" help:"the run's <ID> (default: from the goal)"`
	From       string   `toml:"from,omitempty" part:"job" group:"workspace" help:"start from this <REF> (default: your checkout, with its uncommitted changes)"`
	Setup      *string  `toml:"setup,omitempty" part:"terms" group:"workspace" help:"a <CMD> that installs dependencies in a workspace, or \"\" for none (default: the usual one for your lock file)"`
	Copy       []string `toml:"copy,omitempty" part:"terms" group:"workspace" help:"copy ignored files that match a <GLOB> into the workspace (default: those in .worktreeinclude) (repeats)"`
	NoRevert   bool     `toml:"no_revert,omitempty" group:"workspace" help:"let the next round build on a rejected one"`
	InPlace    bool     `toml:"in_place,omitempty" trust:"true" group:"workspace" help:"let the agent edit your checkout itself; nothing is reverted there"`
	Session    string   `toml:"session,omitempty" part:"job" group:"workspace" help:"with --in-place, continue the agent's conversation that has this <ID>"`
	Launcher   string   `toml:"launcher,omitempty" part:"leeway" trust:"true" group:"workspace" help:"put this <CMD> before each check, such as \"srun --gres=gpu:1\""`
	AllowWrite []string `toml:"allow_write,omitempty" part:"leeway" trust:"true" group:"workspace" help:"let agents and checks also write to this <DIR> (repeats)"`
	NoSandbox  bool     `toml:"no_sandbox,omitempty" part:"leeway" trust:"true" group:"workspace" help:"turn the fence off: agents and checks may then write wherever you can"`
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
