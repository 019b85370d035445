package loop

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
)

func TestTheGraceDelaysARoundAndAMessageTakesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		r := &recorder{changed: make(chan struct{}), since: began, record: state.Run{
			Phase: state.Looping, Loop: state.Loop{Target: 3, Next: began.Add(15 * time.Second)},
		}}
		s := &scheduler{recorder: r, tasks: &tasks{file: &planFile{}}, board: newBoard()}
		first, _, _ := s.take(t.Context(), 0)
		if first.Message != nil || time.Since(began) != 15*time.Second {
			t.Fatalf("got %+v after %s", first, time.Since(began))
		}
		s.finish(0)

		r.record.Loop.Next = began.Add(30 * time.Second)
		time.AfterFunc(2*time.Second, func() {
			next, _ := run.Next(r.state(), run.Message{Command: "hello"}, time.Now())
			r.mu.Lock()
			r.record = next.Run
			r.mu.Unlock()
			r.wake()
		})
		second, _, _ := s.take(t.Context(), 0)
		if second.Message == nil || time.Since(began) != 17*time.Second || s.mayTurn(first, false) {
			t.Fatalf("got %+v after %s", second, time.Since(began))
		}
	})
}
