package process

import (
	"context"
	"sync"
	"testing"
	"time"
)

type settler struct{ pulse *Pulse }

func (s settler) Write(p []byte) (int, error) {
	s.pulse.Settle()
	return len(p), nil
}

func TestAProgramsOwnCPUUseDoesNotKeepItFromBeingIdle(t *testing.T) {
	t.Parallel()
	s, err := Start(Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	pulse := new(Pulse)
	running.Go(func() {
		_, _ = s.Run(ctx, Spec{
			Argv: Shell("echo started; while :; do echo heartbeat; done"), Dir: t.TempDir(), Stdout: settler{pulse},
			Pulse: pulse,
		})
	})
	for pulse.Idle() < pulse.Quiet()+time.Second {
		time.Sleep(50 * time.Millisecond)
		if ctx.Err() != nil {
			t.Fatalf("idle for %s, quiet for %s", pulse.Idle(), pulse.Quiet())
		}
	}
}
