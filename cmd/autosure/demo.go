package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness"
	"github.com/autosure/autosure/harness/demo"
	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state/text"
)

func demoCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "demo [DIR]",
		Short: "Watch a real run on a small example, with no model, key or network",
		Long:  demo.Introduction + "\nIt leaves a repository to explore in DIR, by default a new temporary folder.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			dir := first(args)
			if dir != "" && !filepath.IsAbs(dir) {
				dir = filepath.Join(e.dir, dir)
			}
			return runDemo(command.Context(), e, dir)
		},
	}
}

func runDemo(ctx context.Context, e *env, dir string) (err error) {
	dir, err = demo.Create(ctx, dir)
	if err != nil {
		return err
	}
	e.dir, err = filepath.Abs(dir)
	if err != nil {
		return err
	}
	// The user's own settings could add a check, a launcher or a notification, so they are looked for where
	// there are none.
	if err := os.Setenv("XDG_CONFIG_HOME", filepath.Join(e.dir, ".git")); err != nil {
		return err
	}
	e.say(demo.Introduction)
	supervisor, unfenced := process.Start(process.Options{Fence: &process.Fence{Never: []string{e.dir}}})
	if unfenced != nil {
		e.say("The write fence does not work here. The demo runs only its own code and goes on without it; " +
			"see autosure doctor.\n")
	} else {
		supervisor.Close()
	}
	asked := inbox.Command{Verb: inbox.Run, Goal: demo.Goal, Options: demo.Options(unfenced == nil)}
	err = foreground(ctx, e, harness.Request{Command: asked}, 0, false)
	e.say("\nThe demo's repository is yours to explore or delete. Run the commands above after:\n  cd " +
		text.ShellWord(e.dir))
	if _, absent := exec.LookPath("autosure"); absent != nil {
		e.say("They need autosure on your PATH. To install it into Go's bin folder, run this in its source: " +
			"go install ./cmd/autosure")
	}
	return err
}
