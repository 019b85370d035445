// Package demo sets up a small real task, and holds the model-free search that works on it.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/templates"
)

// AgentCommand is the hidden subcommand of autosure that calls Step.
const AgentCommand = "demo-agent"

// Introduction says what the demo does, and what it does not.
const Introduction = `This demo tunes the gaps of a Shell sort. Its agent is no model, but a blind search that
adds, drops or nudges one gap each round. The verdicts are real: a test must pass, and a
noisy count of comparisons must fall by more than its noise.
`

// Create makes the demo's repository in dir, which must be new or empty, and gives its path.
// Without a dir it goes into the temporary folder.
func Create(ctx context.Context, dir string) (string, error) {
	project, err := templates.Demo()
	if err != nil {
		return "", err
	}
	if dir == "" {
		dir, err = os.MkdirTemp("", "autosure-demo-")
		if err != nil {
			return "", fault.Usage("{1}; name a folder for the demo: autosure demo DIR", fact.OfError(err))
		}
	}
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fault.Usage("{1} is not an empty folder; name a new one, or none for a temporary folder", dir)
	}
	if err := os.CopyFS(dir, project); err != nil {
		return "", fault.Usage("{1}; name a folder that you can write to", fact.OfError(err))
	}
	if err := git.Init(ctx, dir, "Add a Shell sort with a test and a benchmark"); err != nil {
		return "", fmt.Errorf("the demo needs git %s or newer on PATH: %w", git.OldestVersion, err)
	}
	return dir, nil
}

// Goal is what the demo's run is asked to do.
const Goal = "Make the sort use fewer comparisons"

// Options gives the demo's run options.
func Options(fenced bool) (config.Given, error) {
	self, err := os.Executable()
	if err != nil {
		return config.Given{}, err
	}
	options := config.Default().Run
	options.Name, options.AgentCmd, options.Rounds = "demo", shell.Quote(self)+" "+AgentCommand, 8
	options.Verify, options.Metric, options.Minimize = "sh test.sh", "sh bench.sh", true
	options.MaxSamples = 12 // or an idea without effect would be sampled for a minute
	options.Scope, options.NoSandbox = []string{gapsFile}, !fenced
	return config.Give(options), nil
}
