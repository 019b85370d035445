// Package recovery decides what follows a failed turn: a resume, a wait, an open circuit or a block.
// Rules.Next holds the rules as a pure function. A Monitor watches one turn for denials and loops.
package recovery

import (
	"context"
	"time"

	"github.com/autosure/autosure/state"
)

// EventKind says what happened.
type EventKind int

// The events.
const (
	// NewRound comes before a round's first turn, and gives the slot its resumes anew.
	NewRound EventKind = iota
	// WaitEnded asks again after a Wait. It is harmless when it comes early.
	WaitEnded
	TurnEnded
	// Message is a person's message, which starts afresh with a closed circuit.
	Message
	Stop
	// Restart is a run being taken up again. Waits go on; a stop, block or failure is lifted.
	Restart
)

// Event is one input of Rules.Next.
type Event struct {
	Kind EventKind
	// Slot numbers the agents that work at once, from 0.
	Slot int
	// Cause is why the turn failed, and empty if it did not.
	Cause state.Cause
	// ResetAt is the end of a rate limit, if the agent reported one.
	ResetAt time.Time
	// Silent is set when an agent that streams from a model has shown no model output in this turn.
	Silent bool
}

// ActionKind says what the loop does next.
type ActionKind int

// The actions.
const (
	// Proceed has nothing to add: after a turn, judge its work.
	Proceed ActionKind = iota
	// Launch starts a turn now.
	Launch
	// Wait sleeps until Until, then sends WaitEnded.
	Wait
	// FailRound saves and reverts the round, and goes on to the next.
	FailRound
	// SkipItem ends the round as FailRound does, and gives up the batch's item.
	SkipItem
	FailRun
	Block
	// Halt starts nothing: the run was stopped, has ended, or is out of budget.
	Halt
)

// Reason says why a run waits or fails.
type Reason string

// The reasons.
const (
	Cooldown    Reason = "cooldown"
	CircuitOpen Reason = "circuit_open"
	RateLimit   Reason = "rate_limit"
	// Probing is the wait for another slot's probe.
	Probing Reason = "probing"
)

// Action is the output of Rules.Next.
type Action struct {
	Kind ActionKind
	// Cause is the failure behind the action. With Launch, it makes the turn a resume: see ResumePrompt.
	Cause  state.Cause
	Reason Reason
	// Until is the end of a Wait, of the wait after a failed round, or of the rate limit that failed the run.
	Until time.Time
	// Fresh launches a new conversation, and Fallback the fallback agent.
	Fresh, Fallback bool
	// Opened is set when this event opened the circuit.
	Opened bool
}

// SleepUntil waits by the wall clock. Timers stand still while a machine is suspended, so one long
// timer would oversleep.
func SleepUntil(ctx context.Context, until time.Time) error {
	for until = until.Round(0); ctx.Err() == nil && time.Now().Before(until); {
		select {
		case <-ctx.Done():
		case <-time.After(min(time.Until(until), 5*time.Second)):
		}
	}
	return ctx.Err()
}
