package loop

import (
	"cmp"
	"reflect"
	"time"

	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
)

// longWait is the shortest wait for a rate limit that a person is told about.
const longWait = 5 * time.Minute

// step gives recovery an event and commits what that changes, with a note if a turn has failed.
// For a healthy run it changes nothing and costs no commit.
func (s *slot) step(event recovery.Event, a *attempt) (action recovery.Action, err error) {
	event.Slot = s.n
	before := s.current()
	after, action := s.recovery.Next(before.Recovery, event, time.Now())
	newWait := action.Kind == recovery.Wait && action.Reason != recovery.Probing && !action.Until.Equal(before.Wait.Until)
	if event.Cause == "" && !newWait && reflect.DeepEqual(before.Recovery, after) {
		return action, nil
	}
	var told string
	var paused bool
	err = s.update(func(tx *state.Tx, run *state.Run) (events []state.Event, err error) {
		now := time.Now().UTC()
		run.Recovery, action = s.recovery.Next(run.Recovery, event, now)
		if run.Wait = (state.Wait{}); action.Kind == recovery.Wait {
			run.Wait = state.Wait{Reason: state.Reason(action.Reason), Until: action.Until}
		}
		if event.Cause == "" {
			return []state.Event{{Kind: state.EventProgress, Subject: "circuit " + string(run.Recovery.Circuit()), Round: a.round.N}}, nil
		}
		note := state.Note{When: now, Round: a.round.N, Cause: event.Cause, Error: state.Digest(a.finding.Error, 1000), Until: action.Until}
		told = s.explain(action, a, &note)
		if paused, err = s.endFor(tx, run, action, told); err != nil {
			return nil, err
		}
		note.Action = told
		tx.AddNote(run, note)
		return []state.Event{{Kind: state.EventRecovery, Subject: string(event.Cause) + ". " + told, Round: a.round.N}}, nil
	})
	if err == nil && event.Cause != "" {
		s.report(action, event.Cause, a.finding.Error, told, paused)
	}
	return action, err
}

func (s *slot) explain(action recovery.Action, a *attempt, note *state.Note) string {
	instruction := cmp.Or(a.round.Asked, s.goal)
	language := recovery.Language(s.cfg.Notify.Language, instruction)
	if note.Cause != state.CausePermission {
		action.Cause = cmp.Or(action.Cause, note.Cause)
		return cmp.Or(recovery.Explain(language, action, note.Error), state.Brief(note.Error, 200))
	}
	denial := a.finding.Denial
	fenced := !s.opts.InPlace && !s.opts.NoSandbox && (denial.Kind == state.DeniedAccess || denial.Kind == state.DeniedReadOnly)
	if fenced && below(denial.Path, s.repo.Root) {
		denial.Kind = state.DeniedCheckout
	}
	note.Operation, note.Kind = state.Brief(denial.Operation, 400), denial.Kind
	note.Instruction = state.Opening(instruction, digestLimit)
	return recovery.Notice(language, denial)
}

// endFor ends the run if the action says so. It reports whether that has paused the watcher.
func (s *slot) endFor(tx *state.Tx, run *state.Run, action recovery.Action, told string) (paused bool, err error) {
	switch {
	case action.Kind == recovery.FailRun:
		run.End(state.Ending{Status: state.Failed, Reason: state.Reason(cmp.Or(action.Reason, recovery.CircuitOpen)), Message: told})
	case action.Kind == recovery.Halt && action.Cause == state.CauseBudget:
		run.End(state.Ending{Status: state.Exhausted, Reason: state.MaxCost, Message: words(state.MaxCost, *run, s.opts)})
	case action.Kind == recovery.Block:
		run.End(state.Ending{Status: state.Blocked, Reason: state.Reason(action.Cause), Message: told})
		if action.Cause == state.CausePermission {
			run.Conversation = state.Conversation{}
			return s.countDenial(tx, true)
		}
	}
	return false, nil
}

// report tells the person about a failed turn.
func (s *slot) report(action recovery.Action, cause state.Cause, detail, told string, paused bool) {
	s.host.Say(told)
	switch key := recovery.Fingerprint(cause, detail); {
	case action.Kind == recovery.Block:
		s.notify("block", "", told)
	case action.Opened:
		s.notify("circuit_open", "circuit "+key, told)
	case action.Reason == recovery.RateLimit && action.Kind == recovery.Wait && time.Until(action.Until) >= longWait:
		s.notify("wait", key, told)
	case action.Kind == recovery.FailRound, action.Kind == recovery.SkipItem:
		s.notify("failure", key, told)
	}
	if cause == state.CausePermission {
		s.conversations = [2]state.Conversation{}
	}
	if paused {
		s.host.Say(recovery.PauseNotice(s.language))
		s.notify("block", "", recovery.PauseNotice(s.language))
	}
}
