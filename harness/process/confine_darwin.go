package process

import (
	"os"
	"os/exec"

	"github.com/autosure/autosure/state/fspath"
)

const sandboxExec = "/usr/bin/sandbox-exec"

func startGuard(p *policy, socket *os.File) (*exec.Cmd, error) {
	guard, err := guardCommand(socket)
	if err != nil {
		return nil, err
	}
	if p != nil {
		guard.Args = []string{sandboxExec, "-p", p.seatbeltProfile(fspath.Real(guard.Path)), guard.Path, guardRole}
		guard.Path = sandboxExec
	}
	return guard, guard.Start()
}

// confine has nothing to do: sandbox-exec confined an ancestor, as the proof goes on to check.
func (*policy) confine() error { return nil }

// CanMount reports whether Fence.ReadOnly holds on this machine. The profile needs no mounts for it.
func CanMount() bool { return true }

func tryMounting() int { return 0 }

func callerCommandLines() []string { return nil }
