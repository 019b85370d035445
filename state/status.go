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

// Overview is what `status --json` prints and .autosure/status.json holds.
type Overview struct {
	Watcher bool        `json:"watcher"`
	Paused  bool        `json:"paused"`
	Runs    []RunStatus `json:"runs"`
}

// RunStatus is a run as scripts read it.
type RunStatus struct {
	Run     ID         `json:"run"`
	Goal    string     `json:"goal"`
	Status  Status     `json:"status"`
	Reason  Reason     `json:"reason"`
	Message string     `json:"message"`
	Base    git.Hash   `json:"base"`
	Branch  string     `json:"branch"`
	Loop    LoopStatus `json:"loop"`
	Circuit Circuit    `json:"circuit"`
	// WaitUntil is set while the status is Waiting.
	WaitUntil time.Time     `json:"wait_until,omitzero"`
	Kept      int           `json:"kept"`
	Reverted  int           `json:"reverted"`
	Verified  bool          `json:"verified"`
	Metric    *MetricStatus `json:"metric"`
	Usage     Usage         `json:"usage"`
	Started   time.Time     `json:"started"`
	Updated   time.Time     `json:"updated"`
	Attention []Attention   `json:"attention"`
	Applied   *Applied      `json:"applied,omitempty"`
	Following string        `json:"following,omitempty"`
	Items     []Item        `json:"items"`
	Rounds    []RoundStatus `json:"rounds,omitzero"`

	// words is the message, for people.
	words *fact.Fact
	// last numbers the latest round. Messages, amendments and interrupted rounds are not among the loop's.
	last int
}

// LoopStatus counts the rounds of the run's latest loop. With no round limit, target and remaining are null.
type LoopStatus struct {
	Active    bool   `json:"active"`
	Target    *int   `json:"target_rounds"`
	Completed int    `json:"completed_rounds"`
	Remaining *int   `json:"remaining_rounds"`
	Command   string `json:"last_command"`
	Resuming  bool   `json:"inflight_resume"`
}

// MetricStatus is a run's metric. Gain is set once the result has been measured afresh.
type MetricStatus struct {
	Name     string  `json:"name"`
	Baseline float64 `json:"baseline"`
	Best     float64 `json:"best"`
	Gain     *Gain   `json:"gain,omitempty"`
}

