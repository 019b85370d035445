package state

import (
	"testing"

	"github.com/gofrs/flock"
)

// A killed process, or a child that it had forked, has the lock and the pipe open for a moment more.
func TestTakeOutwaitsADyingHolder(t *testing.T) {
	home := Home{Dir: t.TempDir()}
	seat := home.RunSeat("a")
	if _, err := home.Make("hosts"); err != nil {
		t.Fatal(err)
	}
	dying := flock.New(seat.path + ".lock")
	if err := dying.Lock(); err != nil {
		t.Fatal(err)
	}
	pipe, err := seat.openBell("")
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
	hold, err := seat.Take("")
	if hold == nil {
		t.Fatalf("a holder that never answered was taken for a live one: %v", err)
	}
	hold.Leave(true)
}
