// Package run is the state machine of a run. Commands, turns, verdicts and clocks are all events, and
// Next is the only code that changes a run's record. It does no input or output: it answers with
// actions, which Apply writes to the journal and the loop carries out.
//
//	           ┌─────────── continue, resume ────────────┐
//	           ▼                                         │
//	start ─▶ looping ─▶ answering ─▶ standing by ─▶ closing ─▶ ended
//	                        ▲                                    │
//	                        └──────────── a message ─────────────┘
//
// A run passes over answering when no message waits, and over standing by unless it is attached to a
// person's conversation. A stop, a block or a spent budget leads straight to closing.
package run

import (
	"slices"
	"time"

	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

// State is a run's record, with the settings that decide what follows an event.
type State struct {
	state.Run
	Settings
	// Watcher is the record of the watcher that hosts the run, and nil in the foreground.
	Watcher *state.Watcher
}

// Settings do not change while a process hosts the run.
type Settings struct {
	Options config.Options
	Rules   recovery.Rules
	// Language is that of notices. Empty follows the instruction.
	Language string
}

// SettingsOf gives the settings of a run with these options.
func SettingsOf(cfg config.Config, opts config.Options) Settings {
	rules := recovery.Rules{
		Recovery: cfg.Recovery,
		Lite:     cfg.Mode == config.Lite,
		Fallback: opts.FallbackAgent != "",
		Batch:    opts.Batch(),
	}
	return Settings{Options: opts, Rules: rules, Language: cfg.Notify.Language}
}

// Event is something that happened to a run. See commands.go, host.go, turn.go and round.go.
type Event interface{ apply(*transition) }

// Next gives the state after an event, and what is to be done about it. It does not change its arguments.
func Next(s State, e Event, now time.Time) (State, []Action) {
	t := &transition{State: s, now: now.Round(0).UTC()}
	t.Messages, t.Steer = slices.Clone(s.Messages), slices.Clone(s.Steer)
	t.Chains, t.Flaky = slices.Clone(s.Chains), slices.Clone(s.Flaky)
	t.Recovery.Slots = slices.Clone(s.Recovery.Slots)
	e.apply(t)
	if refusal, refused := Find[Refuse](t.actions); refused {
		return s, []Action{refusal}
	}
	return t.State, t.actions
}

// transition is one call of Next.
type transition struct {
	State
	now     time.Time
	actions []Action
}

func (t *transition) do(actions ...Action) { t.actions = append(t.actions, actions...) }

func (t *transition) record(kind state.EventKind, subject string) {
	t.do(Record{state.Event{Kind: kind, Subject: subject}})
}

// endLoop starts no more rounds, and says how the run ends once its messages are answered.
func (t *transition) endLoop(outcome state.Ending) {
	t.Outcome = outcome
	t.windDown()
}

// windDown gives a run that is not looping the phase for what it has left to do.
func (t *transition) windDown() {
	switch {
	case t.Recovery.Halted:
		t.Phase = state.Closing
	case len(t.Messages) > 0:
		t.Phase = state.Answering
	case t.Attached:
		t.Phase = state.StandingBy
	default:
		t.Phase = state.Closing
	}
}

// reopen lets turns start again. A run that had ended will end the same way, unless its new work changes that.
func (t *transition) reopen() {
	if t.Phase == state.Ended {
		t.Outcome = t.standing()
	}
	t.Ending = state.Ending{Status: state.Running}
	if t.Recovery.Halted {
		t.tellRecovery(recovery.Restart)
	}
	if t.Phase != state.Looping {
		t.windDown()
	}
}

// standing gives how an ended run stands. An agent that could not start, or a budget, may only have held up what was
// asked after the loop had succeeded.
func (s State) standing() state.Ending {
	cause := state.Cause(s.Reason)
	heldUp := cause == state.CauseAuth || cause == state.CauseBilling || cause == state.CauseSetup || s.Reason.Limit()
	if !heldUp || s.Status == state.Succeeded || s.Loop.Target == 0 {
		return s.Ending
	}
	if ending, over := s.ending(); over && ending.Status == state.Succeeded {
		return ending
	}
	return s.Ending
}

// tellRecovery passes on an event that asks for no action.
func (t *transition) tellRecovery(kind recovery.EventKind) {
	t.Recovery, _ = t.Rules.Next(t.Recovery, recovery.Event{Kind: kind}, t.now)
}

func (t *transition) addAttention(round int, entries ...state.Attention) {
	for _, entry := range entries {
		entry.Round = round
		t.Attentions++
		t.do(SaveAttention{t.Attentions, entry})
	}
}
