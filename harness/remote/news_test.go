package remote

import (
	"testing"

	"github.com/autosure/autosure/harness/remote/host"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
)

func TestACommentHeardWithoutItsTextIsNotAnsweredAgain(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	project, err := state.OpenProject(testrepo.New(t, nil))
	if err != nil {
		t.Fatal(err)
	}
	defer project.Close()
	unworded := host.Comment{Key: "note-1", Wording: "note-1 a"}
	worded := host.Comment{Key: "note-2", Wording: "note-2 a"}
	err = project.Journal.Append(func(tx *state.Tx) error {
		for _, key := range append(news{comments: []host.Comment{worded}}.keys(), unworded.Key) {
			tx.PutHeard("x", key, "command")
		}
		return tx.Record(state.Event{Subject: "Hear"})
	})
	if err != nil {
		t.Fatal(err)
	}
	view, _ := project.Journal.View()
	for comment, want := range map[host.Comment]bool{
		unworded: true, worded: true,
		{Key: "note-2", Wording: "note-2 b"}: false, {Key: "note-3", Wording: "note-3 a"}: false,
	} {
		if heardAsWorded(view, "x", comment) != want {
			t.Errorf("%q counts as heard: %v", comment.Wording, !want)
		}
	}
}
