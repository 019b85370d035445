// Autosure runs coding agents unattended, and keeps or reverts each change on evidence.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/autosure/autosure/harness/notify"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

func main() {
	process.Main()
	notify.Main()
	process.BlankArguments("--holdout", "--hide") // agents can list processes
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	// The first signal ends the work in order. A second one ends the process, which loses nothing either.
	context.AfterFunc(ctx, stop)
	e := &env{in: os.Stdin, out: os.Stdout, err: os.Stderr}
	err := execute(ctx, e, os.Args[1:])
	e.close()
	os.Exit(exitCode(err, e.err))
}

// ended is the error of a command that has said all there is to say, and only needs its exit code.
type ended state.Status

func (e ended) Error() string { return string(e) }

func exitCode(err error, stderr io.Writer) int {
	status, said := errors.AsType[ended](err)
	if err != nil && !said && !errors.Is(err, context.Canceled) {
		fmt.Fprintln(stderr, "autosure:", text.Plain(redact.Text(err.Error())))
	}
	switch {
	case err == nil, state.Status(status) == state.Succeeded:
		return 0
	case fault.IsUsage(err):
		return 2
	case state.Status(status) == state.Blocked:
		return 3
	case state.Status(status) == state.Stopped, errors.Is(err, context.Canceled):
		return 130
	}
	return 1
}
