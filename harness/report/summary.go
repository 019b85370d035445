// Package report tells the story of one run: as data, for the terminal, and as Markdown.
package report

import (
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/templates"
)

// Summary is what a person needs to judge a run. Its JSON does not grow with the run's rounds.
// Its strings are plain, redacted text, which each rendering must still escape.
type Summary struct {
	// Language is what the renderings speak.
	Language templates.Language `json:"-"`

	Run   state.ID `json:"run"`
	Title string   `json:"title"`
	// Goal is the start of the goal.
	Goal    string       `json:"goal"`
	Status  state.Status `json:"status"`
	Reason  state.Reason `json:"reason"`
	Message string       `json:"message"`
	// Needs lists what waits for a person, most urgent first.
	Needs []Need `json:"needs"`

	// Attention lists what a person should look at before merging.
	Attention List[state.Attention] `json:"attention"`

	Base   git.Hash `json:"base"`
	Head   git.Hash `json:"head"`
	Branch string   `json:"branch"`
	// Uncommitted counts the files whose uncommitted changes Base was made of.
	Uncommitted int     `json:"uncommitted"`
	Checks      []Check `json:"checks"`
	// Rechecked says whether Head also passed its checks from a clean set-up.
	Rechecked bool    `json:"rechecked"`
	Metric    *Metric `json:"metric"`

	Rounds int `json:"rounds"`
	// Amended gives, for each round that a person has tried to accept or drop, the latest round that did so.
	Amended map[int]int `json:"-"`
	// Verdicts counts all rounds by their fates, so it adds up to Rounds.
	Verdicts map[state.Verdict]int `json:"verdicts"`
	Kept     List[Change]          `json:"kept"`
	Rejected List[Change]          `json:"rejected"`
	// Reasons counts all rejected rounds, commonest reason first.
	Reasons  []Tally       `json:"reasons"`
	Blockers List[Blocker] `json:"blockers"`

	Started time.Time   `json:"started"`
	Seconds float64     `json:"seconds"`
	Usage   state.Usage `json:"usage"`
	// Reproduce is a shell command that starts the same run again. Private names the flags that it
	// leaves out, because the journal does not hold their values.
	Reproduce string   `json:"reproduce"`
	Private   []string `json:"private"`

	message *fact.Fact
	// ownGoal is set if autosure worded the goal.
	ownGoal *fact.Fact
	all     []int
	byFate  map[state.Verdict][]int
}

// RoundNumbers gives, in order, the rounds of one fate, or all if that is empty.
func (s Summary) RoundNumbers(fate state.Verdict) []int {
	if fate == "" {
		return s.all
	}
	return s.byFate[fate]
}

// List is a selection from Total entries.
type List[T Change | Blocker | state.Attention] struct {
	Total int `json:"total"`
	Shown []T `json:"shown"`
}

// Check is one of the run's checks. Command is empty for a private one.
type Check struct {
	Kind    string `json:"kind"`
	Command string `json:"command"`
}

// Change is one round's attempt.
type Change struct {
	Round int `json:"round"`
	// Commit is on the run's branch for a kept change, and otherwise on the attempts branch.
	Commit  git.Hash `json:"commit"`
	Summary string   `json:"summary"`
	// Files names the first of the Changed files.
	Files   []string     `json:"files"`
	Changed int          `json:"changed"`
	Metric  *float64     `json:"metric"`
	Reason  state.Reason `json:"reason"`
	Detail  string       `json:"detail"`
	// Paired compares Metric with the kept work's, as they were measured in turns.
	Paired *state.Change `json:"change,omitempty"`
	// Evidence is set for a kept change.
	Evidence state.Evidence `json:"evidence,omitempty"`

	detail *fact.Fact
}

// Tally counts the rounds that were rejected for one reason.
type Tally struct {
	Reason state.Reason `json:"reason"`
	Count  int          `json:"count"`
}

// Blocker is something that got in the way, Count times.
type Blocker struct {
	Cause string `json:"cause"`
	Text  string `json:"text"`
	Count int    `json:"count"`

	text *fact.Fact
}

// Metric is the run's number.
type Metric struct {
	Name     string  `json:"name"`
	Unit     string  `json:"unit"`
	Minimize bool    `json:"minimize"`
	Baseline float64 `json:"baseline"`
	// Best was measured while judging, so it may flatter. Gain comes from fresh samples.
	Best float64     `json:"best"`
	Gain *state.Gain `json:"gain"`
	// Sigma is the standard deviation of one sample.
	Sigma float64 `json:"sigma"`
	// Moved lists the other numbers that the kept work has changed.
	Moved []state.Change `json:"moved"`
	// Points are the measured rounds in order, thinned out in a long run.
	Points []Point `json:"points"`
}

// Point is one round's measurement.
type Point struct {
	Round int     `json:"round"`
	Value float64 `json:"value"`
	Kept  bool    `json:"kept"`
}
