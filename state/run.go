package state

import (
	"fmt"
	"time"

	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
)

// Status is where a run stands. The journal stores Running until the run ends; Waiting and
// Interrupted follow from the clock and from whether a process hosts the run.
type Status string

// The statuses of a run.
const (
	Running     Status = "running"
	Waiting     Status = "waiting"
	Succeeded   Status = "succeeded"
	Exhausted   Status = "exhausted"
	Failed      Status = "failed"
	Blocked     Status = "blocked"
	Stopped     Status = "stopped"
	Interrupted Status = "interrupted"
)

// Ending is how a run ends: a status, a reason for programs and a message for people.
type Ending struct {
	Status  Status `toml:"status,omitempty"`
	Reason  Reason `toml:"reason,omitempty"`
	Message string `toml:"message,omitempty"`
}

// Run is all that is needed to go on with a run. Its size does not grow with its rounds.
type Run struct {
	ID ID `toml:"id"`
	// Title is the start of the goal, which is a file of its own.
	Title string `toml:"title"`
	Ending
	Started time.Time `toml:"started"`
	Updated time.Time `toml:"updated"`
	// Elapsed is the time for which some process has hosted the run.
	Elapsed config.Duration `toml:"elapsed"`

	Base git.Hash `toml:"base"`
	// Uncommitted counts the files whose uncommitted changes Base was made of.
	Uncommitted int `toml:"uncommitted,omitempty"`
	// Private says that Base, or a commit below it, holds uncommitted work. The run's refs are then
	// no branches, so that `git push --all` leaves them here.
	Private bool `toml:"private,omitempty"`
	// Head and Attempts are the tips of the run's two branches.
	Head     git.Hash `toml:"head"`
	Attempts git.Hash `toml:"attempts"`
	// Work is the commit that the next round builds on: Head, or a carried attempt.
	Work git.Hash `toml:"work"`
	// Rechecked is the last commit that passed its checks again from a clean set-up.
	Rechecked git.Hash `toml:"rechecked,omitempty"`

	// Measured is the commit of the metric's baseline: Base, or in a repair the first that passed.
	Measured git.Hash `toml:"measured,omitempty"`

	// Chat marks a run that a message began, and Attached one that only stands by a person's conversation.
	Chat     bool `toml:"chat,omitempty"`
	Attached bool `toml:"attached,omitempty"`
	// Checked says whether any check is set. Without one, nothing that was kept is verified.
	Checked   bool `toml:"checked"`
	Rehearsed bool `toml:"rehearsed"`
	// Repair is set while verify fails on Head.
	Repair bool `toml:"repair,omitempty"`
	// Reached says why the run's end holds on Head, if it does.
	Reached Reason `toml:"reached,omitempty"`

	// Last is the highest round number so far. The counts cover all of the run's loops.
	Last     int `toml:"last_round"`
	Kept     int `toml:"kept"`
	Reverted int `toml:"reverted"`
	Notes    int `toml:"recovery_notes,omitempty"`

	// Stops counts stop commands. A host that sees it rise ends its turns.
	Stops int `toml:"stops,omitempty"`
	// Halt is how the run will end once it has nothing left to do.
	Halt     Ending    `toml:"halt,omitempty"`
	Messages []Message `toml:"messages,omitempty"`
	// Asked is the latest message that was answered. Later rounds carry on from it.
	Asked CommandID `toml:"asked,omitempty"`
	// Unanswered is the latest message, if its turn failed or was stopped.
	Unanswered CommandID `toml:"unanswered,omitempty"`
	Steer      []string  `toml:"steer,omitempty"`

	Loop         Loop         `toml:"loop"`
	Batch        Batch        `toml:"batch,omitempty"`
	Usage        Usage        `toml:"usage"`
	Conversation Conversation `toml:"conversation,omitempty"`
	Recovery     Recovery     `toml:"recovery,omitempty"`
	Wait         Wait         `toml:"wait,omitempty"`
	Metric       *Metric      `toml:"metric,omitempty"`
	Gain         *Gain        `toml:"gain,omitempty"`
}

// Loop is the stretch of rounds that one command asked for.
type Loop struct {
	Active bool `toml:"active"`
	// Epoch rises with each new loop, so that a round of an earlier one does not count for it.
	Epoch   int           `toml:"epoch"`
	Command string        `toml:"command"`
	Target  config.Rounds `toml:"target,omitempty"`
	// Counted says that a person chose Target, which is otherwise only the default limit.
	Counted bool `toml:"counted,omitempty"`
	// Typed marks a loop begun with /autosure, and Continued one that extends earlier work.
	// A continued loop with a Target runs exactly that many rounds.
	Typed     bool `toml:"typed,omitempty"`
	Continued bool `toml:"continued,omitempty"`

	Completed int `toml:"completed"`
	Failed    int `toml:"failed,omitempty"`
	// These count rounds in a row: kept ones, judged ones with no progress, and failed ones.
	KeptStreak   int `toml:"kept_streak,omitempty"`
	IdleStreak   int `toml:"idle_streak,omitempty"`
	FailedStreak int `toml:"failed_streak,omitempty"`
	// Claimed is set when the agent said that the goal is reached and no check disagreed.
	Claimed bool `toml:"claimed,omitempty"`
	// Next is when the idle grace ends.
	Next time.Time `toml:"next,omitempty"`
}

// Exact reports whether only the round count and the budgets end the loop.
func (l Loop) Exact() bool { return l.Continued && l.Target > 0 }

// Remaining is how many rounds are left, or config.Unlimited.
func (l Loop) Remaining() config.Rounds {
	if l.Target == config.Unlimited {
		return config.Unlimited
	}
	return max(0, l.Target-config.Rounds(l.Completed))
}

// Wait is the latest pause that recovery asked for, as status shows it.
type Wait struct {
	Reason Reason    `toml:"reason,omitempty"`
	Until  time.Time `toml:"until,omitempty"`
}

// Message is a turn that waits ahead of the loop. Its text is in its command's record.
type Message struct {
	Command CommandID `toml:"command,omitempty"`
	// Demo numbers the turns of /autosure-demo.
	Demo int `toml:"demo,omitempty"`
	// Resume is why a turn that the person started in their own conversation failed.
	Resume Cause `toml:"resume,omitempty"`
}

// Key tells this run from any other that ever had its id.
func (r Run) Key() string { return fmt.Sprintf("%s-%x", r.ID, r.Started.UnixMilli()) }

// Active reports whether the run has work to do or has yet to record its end.
func (r Run) Active() bool { return r.Status == Running }

// Busy reports whether the run has turns left to start.
func (r Run) Busy() bool {
	return r.Active() && !r.Recovery.Halted && (r.Loop.Active || len(r.Messages) > 0 || r.Attached)
}

// End switches the loop off, and says how the run ends once its messages are answered.
func (r *Run) End(ending Ending) {
	r.Loop.Active, r.Halt = false, ending
}
