package state_test

import (
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/redact"
)

func TestAConversationsRandomIDIsStoredWhole(t *testing.T) {
	const id = "ses_4f2a9c81dffe" + "Xq7Zk3v9QmT2bW"
	journal := open(t, testrepo.New(t, nil)).Journal
	err := journal.Append(func(tx *state.Tx) error {
		tx.PutRun(state.Run{ID: "x", Title: id, Conversation: state.Conversation{ID: id}})
		return tx.Record(state.Event{Kind: state.EventStart, Subject: "Start"})
	})
	if err != nil {
		t.Fatal(err)
	}
	view, err := journal.View()
	if err != nil {
		t.Fatal(err)
	}
	run, err := view.Run("x")
	if err != nil || run.Conversation.ID != id || run.Title != redact.Mark {
		t.Fatalf("conversation %q, title %q, %v", run.Conversation.ID, run.Title, err)
	}
}
