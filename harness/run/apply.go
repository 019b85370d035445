package run

import (
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// Apply gives events to Next in turn, and writes the outcome in a journal transaction: the record, its
// branches, and whatever the actions save. A command asks for no Record, since its caller records it.
// A refusal is returned as the error.
func Apply(tx *state.Tx, home state.Home, s State, now time.Time, events ...Event) (State, []Action, error) {
	before := s
	var all []Action
	for _, event := range events {
		var actions []Action
		s, actions = Next(s, event, now)
		if refusal, refused := Find[Refuse](actions); refused {
			return before, nil, refusal.Err
		}
		all = append(all, actions...)
	}
	s.Updated = now.UTC()
	tx.PutRun(s.Run)
	tx.Move(git.RefUpdate{Name: s.AttemptsRef(), Old: before.Attempts, New: s.Attempts})
	tx.Move(git.RefUpdate{Name: s.Ref(), Old: before.Head, New: s.Head})
	if s.Rebased != before.Rebased {
		tx.Move(git.RefUpdate{Name: s.ID.RebasedRef(s.Rebased), New: before.Head})
	}
	for _, action := range all {
		save(tx, home, s.ID, action)
	}
	for _, action := range all {
		if record, ok := action.(Record); ok {
			record.Run, record.Subject = s.ID, string(s.ID)+": "+record.Subject
			if err := tx.Record(record.Event); err != nil {
				return before, nil, err
			}
		}
	}
	return s, all, nil
}

func save(tx *state.Tx, home state.Home, id state.ID, action Action) {
	switch action := action.(type) {
	case SaveRound:
		tx.PutRound(id, action.Round)
	case SaveItem:
		tx.PutItem(id, action.Item)
	case SaveNote:
		tx.PutNote(id, action.Note)
	case SaveAttention:
		tx.PutAttention(id, action.N, action.Entry)
	case SaveAgentNotes:
		tx.PutAgentNotes(id, action.Text)
	case SavePlan:
		tx.PutWrittenPlan(id, action.Text)
	case SaveHeard:
		for _, key := range action.Keys {
			tx.PutHeard(id, key, action.By)
		}
	case SaveWatcher:
		tx.PutWatcher(home, action.Watcher)
	}
}
