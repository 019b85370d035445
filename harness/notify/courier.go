package notify

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"syscall"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state/fact"
)

// A courier is a process that delivers one channel's queue and exits. It does not end with the
// process that started it, so a run can exit while a slow channel still gets its last message.
const (
	courierRole = "__courier"
	// courierOptions names the variable that holds its Options, which include a secret address.
	courierOptions = "AUTOSURE_COURIER"
)

// Main never returns in a courier. Call it at the start of main, and of TestMain.
func Main() {
	if len(os.Args) != 3 || os.Args[1] != courierRole {
		return
	}
	var options Options
	if json.Unmarshal([]byte(os.Getenv(courierOptions)), &options) == nil && os.Unsetenv(courierOptions) == nil {
		for _, c := range options.channels() {
			if c.name == os.Args[2] && options.drain(context.Background(), c) == nil {
				syscall.Exit(0)
			}
		}
	}
	syscall.Exit(1)
}

// dispatch has a courier deliver the channel's queue, and waits for it until ctx ends.
func (o Options) dispatch(ctx context.Context, c *channel) error {
	if len(o.queued(c.name)) == 0 {
		return nil
	}
	self, err := process.Self()
	if err != nil {
		return err
	}
	options, err := json.Marshal(o)
	if err != nil {
		return err
	}
	courier := exec.CommandContext(context.WithoutCancel(ctx), self, courierRole, c.name)
	courier.Args[0], courier.Env = "autosure", append(os.Environ(), courierOptions+"="+string(options))
	courier.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := courier.Start(); err != nil {
		return fact.Error("cannot start the delivery: {1}", err)
	}
	done := make(chan error, 1)
	go func() { done <- courier.Wait() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
