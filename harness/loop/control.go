package loop

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
)

const (
	// maxSteer keeps a prompt's ceiling fixed however often a person steers.
	maxSteer    = 16 << 10
	maxMessages = 5000
)

// Stop ends the turns in flight and starts no other. Messages that still wait are withdrawn.
func Stop(run *state.Run) {
	run.Stops++
	if len(run.Messages) > 0 {
		run.Unanswered = run.Messages[0].Command
	}
	run.Messages, run.Attached, run.Wait = nil, false, state.Wait{}
	run.End(state.Ending{Status: state.Stopped, Reason: state.StopRequested, Message: "Stopped."})
	tell(run, recovery.Stop)
}

// Send cancels the loop, and makes a person's message the next turn.
func Send(run *state.Run, message state.CommandID) error {
	if len(run.Messages) >= maxMessages {
		return fault.Usage(fmt.Sprintf("%d messages already wait for the agent; send this one later, or send /autosure stop", maxMessages))
	}
	overrule(run)
	run.Messages = append(run.Messages, state.Message{Command: message})
	return nil
}

// overrule is what any message of a person's does to the loop.
func overrule(run *state.Run) {
	if run.Loop.Active {
		run.End(state.Ending{Status: state.Stopped, Reason: state.PersonsMessage, Message: "Your message ended the loop."})
	} else if !run.Active() || run.Halt.Reason != state.PersonsMessage {
		run.Halt = state.Ending{Status: state.Succeeded, Reason: state.Answered}
	}
	run.Ending, run.Wait, run.Unanswered = state.Ending{Status: state.Running}, state.Wait{}, ""
	tell(run, recovery.Message)
}

// Demonstrate queues two turns that change no counter, after which the run stands as it did.
func Demonstrate(run *state.Run) {
	if !run.Active() {
		run.Halt = run.Ending
	}
	run.Messages = append(run.Messages, state.Message{Demo: 1}, state.Message{Demo: 2})
	reopen(run)
}

// Continue gives a run exactly so many more rounds. Rounds that a person has counted out before are
// still owed, so that two commands give the same rounds however soon the second comes.
func Continue(run *state.Run, rounds config.Rounds, command string) {
	if loop := &run.Loop; run.Active() && loop.Active && loop.Counted && loop.Target > 0 && rounds > 0 {
		loop.Target, loop.Command = loop.Target+rounds, command
		return
	}
	run.Loop = state.Loop{Active: true, Epoch: run.Loop.Epoch + 1, Command: command, Target: rounds, Counted: true, Typed: true, Continued: true}
	run.Halt, run.Unanswered = state.Ending{}, ""
	reopen(run)
}

// Resume goes on with the rounds that are left, or else with the message whose turn did not finish.
// total, unless it is zero, is a new round limit.
func Resume(tx *state.Tx, run *state.Run, opts config.Options, total config.Rounds) error {
	if run.Loop.Target = cmp.Or(total, run.Loop.Target); run.Busy() && run.Loop.Active {
		return nil
	}
	if opts.Batch() && !run.Active() && run.Status != state.Stopped {
		if err := retryItems(tx, run); err != nil {
			return err
		}
	}
	run.Loop.IdleStreak, run.Loop.FailedStreak, run.Loop.Next = 0, 0, time.Time{}
	run.Attached = run.Attached || opts.Session != "" && run.Loop.Target == 0
	// A run that was cut off after its last round still has its closing checks ahead.
	unfinished := run.Loop.Target != 0 && (run.Active() || run.Status == state.Stopped || run.Reason == state.HarnessError || run.Status == state.Blocked)
	ending, over := endingOf(*run, opts)
	if over && len(run.Messages) == 0 && run.Unanswered != "" {
		run.Messages = []state.Message{{Command: run.Unanswered}}
	}
	if over && !unfinished && len(run.Messages) == 0 && !run.Attached {
		return fault.Usage(fmt.Sprintf("%s has nothing left to do. %s %s", run.ID, ending.Message, wayOn(run.ID, ending.Reason)))
	}
	run.Loop.Active = run.Loop.Target != 0 && (!over || len(run.Messages) == 0)
	run.Halt, run.Unanswered = state.Ending{Status: state.Succeeded, Reason: state.Answered}, ""
	reopen(run)
	return nil
}

// Spent says which budget keeps any turn of the run from starting, and how to raise it. It is empty if none does.
func Spent(run state.Run, opts config.Options) string {
	reason := spentBudget(run, opts)
	if reason == "" {
		return ""
	}
	return words(reason, run, opts) + " " + wayOn(run.ID, reason)
}

func wayOn(id state.ID, reason state.Reason) string {
	if reason.Limit() {
		return fmt.Sprintf("Raise it with: autosure resume %s %s MORE", id, config.FlagName(string(reason)))
	}
	return "Start a new run from its result with: autosure run GOAL --from " + id.Branch()
}

// Release lets a run answer the messages that waited while the watcher was paused.
func Release(run *state.Run) bool {
	if run.Active() || len(run.Messages) == 0 {
		return false
	}
	overrule(run)
	return true
}

// Steer adds guidance for all later rounds, and reports how many older pieces had to make room.
func Steer(run *state.Run, guidance string) (dropped int, err error) {
	if len(guidance) > maxSteer {
		return 0, fault.Usage("guidance may be up to 16 KiB; put the rest in a file of the repository and name that")
	}
	run.Steer = append(slices.DeleteFunc(run.Steer, func(s string) bool { return s == guidance }), guidance)
	size := 0
	for i, piece := range slices.Backward(run.Steer) {
		if size += len(piece); size > maxSteer {
			run.Steer = run.Steer[i+1:]
			return i + 1, nil
		}
	}
	return 0, nil
}

func reopen(run *state.Run) {
	run.Ending = state.Ending{Status: state.Running}
	if run.Recovery.Halted {
		tell(run, recovery.Restart)
	}
}

// tell gives recovery an event whose effect depends on no setting.
func tell(run *state.Run, kind recovery.EventKind) {
	run.Recovery, _ = recovery.Rules{}.Next(run.Recovery, recovery.Event{Kind: kind}, time.Time{})
}
