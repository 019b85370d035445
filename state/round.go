package state

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// Verdict is what became of a round.
type Verdict string

// The verdicts.
const (
	Kept             Verdict = "kept"
	Reverted         Verdict = "reverted"
	Carried          Verdict = "carried"
	Unchanged        Verdict = "unchanged"
	RoundFailed      Verdict = "failed"
	RoundInterrupted Verdict = "interrupted"
)

// Reason says why a round got its verdict, or why a run ended. A failed turn's reason is its Cause.
type Reason string

// The reasons of rounds.
const (
	VerifyFailed  Reason = "verify_failed"
	HoldoutFailed Reason = "holdout_failed"
	NotBetter     Reason = "not_better"
	NoMetric      Reason = "no_metric"
	Inconclusive  Reason = "inconclusive"
	GuardFailed   Reason = "guard_failed"
	OutOfScope    Reason = "out_of_scope"
	Protected     Reason = "protected"
	Conflict      Reason = "conflict"
	BranchTaken   Reason = "branch_in_use"
	JobLost       Reason = "job_lost"
	WorkspaceGone Reason = "workspace_deleted"
	Crashed       Reason = "crashed"
	Shutdown      Reason = "shutdown"
	Vetoed        Reason = "vetoed"
	ReviewFailed  Reason = "review_failed"
)

// The reasons of runs.
const (
	Repaired       Reason = "repaired"
	UntilPassed    Reason = "until_passed"
	TargetReached  Reason = "target_reached"
	Converged      Reason = "converged"
	AgentDone      Reason = "agent_done"
	BatchDone      Reason = "batch_done"
	Answered       Reason = "answered"
	RoundLimit     Reason = "rounds"
	NoProgress     Reason = "patience"
	MaxTime        Reason = "max_time"
	MaxCost        Reason = "max_cost"
	MaxTokens      Reason = "max_tokens"
	ItemsLeft      Reason = "items_left"
	RoundsFailed   Reason = "rounds_failed"
	RecheckFailed  Reason = "recheck_failed"
	Misconfigured  Reason = "configuration"
	HarnessError   Reason = "error"
	IdleGrace      Reason = "idle_grace"
	TimeSlice      Reason = "time_slice"
	Question       Reason = "question"
	AgentBlocked   Reason = "agent_blocked"
	StopRequested  Reason = "stop"
	PersonsMessage Reason = "message"
	Demonstration  Reason = "demo"
)

// Limit reports whether the reason is the key of an option that must be raised for the run to go on.
func (r Reason) Limit() bool {
	return r == RoundLimit || r == MaxTime || r == MaxCost || r == MaxTokens
}

// Round is the digest of one attempt. The full output is in a log file outside git.
type Round struct {
	N       int     `toml:"n"`
	Verdict Verdict `toml:"verdict"`
	Reason  Reason  `toml:"reason,omitempty"`
	// Detail is the reason in words.
	Detail      string     `toml:"detail,omitempty"`
	DetailFacts *fact.Fact `toml:"detail_facts,inline,omitempty"`
	// Advice tells the person how to allow what was rejected. The agent is not shown it.
	Advice      string     `toml:"advice,omitempty"`
	AdviceFacts *fact.Fact `toml:"advice_facts,inline,omitempty"`
	// Evidence is set for a kept round.
	Evidence Evidence        `toml:"evidence,omitempty"`
	Started  time.Time       `toml:"started"`
	Took     config.Duration `toml:"took"`
	// Turn is how long the agent worked, and Assignment a digest of what it was to do. They are set only if the agent
	// had finished, and the checks were cut off.
	Turn       config.Duration `toml:"turn,omitempty"`
	Assignment string          `toml:"assignment,omitempty"`

	// The round's change is the difference between the commits From and Attempt.
	From    git.Hash `toml:"from"`
	Attempt git.Hash `toml:"attempt,omitempty"`
	// Commit is what a kept round added to the run's branch.
	Commit git.Hash `toml:"commit,omitempty"`
	// Files names the first of the changed files, and Changed counts them all.
	Files   []string `toml:"files,omitempty"`
	Changed int      `toml:"changed,omitempty"`
	Metric  *float64 `toml:"metric,omitempty"`
	// Change compares Metric with the kept work's, as they were measured in turns.
	Change *Change `toml:"change,inline,omitempty"`
	// Metrics holds every number that was read, by name. Moved lists those beside the metric that changed.
	Metrics map[string]float64 `toml:"metrics,omitempty"`
	Moved   []Change           `toml:"moved,inline,omitempty"`

	// Item names the batch's task, and Asked is the start of the person's message that this turn answered.
	Item  string `toml:"item,omitempty"`
	Asked string `toml:"asked,omitempty"`
	// Feedback says that Asked is from a pull request, and so holds the words of other people and of CI.
	Feedback bool `toml:"feedback,omitempty"`
	// ItemN is the task's number, since two names may look alike once they are redacted.
	ItemN int `toml:"item_n,omitempty"`

	// Amendment is set in a round that carries out accept, drop or rebase.
	Amendment Amendment `toml:"amendment,inline,omitempty"`

	Summary string   `toml:"summary,multiline,omitempty"`
	Tools   []string `toml:"tools,omitempty"`
	// Shortened says that Summary is only the end of what the agent said.
	Shortened bool `toml:"shortened,omitempty"`
	// Claim is the agent's last line, and Needs what it asked of a person there.
	Claim Claim  `toml:"claim,omitempty"`
	Needs string `toml:"needs,omitempty"`
	// Strays names new files outside the scope, which were left out.
	Strays []string `toml:"strays,omitempty"`
	// Ignored names files that the agent made and git ignores, so that a failed check did not see them.
	Ignored []string `toml:"ignored,omitempty"`
	// Failing names the first of the tests that failed.
	Failing []string `toml:"failing_tests,omitempty"`
	Review  *Review  `toml:"review,omitempty"`
	// Denied lists operations that were refused in a turn that went on.
	Denied []string `toml:"denied,omitempty"`
	// Output is the end of what the failing check or turn printed.
	Output string `toml:"output,multiline,omitempty"`
	Usage  Usage  `toml:"usage,omitempty"`
}

