package state_test

import (
	"testing"
	"time"

	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
)

func TestARunThatFinishesWhileItIsReadIsNotInterrupted(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	project := open(t, testrepo.New(t, nil))
	put := func(status state.Status, at int64) {
		if err := project.Journal.Append(func(tx *state.Tx) error {
			tx.PutGoal("job", "Tidy")
			tx.PutRun(state.Run{ID: "job", Ending: state.Ending{Status: status}, Updated: time.Unix(at, 0)})
			if err := tx.MakeLatest("job"); err != nil {
				return err
			}
			return tx.Record(state.Event{Kind: state.EventProgress, Subject: string(status), Run: "job"})
		}); err != nil {
			t.Fatal(err)
		}
	}
	put(state.Running, 1)
	view, run, err := project.Find("job")
	if err != nil {
		t.Fatal(err)
	}
	expect := func(want state.Status) {
		if status, err := project.Status(view, run); err != nil || status.Status != want {
			t.Errorf("got %s, %v; want %s", status.Status, err, want)
		}
	}
	expect(state.Interrupted)
	put(state.Succeeded, 2)
	expect(state.Succeeded)
}
