package state

import (
	"path/filepath"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// Batch counts a run's items.
type Batch struct {
	// Total counts every item that the run has ever had.
	Total int `toml:"total,omitempty"`
	Done  int `toml:"done,omitempty"`
	// Left counts the items that were skipped or failed.
	Left    int `toml:"left,omitempty"`
	Carried int `toml:"carried,omitempty"`
	Removed int `toml:"removed,omitempty"`
	// Unit says what a task is in the run's plan. Where a run with items has none, it is any box.
	Unit string `toml:"unit,omitempty"`
	// NotRun counts the lines of the plan that look like tasks and are none.
	NotRun int `toml:"not_run,omitempty"`
	// Setback says that a task was given up while work was carried, which may now never pass.
	Setback bool `toml:"setback,omitempty"`
}

// Size counts the items that the run still has.
func (b Batch) Size() int { return b.Total - b.Removed }

// Pending counts the items that have rounds ahead.
func (b Batch) Pending() int { return b.Size() - b.Done - b.Left - b.Carried }

// Count adds n items of a status, or with a negative n takes them away.
func (b *Batch) Count(status ItemStatus, n int) {
	switch status {
	case ItemDone:
		b.Done += n
	case ItemSkipped, ItemFailed:
		b.Left += n
	case ItemCarried:
		b.Carried += n
	case ItemRemoved:
		b.Removed += n
	case ItemPending:
	}
}

// ItemStatus is where a batch's task stands.
type ItemStatus string

// The statuses of an item.
const (
	ItemPending ItemStatus = "pending"
	// ItemCarried is finished by the agent's word, and done once a later task makes the checks pass on its work.
	ItemCarried ItemStatus = "carried"
	ItemDone    ItemStatus = "done"
	ItemSkipped ItemStatus = "skipped"
	ItemFailed  ItemStatus = "failed"
	// ItemRemoved was taken out of the plan, or ticked there, by a person.
	ItemRemoved ItemStatus = "removed"
)

// GivenUp reports whether the status is failed or skipped.
func (s ItemStatus) GivenUp() bool { return s == ItemFailed || s == ItemSkipped }

// Why a task is skipped without a fault of its own, and why a round that was to write a plan has not.
const (
	NeedsFailedTask Reason = "needs_failed_task"
	Dropped         Reason = "dropped"
	NeverPassed     Reason = "never_passed"
	NoPlan          Reason = "no_plan"
)

// Item is one task of a batch. Its words are redacted, so they serve to show it and to find it in the plan again.
type Item struct {
	N    int    `toml:"n" json:"-"`
	Name string `toml:"name" json:"name"`
	// Task is its whole text in a plan, and Under the heading above that.
	Task   string     `toml:"task,multiline,omitempty" json:"-"`
	Under  string     `toml:"under,omitempty" json:"-"`
	Status ItemStatus `toml:"status" json:"status"`
	Reason Reason     `toml:"reason,omitempty" json:"reason"`
	// Detail says in a line what was done for it, or why it was given up.
	Detail      string     `toml:"detail,omitempty" json:"detail,omitempty"`
	DetailFacts *fact.Fact `toml:"detail_facts,inline,omitempty" json:"-"`
	// Rounds counts its judged rounds, and Tries those since the last one that brought progress.
	Rounds int `toml:"rounds,omitempty" json:"-"`
	Tries  int `toml:"tries,omitempty" json:"-"`
	// Vetoes counts how often the reviewer has denied that it is done.
	Vetoes int `toml:"vetoes,omitempty" json:"-"`
	// Veto is to the task what Run.Veto is to the goal.
	Veto int `toml:"veto,omitempty" json:"-"`
	// With is the number of the task in whose commit its carried work was kept.
	With int `toml:"with,omitempty" json:"-"`
	// Since is the kept work on which its first round began.
	Since git.Hash `toml:"since,omitempty" json:"-"`
	Chain
}

// WrittenPlan gives the plan that the run's agent wrote, with a person's changes to it.
func (v View) WrittenPlan(id ID) ([]byte, error) { return v.Read(id.Dir() + "/plan.md") }

// PutWrittenPlan replaces what WrittenPlan gives.
func (tx *Tx) PutWrittenPlan(id ID, plan string) { tx.Put(id.Dir()+"/plan.md", plan) }

// PlanFile is where a person finds the plan that a run's agent wrote.
func (h Home) PlanFile(run Run) string { return filepath.Join(h.Dir, "plans", run.Key()+".md") }