// RoundStatus is a round as scripts read it.
type RoundStatus struct {
	N         int                `json:"n"`
	Verdict   Verdict            `json:"verdict"`
	Reason    Reason             `json:"reason"`
	Detail    string             `json:"detail,omitempty"`
	Evidence  Evidence           `json:"evidence,omitempty"`
	Attempt   git.Hash           `json:"attempt"`
	Metric    *float64           `json:"metric"`
	Change    *Change            `json:"change,omitempty"`
	Metrics   map[string]float64 `json:"metrics,omitempty"`
	Moved     []Change           `json:"moved,omitempty"`
	Summary   string             `json:"summary"`
	Item      string             `json:"item,omitempty"`
	Failing   []string           `json:"failing_tests,omitempty"`
	Review    *Review            `json:"review,omitempty"`
	Amendment Amendment          `json:"amendment,omitzero"`
	// Commit is what a kept round added to the run's branch.
	Commit  git.Hash  `json:"commit,omitempty"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Usage   Usage     `json:"usage"`
}

// Status gives the round as scripts read it.
func (r Round) Status() RoundStatus {
	return RoundStatus{
		N: r.N, Verdict: r.Verdict, Reason: r.Reason, Detail: r.Explanation(), Evidence: r.Evidence, Attempt: r.Attempt,
		Metric: r.Metric, Summary: r.Summary, Item: r.Item, Failing: r.Failing, Review: r.Review,
		Change: r.Change, Metrics: r.Metrics, Moved: r.Moved, Amendment: r.Amendment,
		Commit: r.Commit, Started: r.Started, Seconds: r.Took.D().Seconds(), Usage: r.Usage,
	}
}

// Standing gives a run's status now, and for a waiting run the end of the wait.
func (h Home) Standing(run Run, now time.Time) (Ending, time.Time) {
	if !run.Active() {
		return run.Ending, time.Time{}
	}
	if !h.RunLock(run.ID).Held() {
		message := fact.Of("No process on this machine is running it. Go on with: autosure resume {1}", run.ID)
		if h.RunLock(run.ID).Left() {
			return End(Interrupted, Shutdown, message), time.Time{}
		}
		return End(Interrupted, Crashed, message), time.Time{}
	}
	reason, until := run.Wait.Reason, run.Wait.Until
	if !until.After(now) && run.Phase == Looping && len(run.Messages) == 0 {
		reason, until = IdleGrace, run.Loop.Next
	}
	if until.After(now) {
		ending := End(Waiting, reason, fact.Of("Waiting until {1} ({2}).", Clock(until, now), fact.Word(reason)))
		ending.Message = fact.Of("Waiting until {1} ({2}).", Clock(until, now), reason).String() // scripts get the code
		return ending, until
	}
	return Ending{Status: Running}, time.Time{}
}

// Status gives a run without its rounds.
func (p *Project) Status(view View, run Run) (RunStatus, error) { return p.oneStatus(view, run, false) }

// StatusWithRounds gives a run whole.
func (p *Project) StatusWithRounds(view View, run Run) (RunStatus, error) {
	return p.oneStatus(view, run, true)
}

func (p *Project) oneStatus(view View, run Run, withRounds bool) (RunStatus, error) {
	if err := p.ConfirmApplied(&run); err != nil {
		return RunStatus{}, err
	}
	return p.status(view, run, withRounds)
}

func (p *Project) status(view View, run Run, withRounds bool) (RunStatus, error) {
	ending, until := p.Home.Standing(run, time.Now())
	if ending.Status == Interrupted {
		// Its host may have finished and left since the view was taken.
		if newer, now, err := p.Find(string(run.ID)); err == nil && !now.Updated.Equal(run.Updated) {
			return p.oneStatus(newer, now, withRounds)
		}
	}
	live := ending.Status == Running || ending.Status == Waiting
	status := RunStatus{
		Run: run.ID, Status: ending.Status, Reason: ending.Reason, Message: ending.Message, words: ending.Words(),
		last:    run.Last,
		Base:    run.Base,
		Branch:  run.ID.Branch(),
		Circuit: run.Recovery.Circuit(), WaitUntil: until, Kept: run.Kept, Reverted: run.Reverted,
		Verified: run.Checked && run.Reason != RecheckFailed,
		Usage:    run.Usage, Started: run.Started, Updated: run.Updated, Applied: run.Applied,
		Loop: LoopStatus{
			Active: live && run.Phase == Looping, Target: count(run.Loop.Target), Completed: run.Loop.Completed,
			Remaining: count(run.Loop.Remaining()), Command: run.Loop.Command, Resuming: live &&
				run.Recovery.Resuming(),
		},
	}
	over := ending.Status == Succeeded || ending.Status == Exhausted || run.Outcome.Reason == PersonsMessage ||
		ending.Reason == PersonsMessage
	if over {
		status.Loop.Remaining = count(0)
	}
	if run.Following.On {
		status.Following = run.Following.URL
	}
	if m := run.Metric; m != nil {
		status.Metric = &MetricStatus{Name: m.Name, Baseline: m.Baseline, Best: m.Best, Gain: run.Gain}
	}
	var err error
	status.Goal, err = view.Goal(run.ID)
	if err != nil {
		return status, err
	}
	attention, err := view.Attention(run)
	if err != nil {
		return status, err
	}
	status.Attention = append([]Attention{}, attention...)
	items, err := view.Items(run)
	status.Items = append([]Item{}, items...)
	if err != nil || !withRounds {
		return status, err
	}
	rounds, err := view.Rounds(run.ID, 1, run.Last)
	status.Rounds = make([]RoundStatus, len(rounds))
	for i, r := range rounds {
		status.Rounds[i] = r.Status()
	}
	return status, err
}

// Overview gives the watcher's state and the recent runs, or with all set every run.
func (p *Project) Overview(all bool) (Overview, error) {
	overview := Overview{Watcher: p.Home.WatcherLock().Held(), Runs: []RunStatus{}}
	view, err := p.Journal.View()
	if err != nil {
		return overview, err
	}
	watcher, err := view.Watcher(p.Home)
	if err != nil {
		return overview, err
	}
	overview.Paused = watcher.Paused()
	runs, err := view.Runs(all)
	if err != nil {
		return overview, err
	}
	each := make([]*Run, len(runs))
	for i := range runs {
		each[i] = &runs[i]
	}
	if err := p.ConfirmApplied(each...); err != nil {
		return overview, err
	}
	overview.Runs = make([]RunStatus, len(runs))
	for i, run := range runs {
		overview.Runs[i], err = p.status(view, run, false)
		if err != nil {
			return overview, err
		}
	}
	return overview, nil
}

// Line gives the run's standing in one line.
func (s RunStatus) Line() *fact.Fact {
	rounds := RoundsOf(s.Loop.Completed)
	if s.Loop.Target != nil && *s.Loop.Target > 0 {
		rounds = fact.Of("{1} of {2}", s.Loop.Completed, RoundsOf(*s.Loop.Target))
	}
	if s.last > s.Loop.Completed {
		rounds = fact.Of("{1} ({2} in all)", rounds, s.last)
	}
	clauses := []*fact.Fact{
		fact.Of("{1}: {2}", s.Run, fact.Word(s.Status)),
		fact.Of("{1}, {2} kept, {3} reverted", rounds, s.Kept, s.Reverted),
	}
	if s.Circuit != CircuitClosed {
		clauses = append(clauses, fact.Of("circuit {1}", fact.Word(s.Circuit)))
	}
	if s.Applied != nil {
		clauses = append(clauses, fact.Of("applied to {1}", cmp.Or(s.Applied.Branch, s.Applied.Commit.Short())))
	}
	if s.Following != "" {
		clauses = append(clauses, fact.Of("follows {1}", Brief(s.Following, 200)))
	}
	if s.words == nil {
		return fact.Clauses(clauses...)
	}
	return fact.Join(fact.Of("{1}.", fact.Clauses(clauses...)), Within(s.words, Opening, 400))
}

func count(rounds config.Rounds) *int {
	if rounds == config.Unlimited {
		return nil
	}
	return new(int(rounds))
}

// Count writes n with its noun: "1 round", "2 rounds".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Clock writes a local time, with the date unless it is today's.
func Clock(t, now time.Time) string {
	t = t.Local()
	if t.Format(time.DateOnly) == now.Local().Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format(time.DateTime)
}

// String gives what is known of a spend, such as "1200 tokens, $0.03". It is empty when nothing is.
func (u Usage) String() string {
	var known []string
	if u.Tokens > 0 {
		known = append(known, Count(int(u.Tokens), "token"))
	}
	if u.Cost != nil {
		known = append(known, fmt.Sprintf("$%.2f", *u.Cost))
	}
	return strings.Join(known, ", ")
}
