package run

import (
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// Action is something that Next asks for.
type Action interface{ action() }

// Actions on the journal, which Apply carries out.
type (
	// Record makes a journal commit. An event that asks for none has changed nothing that must be stored.
	Record struct{ state.Event }
	// SaveRound writes a round's record.
	SaveRound struct{ state.Round }
	// SaveItem writes a task's record.
	SaveItem struct{ state.Item }
	// SaveNote writes a recovery note.
	SaveNote struct{ state.Note }
	// SaveAttention writes entry N of the attention list.
	SaveAttention struct {
		N     int
		Entry state.Attention
	}
	// SaveAgentNotes replaces what the agents have written down.
	SaveAgentNotes struct{ Text string }
	// SavePlan replaces the plan that the agent wrote.
	SavePlan struct{ Text string }
	// SaveHeard notes the command that took up news of the pull request.
	SaveHeard struct {
		Keys []string
		By   state.CommandID
	}
	// SaveWatcher writes the watcher's record.
	SaveWatcher struct{ state.Watcher }
)

// Actions for the caller, once the journal has the event.
type (
	// Refuse turns a command down. The state is then unchanged, and there is no other action.
	Refuse struct{ Err error }
	// Reply answers a command.
	Reply struct{ Text *fact.Fact }
	// Say gives the person a line.
	Say struct{ Line string }
	// Notify sends a notification. Those with the same Key are sent once.
	Notify struct {
		Event, Key string
		Text       *fact.Fact
	}
	// Recover tells a worker what follows its turn, or its wish to start one.
	Recover struct{ recovery.Action }
	// CutOff ends the rounds in flight.
	CutOff struct{ Reason state.Reason }
)

func (Record) action()         {}
func (SaveRound) action()      {}
func (SaveItem) action()       {}
func (SaveNote) action()       {}
func (SaveAttention) action()  {}
func (SaveAgentNotes) action() {}
func (SavePlan) action()       {}
func (SaveHeard) action()      {}
func (SaveWatcher) action()    {}
func (Refuse) action()         {}
func (Reply) action()          {}
func (Say) action()            {}
func (Notify) action()         {}
func (Recover) action()        {}
func (CutOff) action()         {}

// Find gives the first action of a type.
func Find[A Action](actions []Action) (found A, ok bool) {
	for _, action := range actions {
		found, ok = action.(A)
		if ok {
			break
		}
	}
	return found, ok
}
