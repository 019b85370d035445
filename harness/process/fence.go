package process

import (
	"context"
	"errors"
	"os"
	"os/exec"
)

// Fence limits where commands can write.
type Fence struct{ Write, Allow, Never []string }

type policy struct{}

func (*policy) enter() error  { return nil }
func (*policy) current() bool { return true }

func (*Fence) connect() (*link, error) {
	return nil, errors.New("this build has no write fence; pass --no-sandbox")
}

func (*Supervisor) launch(context.Context, Spec) (Result, error) {
	return Result{}, errors.New("this build cannot use a launcher")
}

func startGuard(_ *policy, socket *os.File) (*exec.Cmd, error) {
	cmd, err := guardCommand(socket)
	if err != nil {
		return nil, err
	}
	return cmd, cmd.Start()
}
