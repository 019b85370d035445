// Package process starts, fences, watches and reaps child processes.
//
// A Supervisor does not start commands itself. It talks over a socket to a
// keeper, a copy of this binary that is fenced once, adopts every orphan and
// kills all that is left when a command ends or the socket closes. Above the
// keeper sits a guard that does the same when a command kills the keeper:
//
//	autosure ── guard ── keeper ── command ── its descendants
//
// Both live in a session of their own, so they outlast any signal to autosure
// or its process group for as long as the cleaning up takes.
package process

import (
	"io"
	"time"

	"github.com/autosure/autosure/state/fact"
)

// ErrNotFound is wrapped by the error of a Run whose program is missing or cannot be executed.
var ErrNotFound = fact.Error("program not found or not executable")

// ErrClosed is the error of a Run on a closed Supervisor.
var ErrClosed = fact.Error("the process supervisor is closed")

// Spec describes one command.
type Spec struct {
	Argv []string // Argv[0] is looked up in the PATH of Env
	Dir  string   // "" is the current folder
	Env  []string // nil is Environ(); the last entry of a name wins

	// Stdin is streamed to the command; nil is empty. Run does not wait for a read that blocks.
	Stdin io.Reader
	// Stdout and Stderr may be nil or the same writer. They are never called at
	// once, nor after Run returns, and must not block for ever. After a failed
	// write the rest of that stream is dropped.
	Stdout, Stderr io.Writer

	Timeout time.Duration // 0 is none
	Stall   time.Duration // longest time with no output and no CPU use; 0 is none
	Pulse   *Pulse        // optional: lets another goroutine see how quiet the command is

	// Launcher is a command prefix, such as "srun --gres=gpu:1", that runs Argv as a job.
	Launcher string
}

// End says why a command ended.
type End int

// The ways in which a command ends.
const (
	Exited End = iota // by itself, or by a signal that we did not send
	TimedOut
	Stalled
	Canceled
)

func (e End) String() string {
	return [...]string{"exited", "timed out", "stalled", "canceled"}[e]
}

// Result is how a command ended. Its processes are gone by then.
type Result struct {
	ExitCode int // 128+n after signal n; never 0 unless End is Exited
	End      End
	Wall     time.Duration // without time spent paused or in a launcher's queue
}

// OK reports whether the command ran to its end and succeeded.
func (r Result) OK() bool { return r.End == Exited && r.ExitCode == 0 }

// Shell returns the arguments that run a command line.
func Shell(command string) []string { return []string{"/bin/sh", "-c", command} }
