package check

import (
	"context"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// Executor is a fenced workspace that no agent writes.
type Executor interface {
	// Run makes the workspace hold exactly commit and its set-up, and runs a command there.
	Run(ctx context.Context, commit git.Hash, cmd Command) (Output, error)
	// Explain says what a person must do about a command that has just failed on commit, and nothing
	// if an agent could fix it.
	Explain(ctx context.Context, commit git.Hash, cmd Command, failed Output) (advice *fact.Fact, err error)
}

// Command is a shell command of the user's.
type Command struct {
	// Name is that of its option, and of its log.
	Name, Line string
	// Round and Item say on whose behalf it runs. Env adds to its environment.
	Round int
	Item  string
	Env   []string
	// Hidden says that no agent may learn its line or its output.
	Hidden bool
	// After runs first, unless it was the last to run on these files, since it often builds what Line needs.
	After *Command
	// Collect lists globs of files that it writes and that are wanted.
	Collect []string
	// Fresh has the workspace lose its caches and be set up anew.
	Fresh bool
	// Alone waits until no other check runs, since checks may share a port or a database.
	Alone bool
	// Timed has everything else stand still while it runs, and keeps its two streams apart.
	Timed bool
}

// Output is how a command ended.
type Output struct {
	process.Result
	// Both is the end of all that it printed. Stdout is set only for a timed command.
	Both, Stdout string
	// Cut says that Both lacks the start.
	Cut bool
	// Files holds the files that it wrote, of those that were to be collected.
	Files [][]byte
	// Shared says that another check ran at the same time.
	Shared bool
	// SetupFailed says that this is the output of the set-up, and that the command did not run.
	SetupFailed bool
}

// Ended says in words how a command failed.
func (o Output) Ended(opts config.Options) *fact.Fact {
	switch {
	case o.SetupFailed:
		o.SetupFailed = false
		return fact.Of("could not start: the set-up {1}", o.Ended(opts))
	case o.End == process.TimedOut:
		return fact.Of("ran longer than --check-timeout {1}", opts.CheckTimeout.String())
	case o.End == process.Stalled:
		return fact.Of("showed no output and no CPU use for --stall-timeout {1}", opts.StallTimeout.String())
	default:
		return fact.Of("exited with {1}", o.ExitCode)
	}
}
