// Package demo sets up a small project, whose agent is a script.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/templates"
)

// Introduction says what the demo does, and what it does not.
const Introduction = `The agent of this demo is a script, not a model. It adds a feature with a test, then breaks
the code and deletes the test that would tell, then changes a price and updates its test.
The tests pass each time. The checks and the verdicts are real.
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
	if err := git.Init(ctx, dir, "Add a price list with its tests"); err != nil {
		return "", fmt.Errorf("the demo needs git %s or newer on PATH: %w", git.OldestVersion, err)
	}
	return dir, nil
}

// Goal is what the demo's run is asked to do.
const Goal = "Add a bulk discount, tidy the code, and raise shipping to 6"

// Options gives the demo's run options.
func Options(fenced bool) config.Given {
	options := config.Default().Run
	options.Name, options.AgentCmd, options.Verify = "demo", "sh agent/play.sh", "sh test.sh"
	options.NoSandbox = !fenced
	return config.Give(options)
}
