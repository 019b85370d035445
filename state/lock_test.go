package state

import (
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// A killed process, or a child that it had forked, has the lock and the pipe open for a moment more.
func TestTakeOutwaitsADyingHolder(t *testing.T) {
	home := Home{Dir: t.TempDir()}
	lock := home.RunLock("a")
	if _, err := home.Make("hosts"); err != nil {
		t.Fatal(err)
	}
	dying := flock.New(lock.path + ".lock")
	if err := dying.Lock(); err != nil {
		t.Fatal(err)
	}
	pipe, err := lock.openPipe("")
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		for unread := 0; unread == 0; {
			unread, _ = unreadBytes(int(pipe.Fd()))
		}
		pipe.Close()
		dying.Close()
	}()
	held, err := lock.Take("")
	if held == nil {
		t.Fatalf("a holder that never answered was taken for a live one: %v", err)
	}
	held.Release(true)
}

func TestOnlyAHostThatLeftOnPurposeHasNotCrashed(t *testing.T) {
	home, run := Home{Dir: t.TempDir()}, Run{ID: "a", Phase: Looping}
	for _, want := range []Reason{Crashed, Shutdown, Crashed} {
		held, err := home.RunLock(run.ID).Take("")
		if err != nil {
			t.Fatal(err)
		}
		if want == Shutdown {
			held.Leave()
		} else {
			held.Release(false) // as the kernel does for a process that dies
		}
		if ending, _ := home.Standing(run, time.Now()); ending.Status != Interrupted || ending.Reason != want {
			t.Errorf("got %+v, want %s", ending, want)
		}
	}
}