// Line gives a round in one line.
func (r Round) Line() string {
	line := fmt.Sprintf("round %d %s", r.N, r.Verdict)
	switch {
	case r.Reason != "" && len(r.Failing) > 0:
		line += fmt.Sprintf(" (%s: %s)", r.Reason, Brief(r.Failing[0], 80))
	case r.Reason != "":
		line += fmt.Sprintf(" (%s)", r.Reason)
	case r.Evidence != "":
		line += fmt.Sprintf(" (%s)", r.Evidence)
	}
	if r.Item != "" {
		line += " [" + Brief(r.Item, 60) + "]"
	}
	if r.Verdict == RoundFailed {
		return line + ": " + cmp.Or(r.Detail, "the agent's turn failed")
	}
	if r.Summary == "" && r.Changed == 0 {
		return line
	}
	subject, _ := r.Describe()
	return line + ": " + subject
}

// Explanation gives the detail as a person reads it, with any advice.
func (r Round) Explanation() string { return strings.TrimSpace(r.Detail + " " + r.Advice) }

// Describe gives a commit's subject and body from the agent's summary.
//
//fact:verbatim a commit's subject
func (r Round) Describe() (subject, body string) {
	first, rest, _ := strings.Cut(r.Summary, "\n")
	subject = Brief(strings.TrimSuffix(strings.Trim(first, " \t#*`"), "."), 72)
	if strings.HasSuffix(subject, "…") {
		rest = r.Summary
	}
	switch {
	case subject != "":
	case r.Item != "":
		subject = Brief(r.Item, 72)
	case len(r.Files) > 0:
		subject = Brief("Change "+strings.Join(r.Files, ", "), 72)
	default:
		subject = "Work without a summary"
	}
	return subject, strings.TrimSpace(rest)
}

// Note records a failed turn, a wait or a denial, and what was done about it.
type Note struct {
	N          int        `toml:"n"`
	When       time.Time  `toml:"when"`
	Round      int        `toml:"round,omitempty"`
	Cause      Cause      `toml:"cause"`
	Error      string     `toml:"error,omitempty"`
	ErrorFacts *fact.Fact `toml:"error_facts,inline,omitempty"`
	// Action says in words what autosure did next.
	Action      string     `toml:"action"`
	ActionFacts *fact.Fact `toml:"action_facts,inline,omitempty"`
	Until       time.Time  `toml:"until,omitempty"`
	// Operation, Kind and Instruction are set for a denial.
	Operation   string     `toml:"operation,omitempty"`
	Kind        DenialKind `toml:"kind,omitempty"`
	Instruction string     `toml:"instruction,multiline,omitempty"`
}
