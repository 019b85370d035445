package run_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

// Follow is a person who asks for a pull request to be followed, or a step of its follower.
func (w *world) Follow(t *rapid.T) {
	w.now = w.now.Add(time.Second)
	command, following := state.CommandID(fmt.Sprint("f", w.now.Unix())), w.s.Following
	heard := func(message state.Message) run.Event {
		message.Command = command
		return run.Heard{Exchange: state.Exchange{Message: message}}
	}
	switch step := rapid.IntRange(0, 9).Draw(t, "step"); {
	case step < 3:
		w.command(run.Follow{})
		w.silenced = false
	case following.Open.Round > 0:
		w.fromHost(run.Replied{})
	case step == 3:
		w.fromHost(run.Unfollow{Over: rapid.Bool().Draw(t, "over")})
	case step == 4:
		w.command(run.Pushed{Amend: run.Amend{Command: command, Amendment: state.Amendment{Adopt: "theirs"}}})
	case step == 5:
		w.command(heard(state.Message{Amendment: state.Amendment{Onto: "onto"}}))
	default:
		w.command(heard(state.Message{Feedback: true}))
	}
}

// checkExchange checks that news which a follower has taken up is never dropped before its round.
func (w *world) checkExchange() {
	open := w.s.Following.Open
	queued := slices.ContainsFunc(w.s.Messages, func(m state.Message) bool { return m.Command == open.Message.Command })
	if w.s.Following.On && open.Set() && open.Round == 0 && !queued {
		w.Fatalf("the exchange %+v has lost its message", open)
	}
}

func TestAFollowersRebaseCannotBeWithdrawn(t *testing.T) {
	rebase := state.Message{Command: "f", Amendment: state.Amendment{Onto: "onto"}}
	s := after(started(config.Options{}), run.Rehearsed{}, run.Follow{},
		run.Heard{Exchange: state.Exchange{Message: rebase}}, run.Withdraw{Command: "f"})
	if !slices.Contains(s.Messages, rebase) {
		t.Errorf("the open exchange has lost its message: %+v", s.Messages)
	}
	if after(s, run.Stop{}).Following.On {
		t.Error("a stop does not end the following")
	}
}
