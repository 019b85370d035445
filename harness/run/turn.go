package run

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/templates"
)

// longWait is the shortest wait for a rate limit that a person is told about.
const longWait = 5 * time.Minute

// Turn says that a worker wants to start a turn, or that its turn has ended. The answer is a Recover.
// In a healthy run it changes nothing, and costs no commit.
type Turn struct {
	recovery.Event
	Round   int
	Finding recovery.Finding
	// Instruction is the goal or the message that the turn is for.
	Instruction string
}

func (e Turn) apply(t *transition) { t.do(Recover{e.decide(t)}) }

func (e Turn) decide(t *transition) recovery.Action {
	before := t.Recovery
	after, action := t.Rules.Next(before, e.Event, t.now)
	waits := action.Kind == recovery.Wait
	newWait := waits && action.Reason != recovery.Probing && !action.Until.Equal(t.Wait.Until)
	if e.Cause == "" && !newWait && reflect.DeepEqual(before, after) {
		return action
	}
	t.Recovery, t.Wait = after, state.Wait{}
	if waits {
		t.Wait = state.Wait{Reason: state.Reason(action.Reason), Until: action.Until}
	}
	if e.Cause == "" {
		t.do(Record{state.Event{
			Kind: state.EventProgress, Subject: "circuit " + string(after.Circuit()), Round: e.Round,
		}})
		return action
	}
	note := e.addNote(t, action)
	t.do(Say{note.Action})
	e.notify(t, action, fact.Text(note.Action))
	e.endIfDue(t, action, note)
	return action
}

// addNote records the failure, and says what follows, in the language of the instruction.
func (e Turn) addNote(t *transition, action recovery.Action) state.Note {
	t.Notes++
	note := state.Note{N: t.Notes, When: t.now, Round: e.Round, Cause: e.Cause, Until: action.Until}
	note.ErrorFacts = state.Within(e.Finding.Why, state.Digest, 1000)
	note.Error = note.ErrorFacts.String()
	if e.Cause == state.CausePermission {
		denial := e.Finding.Denial
		note.Operation, note.Kind = state.Brief(denial.Operation, 400), denial.Kind
		note.Instruction = state.Opening(e.Instruction, 3000)
		note.ActionFacts = recovery.Notice(denial)
	} else {
		action.Cause = cmp.Or(action.Cause, e.Cause)
		note.ActionFacts = recovery.Explain(action, note.ErrorFacts)
	}
	note.Action = note.ActionFacts.In(e.language(t.State))
	event := state.Event{Kind: state.EventRecovery, Subject: string(e.Cause) + ". " + note.Action, Round: e.Round}
	t.do(SaveNote{note}, Record{event})
	return note
}

func (e Turn) language(s State) templates.Language {
	return templates.LanguageOf(s.Language, e.Instruction)
}

func (e Turn) notify(t *transition, action recovery.Action, told *fact.Fact) {
	key := recovery.Fingerprint(e.Cause, e.Finding.Why.String())
	switch {
	case action.Kind == recovery.Block:
		t.do(Notify{Event: "block", Text: told})
	case action.Opened:
		t.do(Notify{Event: "circuit_open", Key: "circuit " + key, Text: told})
	case action.Reason == recovery.RateLimit && action.Kind == recovery.Wait && action.Until.Sub(t.now) >= longWait:
		t.do(Notify{Event: "wait", Key: key, Text: told})
	case action.Kind == recovery.FailRound, action.Kind == recovery.SkipItem:
		t.do(Notify{Event: "failure", Key: key, Text: told})
	}
}

func (e Turn) endIfDue(t *transition, action recovery.Action, note state.Note) {
	end := func(status state.Status, reason state.Reason) {
		t.endLoop(state.Ending{Status: status, Reason: reason, Message: note.Action, MessageFacts: note.ActionFacts})
	}
	switch {
	case action.Kind == recovery.FailRun:
		end(state.Failed, state.Reason(cmp.Or(action.Reason, recovery.CircuitOpen)))
	case action.Kind == recovery.Halt && action.Cause == state.CauseBudget:
		t.endLoop(state.End(state.Exhausted, state.MaxCost, t.describe(state.MaxCost)))
	case action.Kind == recovery.Block:
		end(state.Blocked, state.Reason(action.Cause))
	}
	if action.Kind != recovery.Block || action.Cause != state.CausePermission {
		return
	}
	t.Conversation = state.Conversation{} // the next instruction must not inherit the one that was denied
	t.countDenial(true)
	if t.paused() {
		notice := fact.Named("watcher_paused").In(e.language(t.State))
		t.do(Say{notice}, Notify{Event: "block", Text: fact.Text(notice)})
	}
}

func (s State) paused() bool { return s.Watcher != nil && s.Watcher.Paused() }

// countDenial counts an instruction that a denial blocked, or starts the count again after one that was not.
func (t *transition) countDenial(denied bool) {
	if t.Watcher == nil || t.paused() || !denied && t.Watcher.Denials == 0 {
		return
	}
	var watcher state.Watcher
	if denied {
		watcher.Denials = t.Watcher.Denials + 1
	}
	t.Watcher = &watcher
	t.do(SaveWatcher{watcher})
}

// SettingsChanged says that files with the user's own rules or hooks for their agent changed during a turn.
// No revert undoes that, so it counts whatever becomes of the round.
type SettingsChanged struct {
	Round int
	Paths []string
}

func (e SettingsChanged) apply(t *transition) {
	detail := fact.Of("Your agent's own rules, hooks or instructions changed during a turn: {1}.", e.Paths)
	t.addAttention(e.Round, state.Mind(state.AttentionAgentSettings, detail))
	t.record(state.EventProgress, "the agent's own settings changed")
	t.do(Say{detail.String()})
}

// CalledOff says that a worker has no turn in flight or waiting any more.
type CalledOff struct{ Worker int }

func (e CalledOff) apply(t *transition) {
	if e.Worker >= len(t.Recovery.Slots) {
		return
	}
	slot := &t.Recovery.Slots[e.Worker]
	if slot.Probe || slot.Resume != "" {
		slot.Probe, slot.Resume = false, ""
		t.record(state.EventProgress, "a turn was called off")
	}
}

// PersonWrote says that a person has written in the conversation that the run is attached to. The agent
// has had those words already, so they only overrule the loop, and any resume that waits.
type PersonWrote struct{}

func (PersonWrote) apply(t *transition) {
	if t.Outcome.Reason != state.StopRequested {
		t.dropResumes()
		t.overrule()
	}
	t.record(state.EventCommand, "a person wrote in the conversation")
}

// PersonsTurnFailed treats the failure of a turn that a person started as one of ours, and queues its resume.
type PersonsTurnFailed struct{ Turn Turn }

func (e PersonsTurnFailed) apply(t *transition) {
	action := e.Turn.decide(t)
	if action.Kind != recovery.Wait && action.Kind != recovery.Launch {
		return
	}
	t.dropResumes()
	t.Messages = append(t.Messages, state.Message{Resume: e.Turn.Cause})
	t.reopen()
	t.record(state.EventProgress, "a person's turn failed and will be resumed")
}

func (t *transition) dropResumes() {
	t.Messages = slices.DeleteFunc(t.Messages, func(m state.Message) bool { return m.Resume != "" })
}
