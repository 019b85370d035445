package notify

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/autosure/autosure/state/fact"
)

// head keeps the start of what is written to it.
type head struct{ strings.Builder }

func (h *head) Write(p []byte) (int, error) {
	h.Builder.Write(p[:min(len(p), max(0, 4096-h.Len()))])
	return len(p), nil
}

// runCommand gives the message on stdin only, so that no part of it is ever read as shell syntax.
func (o Options) runCommand(ctx context.Context, m Message) error {
	cmd := exec.CommandContext(ctx, "sh", "-c", o.Command)
	cmd.Dir = o.Root
	cmd.Env = append(os.Environ(), "AUTOSURE_EVENT="+m.Event, "AUTOSURE_RUN="+m.Run)
	cmd.Stdin = strings.NewReader(unmention(m.Text) + "\n")
	var stderr head
	cmd.Stderr = &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 200 * time.Millisecond
	// A command that succeeded may have left a slow sender to finish in the background.
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fact.Error("{1} {2}", cmp.Or(ctx.Err(), err), strings.TrimSpace(stderr.String()))
	}
	return nil
}
