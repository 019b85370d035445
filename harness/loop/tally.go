package loop

import (
	"cmp"
	"slices"
	"time"

	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

// counts reports whether a round uses up its place in the loop, its item's try or its message.
// One that was cut off does not, nor one that never reached the model.
func (a *attempt) counts() bool {
	blocked := a.action.Kind == recovery.Block && a.action.Cause != state.CausePermission
	return a.is != state.RoundInterrupted && !blocked || a.demonstrates()
}

// tally adds a round to the run's counts. novel says that its tree has not been seen before.
func tally(run *state.Run, a *attempt, novel bool, opts config.Options, now time.Time) {
	run.Last = max(run.Last, a.round.N)
	// What was learned against an incumbent that has since been replaced says nothing of the new one.
	if a.metric != nil && (a.is == state.Kept || a.reason == state.NotBetter && a.against == run.Head) {
		if run.Metric == nil {
			run.Measured = run.Head
		}
		run.Metric = a.metric
	}
	repairing := run.Repair
	switch a.is {
	case state.Kept:
		run.Kept++
		// In a batch, verify may well pass for one item and fail for the next.
		run.Repair, run.Reached, run.Gain = run.Repair && opts.Batch(), a.reached, nil
	case state.Reverted:
		run.Reverted++
	default:
	}
	switch {
	case !a.counts():
	case a.message != nil:
		if answered(run, *a.message); a.is == state.RoundFailed && len(run.Messages) == 0 {
			run.Unanswered = a.message.Command
		} else if run.Unanswered == a.message.Command {
			run.Unanswered = ""
		}
		conclude(run, a, opts)
	case a.epoch == run.Loop.Epoch:
		tallyLoop(&run.Loop, a, a.is == state.Kept || repairing && a.is == state.Carried && novel)
		run.Loop.Claimed = a.outcome.Done && run.Work == run.Head && (a.is == state.Kept || a.is == state.Unchanged)
		if grace := opts.Grace(run.Loop.Typed); grace > 0 {
			run.Loop.Next = now.Add(grace).UTC()
		}
		// To "shall I go on?", a person who typed /autosure has already answered.
		if a.reason == state.Question && a.item == nil && run.Loop.Active && !run.Loop.Continued {
			run.End(asks(a))
		}
	}
}

func tallyLoop(loop *state.Loop, a *attempt, progress bool) {
	loop.Completed++
	loop.KeptStreak++
	if a.is != state.Kept {
		loop.KeptStreak = 0
	}
	if a.is == state.RoundFailed {
		loop.Failed++
		loop.FailedStreak++
		return
	}
	loop.FailedStreak = 0
	switch {
	case progress:
		loop.IdleStreak = 0
	case a.reason != state.Conflict: // losing a race says nothing about the ideas that are left
		loop.IdleStreak++
	}
}

func tallyItem(run *state.Run, item state.Item) {
	switch item.Status {
	case state.ItemDone:
		run.Batch.Done++
	case state.ItemSkipped, state.ItemFailed:
		run.Batch.Left++
	default:
	}
}

// answered takes a message off the queue.
func answered(run *state.Run, message state.Message) {
	if i := slices.Index(run.Messages, message); i >= 0 {
		run.Messages = slices.Delete(run.Messages, i, i+1)
	}
	run.Asked = cmp.Or(message.Command, run.Asked)
}

// conclude says how a run stands after a message's turn, unless a loop, a stop or a block has the last word.
func conclude(run *state.Run, a *attempt, opts config.Options) {
	if run.Loop.Active || run.Recovery.Halted || a.action.Kind == recovery.Block || a.message.Demo > 0 {
		return
	}
	reply := state.Opening(cmp.Or(a.round.Summary, Line(a.round)), 600)
	if a.is == state.Reverted || a.is == state.Carried {
		reply = "The change was not kept: " + a.detail + ". " + reply
	}
	switch {
	case a.is == state.RoundFailed:
		run.Halt = state.Ending{Status: state.Failed, Reason: a.reason, Message: "The turn failed: " + a.detail}
	case a.reason == state.Question:
		run.Halt = asks(a)
	case run.Halt.Reason == state.PersonsMessage, pending(*run, opts) && !run.Chat:
		run.Halt = state.Ending{Status: state.Stopped, Reason: state.PersonsMessage, Message: reply}
	case a.is == state.Reverted, a.is == state.Carried:
		run.Halt = state.Ending{Status: state.Exhausted, Reason: a.reason, Message: reply}
	default:
		run.Halt = state.Ending{Status: state.Succeeded, Reason: state.Answered, Message: reply}
	}
}

func asks(a *attempt) state.Ending {
	return state.Ending{Status: state.Blocked, Reason: state.Question, Message: "The agent asks: " + state.Digest(a.round.Summary, 600)}
}
