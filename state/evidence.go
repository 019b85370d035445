package state

import (
	"github.com/autosure/autosure/state/fact"
)

// Evidence says what showed that a kept round is right.
type Evidence string

// The kinds of evidence.
const (
	// Proved has a check that fails without the change and passes with it.
	Proved Evidence = "proved"
	// Measured has a metric that improved by more than its noise.
	Measured Evidence = "measured"
	// Passed has checks that do not object, and none that shows the change.
	Passed Evidence = "passed"
	// ChangedExpectations fails the earlier tests, and passes tests that were changed with it.
	ChangedExpectations Evidence = "changed_expectations"
	// Accepted rests on a person's word.
	Accepted Evidence = "accepted"
	// Unchecked comes from a run without checks.
	Unchecked Evidence = "unchecked"
)

// AttentionKind says why a person should look at something.
type AttentionKind string

// The kinds of attention.
const (
	AttentionExpectations  AttentionKind = "changed_expectations"
	AttentionRemovedTests  AttentionKind = "removed_tests"
	AttentionEditedTests   AttentionKind = "edited_tests"
	AttentionCheckConfig   AttentionKind = "check_configuration"
	AttentionFlaky         AttentionKind = "flaky"
	AttentionBinary        AttentionKind = "binary_file"
	AttentionLarge         AttentionKind = "large_file"
	AttentionOptions       AttentionKind = "checks_changed"
	AttentionAgentSettings AttentionKind = "agent_settings"
	AttentionUnconfirmed   AttentionKind = "unconfirmed_gain"
	AttentionVetoed        AttentionKind = "vetoed"
	AttentionUndone        AttentionKind = "left_undone"
	AttentionConflicts     AttentionKind = "resolved_conflicts"
)

// Attention is something that a person should look at before merging. Round is zero outside a round.
type Attention struct {
	Round  int           `toml:"round" json:"round"`
	Kind   AttentionKind `toml:"kind" json:"kind"`
	Detail string        `toml:"detail" json:"detail"`
	// DetailFacts is set with Detail, by Mind.
	DetailFacts *fact.Fact `toml:"detail_facts,inline,omitempty" json:"-"`
}

// Veto gives the entry of the attention list that holds a veto of the goal. It is zero while none stands.
func (v View) Veto(run Run) (Attention, error) {
	if run.Veto == 0 {
		return Attention{}, nil
	}
	return Load[Attention](v, numbered(run.ID.Dir()+"/attention", run.Veto))
}

// Flake is a check that has both failed and passed on one tree, with the tests that failed if its output names them.
type Flake struct {
	Check string   `toml:"check"`
	Tests []string `toml:"tests,omitempty"`
}

// TestCount is how many tests a check's runner says that it ran, and how many it passed over.
type TestCount struct {
	Check   string `toml:"check"`
	Ran     int    `toml:"ran"`
	Skipped int    `toml:"skipped,omitempty"`
}

// Review is what the reviewer made of a round.
type Review struct {
	// Verdict is ClaimPass or ClaimVeto, and empty if the review failed. Findings then says why.
	Verdict  Claim  `toml:"verdict,omitempty" json:"verdict"`
	Findings string `toml:"findings,multiline,omitempty" json:"findings"`
	// FindingsFacts is set only where the review failed.
	FindingsFacts *fact.Fact `toml:"findings_facts,inline,omitempty" json:"-"`
}

// Vetoes reports whether there was a review, and it was a veto.
func (r *Review) Vetoes() bool { return r != nil && r.Verdict == ClaimVeto }

// Objects reports whether there was a review, and it was no pass.
func (r *Review) Objects() bool { return r != nil && r.Verdict != ClaimPass }
