package state

import (
	"cmp"
	"fmt"
	"time"

	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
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

// Phase is what a run is doing. Only run.Next changes it.
type Phase string

// The phases of a run.
const (
	// Looping starts rounds. Messages that wait come first.
	Looping Phase = "looping"
	// Answering gives each waiting message its turn, and starts no other round.
	Answering Phase = "answering"
	// StandingBy follows a person's own conversation, and starts a turn only if one of theirs fails.
	StandingBy Phase = "standing_by"
	// Closing starts no turn. Rounds in flight are recorded, and the result is checked once more.
	Closing Phase = "closing"
	// Ended has its Ending, until a command gives it more to do.
	Ended Phase = "ended"
)

// Ending is how a run ends: a status, a reason for programs and a message for people.
type Ending struct {
	Status  Status `toml:"status,omitempty"`
	Reason  Reason `toml:"reason,omitempty"`
	Message string `toml:"message,omitempty"`
	// MessageFacts is set with Message, by End.
	MessageFacts *fact.Fact `toml:"message_facts,inline,omitempty"`
}

// Run is all that is needed to go on with a run. Its size does not grow with its rounds.
type Run struct {
	ID ID `toml:"id"`
	// Title is the start of the goal, which is a file of its own.
	Title string `toml:"title"`
	Phase Phase  `toml:"phase"`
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
	// Chains holds, for each worker, the steps that it has made on the way to one change.
	Chains []Chain `toml:"chains,omitempty"`
	// Reference is the last kept commit whose check files all became the reference. Empty means Base.
	Reference git.Hash `toml:"reference,omitempty"`
	// Rechecked is the last commit that passed its checks again from a clean set-up.
	Rechecked git.Hash `toml:"rechecked,omitempty"`

	// Dropped lists the kept rounds that a person has taken out again.
	Dropped []int `toml:"dropped,omitempty"`
	// Rebased is the round that last moved the work to another base, and Origin the base on which the run began.
	Rebased int      `toml:"rebased,omitempty"`
	Origin  git.Hash `toml:"origin,omitempty"`
	Rebase  *Rebase  `toml:"rebase,omitempty"`
	Applied *Applied `toml:"applied,omitempty"`
	// OriginUncommitted is what Uncommitted was for Origin.
	OriginUncommitted int `toml:"origin_uncommitted,omitempty"`
	// Adopted is the last commit that people pushed to the run's branch, and that the work has taken in.
	Adopted   git.Hash  `toml:"adopted,omitempty"`
	Following Following `toml:"following,omitempty"`

	// Measured is the commit of the metric's baseline: Base, or in a repair the first that passed.
	Measured git.Hash `toml:"measured,omitempty"`

	// Chat marks a run that a message began, and Attached one that only stands by a person's conversation.
	Chat     bool `toml:"chat,omitempty"`
	Attached bool `toml:"attached,omitempty"`
	// NoGoal marks a run to which nobody has given a goal, such as one that a demonstration began.
	NoGoal bool `toml:"no_goal,omitempty"`
	// Checked says whether any check is set. Without one, nothing that was kept is verified.
	Checked   bool `toml:"checked"`
	Rehearsed bool `toml:"rehearsed"`
	// Repair is set while verify fails on Head.
	Repair bool `toml:"repair,omitempty"`
	// Flaky lists the checks that have both failed and passed on one tree.
	Flaky []Flake `toml:"flaky,omitempty"`
	// Counts says how many tests the checks ran on Head, as far as their runners tell.
	Counts []TestCount `toml:"test_counts,inline,omitempty"`
	// Reached says why the run's end holds on Head, if it does.
	Reached Reason `toml:"reached,omitempty"`

	// Last is the highest round number so far. The counts cover all of the run's loops, and go by FateOf.
	Last       int `toml:"last_round"`
	Kept       int `toml:"kept"`
	Reverted   int `toml:"reverted"`
	Notes      int `toml:"recovery_notes,omitempty"`
	Attentions int `toml:"attentions,omitempty"`
	// Veto numbers the entry of the attention list that holds a veto of the goal, until a later claim is confirmed.
	Veto int `toml:"veto,omitempty"`

	// Stops counts stop commands. A host that sees it rise ends its turns.
	Stops int `toml:"stops,omitempty"`
	// Withdrawals counts the messages that were taken back. A host that sees it rise ends the turn for such a one.
	Withdrawals int `toml:"withdrawals,omitempty"`
	// Outcome is how the run will end once it has nothing left to do.
	Outcome  Ending    `toml:"halt,omitempty"`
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
	// Claimed is set when the agent said that the goal is reached, and neither a check nor the reviewer disagreed.
	Claimed bool `toml:"claimed,omitempty"`
	// Vetoes counts how often the reviewer has rejected that claim.
	Vetoes int `toml:"vetoes,omitempty"`
	// Said is the start of what the agent said in the latest round, if that kept nothing.
	Said string `toml:"said,omitempty"`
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

// Chain is work that is not kept yet, and that the next round of one worker or one task builds on.
type Chain struct {
	// Work is the latest attempt. The first was made on From.
	From git.Hash `toml:"from,omitempty" json:"-"`
	Work git.Hash `toml:"work,omitempty" json:"-"`
	// Steps counts the rounds that are carried only until the whole chain is judged.
	Steps int `toml:"steps,omitempty" json:"-"`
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
	// Feedback marks one that was put together from a pull request's comments and failed checks.
	Feedback bool `toml:"feedback,omitempty"`
	// Amendment, if set, is asked for in place of a turn.
	Amendment Amendment `toml:"amendment,inline,omitempty"`
}

// Withdrawable reports whether a person sent the message, and so may take it back.
func (r Run) Withdrawable(m Message) bool {
	followers := m.Feedback || m.Command == r.Following.Open.Message.Command
	return m.Command != "" && !followers && m.Amendment.Adopt == ""
}

// Key tells this run from any other that ever had its id.
func (r Run) Key() string { return fmt.Sprintf("%s-%x", r.ID, r.Started.UnixMilli()) }

// DefaultGoal is the goal of a run that was given only a plan, or with none of one that joins a conversation in which
// the person has said what they want.
func DefaultGoal(plan string) *fact.Fact {
	if plan != "" {
		return fact.Of("Work through {1}.", plan)
	}
	return fact.Of("Go on with the work in this conversation.")
}

// Start gives the commit on which the run began, which a rebase does not change.
func (r Run) Start() git.Hash { return cmp.Or(r.Origin, r.Base) }

// Active reports whether the run has work to do or has yet to record its end.
func (r Run) Active() bool { return r.Busy() || r.Phase == Closing }

// Busy reports whether the run has turns left to start.
func (r Run) Busy() bool { return r.Phase == Looping || r.Phase == Answering || r.Phase == StandingBy }
