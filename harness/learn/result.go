package learn

import (
	"slices"

	"github.com/autosure/autosure/harness/learn/mine"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// Status is the outcome of proposing.
type Status string

// The outcomes.
const (
	ProposalReady      Status = "proposal_ready"
	Succeeded          Status = "succeeded"
	NoAction           Status = "no_action"
	UserRejected       Status = "user_rejected"
	Failed             Status = "failed"
	ConfigurationError Status = "configuration_error"
)

// Result is the document of --result-file.
type Result struct {
	Status Status `json:"status"`
	RunID  string `json:"run_id"`
	// Imported counts new records, and Skipped the lines that could not be read.
	Imported  int             `json:"imported"`
	Skipped   int             `json:"skipped"`
	Decisions []mine.Decision `json:"decisions"`
	// Reading is set if a model was there to read history.
	Reading *reading.Summary `json:"reading,omitempty"`
	// Proposals also holds those still pending from earlier that this history supports. New counts the others.
	Proposals []state.Proposal `json:"proposals"`
	New       int              `json:"new"`
	// Failures are the skills that should have been proposed and could not be.
	Failures []Failure `json:"failures"`
	Warnings []string  `json:"warnings,omitempty"`
	// Error is the first thing that went wrong, also when there are proposals all the same.
	Error string `json:"error,omitempty"`
	// WarningFacts and ErrorFacts are the same for the page.
	WarningFacts []*fact.Fact `json:"-"`
	ErrorFacts   *fact.Fact   `json:"-"`
}

// Failure is a skill that was not proposed, with all attempts at it.
type Failure struct {
	Name               string             `json:"name"`
	Status             Status             `json:"status"`
	Error              string             `json:"error"`
	EvaluationAttempts []state.Evaluation `json:"evaluation_attempts"`
	ShadowAttempts     []state.Shadow     `json:"shadow_attempts"`

	// words is the name with the error.
	words *fact.Fact
}

// NewResult gives the result of having done nothing yet.
func NewResult(runID string) Result {
	return Result{
		Status:    NoAction,
		RunID:     runID,
		Decisions: []mine.Decision{},
		Proposals: []state.Proposal{},
		Failures:  []Failure{},
	}
}

func (r *Result) offers(id string) bool {
	return slices.ContainsFunc(r.Proposals, func(p state.Proposal) bool { return p.ID == id })
}

// Fail records an error that ended the work. A nil one changes nothing.
func (r *Result) Fail(err error) {
	if err != nil {
		r.explain(statusOf(err), describe(err))
	}
}

func (r *Result) explain(status Status, why *fact.Fact) {
	r.Status, r.Error, r.ErrorFacts = status, why.String(), why
}

// describe gives an error without its secrets.
func describe(err error) *fact.Fact {
	const longest = 16 << 10
	return state.Within(fact.OfError(err), state.Opening, longest)
}

func statusOf(err error) Status {
	if fault.IsUsage(err) {
		return ConfigurationError
	}
	return Failed
}

// Settle sets the status from what has become of the proposals.
func (r *Result) Settle() {
	has := func(want state.ProposalState) bool {
		return slices.ContainsFunc(r.Proposals, func(p state.Proposal) bool { return p.State == want })
	}
	if len(r.Failures) > 0 {
		r.explain(r.Failures[0].Status, r.Failures[0].words)
	}
	switch {
	case has(state.ProposalApplied):
		r.Status = Succeeded
	case has(state.ProposalPending):
		r.Status = ProposalReady
	case has(state.ProposalRejected):
		r.Status = UserRejected
	}
}
