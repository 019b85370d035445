package run

import (
	"slices"
	"time"

	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

const (
	// maxGuidance keeps a prompt's ceiling fixed however often a person steers.
	maxGuidance = 16 << 10
	maxMessages = 5000
)

// Start begins a run whose record so far holds only its name and its base.
type Start struct {
	// Command is the command as a person would type it, and Typed says that it was /autosure.
	Command string
	Typed   bool
	// Chat begins a run for messages. Attached has it stand by a person's conversation.
	Chat, Attached bool
	NoGoal         bool
}

func (e Start) apply(t *transition) {
	t.Ending = state.Ending{Status: state.Running}
	t.Chat, t.Attached, t.NoGoal = e.Chat, e.Attached, e.NoGoal
	t.Checked = len(t.Options.Checks()) > 0
	t.endLoop(state.Ending{Status: state.Succeeded, Reason: state.Answered})
	if !e.Chat && !e.NoGoal {
		t.Phase = state.Looping
		t.Loop = state.Loop{
			Command: e.Command, Typed: e.Typed,
			Target: t.Options.RoundLimit(), Counted: t.Options.Rounds > 0,
		}
	}
}

// Stop ends the turns in flight and starts no other. Messages that still wait are withdrawn.
type Stop struct{}

func (Stop) apply(t *transition) {
	t.stopFollowing()
	if t.Phase == state.Ended {
		t.Recovery, t.Messages, t.Rebase = state.Recovery{}, nil, nil
		t.do(Reply{fact.Of("{1} is not running; its status is {2}.", t.ID, fact.Word(t.Status))})
		return
	}
	t.do(Reply{fact.Of("Stopping {1}.", t.ID)})
	if len(t.Messages) > 0 {
		t.do(Reply{fact.Of("That withdraws {1}.", fact.Of("{1} unanswered messages", len(t.Messages)))})
		if !t.Messages[0].Amendment.Set() {
			t.Unanswered = t.Messages[0].Command
		}
	}
	settled := t.settled()
	t.Stops++
	t.Messages, t.Rebase, t.Attached, t.Wait = nil, nil, false, state.Wait{}
	t.tellRecovery(recovery.Stop)
	if !settled {
		t.Outcome = state.End(state.Stopped, state.StopRequested, fact.Of("Stopped."))
	}
	t.windDown()
}

// settled reports whether the run's outcome holds although all that waits is given up: its loop is over, its result
// has had the closing check, and no words of the person's are left for resume to answer.
func (s State) settled() bool {
	over := s.Phase == state.Answering || s.Phase == state.Closing
	words := slices.ContainsFunc(s.Messages, func(m state.Message) bool { return !m.Amendment.Set() && !m.Feedback })
	s.Phase = state.Closing
	return over && !words && !s.Attached && !s.ClosingCheckDue(false)
}

// Message makes a person's words the next turn. It ends a loop, unless it answers what the loop waited for.
type Message struct{ Command state.CommandID }

func (e Message) apply(t *transition) {
	if len(t.Messages) >= maxMessages {
		t.do(Refuse{fault.Usage("{1} messages already wait for the agent; send this one later, or send /autosure stop",
			maxMessages)})
		return
	}
	if budget := t.SpentBudget(); budget != "" {
		t.do(Reply{t.waitsFor(budget)})
	} else {
		t.do(Reply{fact.Of("Your message is the agent's next turn in {1}.", t.ID)})
	}
	if t.Phase == state.Looping {
		t.do(Reply{fact.Of("It has ended the loop.")})
	}
	awaited := t.awaitsAnswer()
	t.Messages = append(t.Messages, state.Message{Command: e.Command})
	t.overrule()
	if awaited {
		t.freshStart()
		t.Phase = state.Looping
		t.do(Reply{fact.Of("The loop then goes on.")})
	}
}

func (s State) waitsFor(budget state.Reason) *fact.Fact {
	return fact.Join(fact.Of("This waits in {1}.", s.ID), s.describe(budget), s.wayOn(budget))
}

// awaitsAnswer reports whether a loop with rounds left was blocked for want of a person's word.
func (s State) awaitsAnswer() bool {
	ending := s.Ending
	if s.Phase == state.Closing {
		ending = s.Outcome
	}
	asked := ending.Reason == state.Question || ending.Reason == state.AgentBlocked || ending.Reason == state.Vetoed
	return asked && ending.Status == state.Blocked && !s.Chat && s.Loop.Remaining() != 0
}

// overrule is what any message of a person's does.
func (t *transition) overrule() {
	t.Wait, t.Unanswered = state.Wait{}, ""
	t.tellRecovery(recovery.Message)
	if t.Phase == state.Looping {
		t.endLoop(state.End(state.Stopped, state.PersonsMessage, fact.Of("Your message ended the loop.")))
	}
	endedLoop := t.Outcome.Reason == state.PersonsMessage
	t.reopen()
	if t.conversational() && !endedLoop {
		t.Outcome = state.Ending{Status: state.Succeeded, Reason: state.Answered}
	}
}

// freshStart forgets the rounds in a row that had brought the loop to an end.
func (t *transition) freshStart() {
	t.Loop.IdleStreak, t.Loop.FailedStreak, t.Loop.Vetoes, t.Loop.Next = 0, 0, 0, time.Time{}
	t.Loop.Claimed = t.goalMet() != "" && t.Loop.Claimed
}

// Release lets a run answer the messages that waited while the watcher was paused.
type Release struct{}

func (Release) apply(t *transition) {
	if t.Phase == state.Ended && len(t.Messages) > 0 {
		t.overrule()
	}
}

// Demonstrate queues two turns that change no counter, after which the run stands as it did.
type Demonstrate struct{}

func (Demonstrate) apply(t *transition) {
	t.Messages = append(t.Messages, state.Message{Demo: 1}, state.Message{Demo: 2})
	t.reopen()
	t.do(Reply{fact.Of("Two demonstration turns follow. They count for nothing.")})
}

// Continue gives a run exactly so many more rounds, or with config.Unlimited goes on until it ends.
type Continue struct {
	Rounds  config.Rounds
	Command string
}

func (e Continue) apply(t *transition) {
	// Rounds that a person has counted out are still owed, so that two commands give the same rounds
	// however soon the second comes.
	if t.Phase == state.Looping && t.Loop.Counted && t.Loop.Target > 0 && e.Rounds > 0 {
		t.Loop.Target += e.Rounds
		t.Loop.Command = e.Command
	} else {
		t.reopen()
		t.Phase, t.Unanswered = state.Looping, ""
		t.Loop = state.Loop{
			Epoch: t.Loop.Epoch + 1, Command: e.Command, Target: e.Rounds,
			Counted: true, Typed: true, Continued: true,
		}
	}
	switch budget := t.SpentBudget(); {
	case budget != "":
		t.do(Reply{t.waitsFor(budget)})
	case t.Loop.Target == config.Unlimited:
		t.do(Reply{fact.Of("{1} goes on until it is done, makes no progress, or is stopped.", t.ID)})
	default:
		t.do(Reply{fact.Of("{1} goes on for {2}.", t.ID, state.RoundsOf(int(t.Loop.Remaining())))})
	}
}

// Resume goes on with the rounds that are left, or else with the message whose turn did not finish.
type Resume struct {
	// Rounds, unless it is zero, is a new limit.
	Rounds config.Rounds
	// GivenUp lists the failed and skipped tasks that could be tried again.
	GivenUp []state.Item
	// NewTasks says that a person has put tasks into the plan, which the host will take up.
	NewTasks bool
}

func (e Resume) apply(t *transition) {
	t.do(Reply{fact.Of("{1} goes on.", t.ID)})
	if e.Rounds != 0 {
		t.Loop.Target, t.Loop.Counted = e.Rounds, e.Rounds > 0
	}
	if t.Phase == state.Looping {
		return
	}
	if t.Phase == state.Ended && t.Status != state.Stopped {
		for _, item := range e.GivenUp {
			t.saveItem(item.Status, retried(item))
		}
		t.Batch.Setback = false
	}
	t.freshStart()
	hasLoop := t.Loop.Target != 0
	t.Attached = t.Attached || t.Options.Session != "" && !hasLoop
	ending, over := t.ending()
	if e.NewTasks && (ending.Reason == state.BatchDone || ending.Reason == state.ItemsLeft) {
		over = false
	}
	if over && len(t.Messages) == 0 && t.Unanswered != "" {
		t.Messages = []state.Message{{Command: t.Unanswered}}
	}
	// A run that was cut off after its last round still has its closing checks ahead.
	cutOff := t.Active() || cutsOff(t.Ending)
	if over && (!hasLoop || !cutOff) && len(t.Messages) == 0 && !t.Attached {
		why := fact.Join(fact.Of("{1} has nothing left to do.", t.ID), ending.Words(), t.wayOn(ending.Reason))
		t.do(Refuse{fault.Refusal(why)})
		return
	}
	t.Unanswered = ""
	t.reopen()
	if hasLoop && (!over || len(t.Messages) == 0) {
		t.Phase = state.Looping
	} else if hasLoop && cutsOff(t.Outcome) {
		t.Outcome = ending // what cut a message off is not how the run ends once that is answered
	}
}

// cutsOff reports whether an ending interrupts a run's work, and so does not say what became of its goal.
func cutsOff(ending state.Ending) bool {
	return ending.Status == state.Stopped || ending.Status == state.Blocked || ending.Reason == state.HarnessError
}

func (s State) wayOn(reason state.Reason) *fact.Fact {
	if reason.Limit() {
		return fact.Of("Raise the limit with: autosure resume {1} {2} MORE", s.ID, config.FlagName(string(reason)))
	}
	return fact.Of("Say what else you want with: autosure resume {1} --message TEXT", s.ID)
}

// Reconfigure gives a run other options. Changes says how those that bear on its checks differ.
type Reconfigure struct {
	Options config.Options
	Changes []config.Change
}

func (e Reconfigure) apply(t *transition) {
	t.Options, t.Checked = e.Options, len(e.Options.Checks()) > 0
	if !t.Rehearsed {
		return // the earlier checks have judged nothing
	}
	for _, change := range e.Changes {
		detail := fact.Of("{1} after {2}.", change.Words(), state.RoundsOf(t.Last))
		t.addAttention(0, state.Mind(state.AttentionOptions, detail))
		t.do(Reply{detail})
	}
}

// Steer adds guidance for all later rounds. The oldest makes room if there is too much.
type Steer struct{ Text string }

func (e Steer) apply(t *transition) {
	if len(e.Text) > maxGuidance {
		why := fact.Of("guidance may be up to 16 KiB; put the rest in a file of the repository and name that")
		t.do(Refuse{fault.Refusal(why)})
		return
	}
	t.Steer = append(slices.DeleteFunc(t.Steer, func(piece string) bool { return piece == e.Text }), e.Text)
	t.do(Reply{fact.Of("Every later round of {1} gets this guidance.", t.ID)})
	size := 0
	for i, piece := range slices.Backward(t.Steer) {
		size += len(piece)
		if size > maxGuidance {
			t.Steer = t.Steer[i+1:]
			t.do(Reply{fact.Of("To make room, the oldest guidance was left out ({1}).", fact.Of("{1} pieces", i+1))})
			return
		}
	}
}
