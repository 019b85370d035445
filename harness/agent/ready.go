package agent

import (
	"context"
	"time"

	"github.com/hashicorp/go-version"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// versionPatience allows for a Node program that starts on a busy machine.
const versionPatience = 30 * time.Second

var versionNumber = text.LazyRegexp(`\d+\.\d+\.\d+`)

// Ready refuses an agent that could not take a single turn: one that is too old, or that will not work in
// this checkout. It starts the program of a known agent to ask for its version. Every error is a usage error.
func Ready(ctx context.Context, a Agent) error {
	r, ok := a.(runner)
	if !ok || r.program == "" {
		return nil
	}
	if refusal := r.Info().Refusal; refusal != nil {
		return fault.Refusal(refusal)
	}
	// A program that gives no version may be a wrapper. Its first turn shows whether it works.
	printed, _ := Version(ctx, r.program)
	return CheckVersion(r.product.name, printed)
}

// CheckVersion refuses a known agent that is too old, given what it printed for --version.
func CheckVersion(name, printed string) error {
	found, err := version.NewVersion(versionNumber().FindString(printed))
	for _, p := range products() {
		if err == nil && p.name == name && found.LessThan(version.Must(version.NewVersion(p.oldest))) {
			return fault.Usage("{1} is version {2}, and autosure needs {3} or later: update it, "+
				"as with `npm install -g {4}@latest`", name, found, p.oldest, p.npmPackage)
		}
	}
	return nil
}

// Version gives the line that a program prints for --version. It asks outside the checkout, where
// the program finds none of a repository's settings or hooks.
func Version(ctx context.Context, program string) (string, error) {
	supervisor, err := process.Start(process.Options{})
	if err != nil {
		return "", err
	}
	defer supervisor.Close()
	stdout, stderr := process.NewTail(1024), process.NewTail(1024)
	result, err := supervisor.Run(ctx, process.Spec{
		Argv: []string{program, "--version"}, Dir: "/", Stdout: stdout, Stderr: stderr, Timeout: versionPatience,
	})
	switch {
	case err != nil:
		return "", fact.Error("cannot start: {1}", err)
	case result.End != process.Exited:
		return "", fact.Error("{1}", result.End)
	case result.ExitCode != 0:
		return "", fact.Error("exits with {1}: {2}", result.ExitCode, text.Line(stderr.String(), 200))
	}
	return text.Line(stdout.String(), 80), nil
}
