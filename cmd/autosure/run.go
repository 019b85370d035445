package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness"
	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

func runCommand(e *env) *cobra.Command {
	command := &cobra.Command{
		Use:   "run GOAL",
		Short: "Have an agent work on a goal, and keep only the rounds that pass your checks",
		Long: `In each round the agent edits a copy of your repository, your checks run, and the change is kept or
reverted. Your checkout stays as it is until you run autosure apply.

GOAL may be - to read up to 1 MiB from stdin. With --plan FILE or --issue it may be left out.
It exits with 0 if the run succeeded, 1 if it fell short, 2 for bad usage, 3 if it needs you, and 130
if it was stopped.`,
		Example: `  autosure run "fix the failing tests" --verify "go test ./..."
  autosure run "make Parse faster" --verify "go test ./..." \
    --metric "go test -bench Parse" --metric-name ns/op --minimize
  autosure run --plan TODO.md --verify "npm test"`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fault.Usage("the goal is one argument; put it in quotes, and likewise each command and glob")
			}
			return nil
		},
	}
	command.Flags().SortFlags = false
	given := config.BindFlags(command.Flags())
	asJSON := command.Flags().Bool("json", false, "print the run as JSON when it ends")
	command.RunE = func(command *cobra.Command, args []string) error {
		goal, err := readArgument(e.in, first(args))
		if err != nil {
			return err
		}
		asked := inbox.Command{Verb: inbox.Run, Goal: goal, Options: *given}
		return foreground(command.Context(), e, harness.Request{Command: asked}, 0, *asJSON)
	}
	return command
}

// readArgument gives an argument, or for "-" the text on stdin.
func readArgument(in io.Reader, argument string) (string, error) {
	if argument != "-" {
		return argument, nil
	}
	data, err := io.ReadAll(io.LimitReader(in, inbox.MaxSize+1))
	if len(data) > inbox.MaxSize {
		return "", fault.Usage("the text on stdin is over 1 MiB; " +
			"put it in a file of the repository and name that file instead")
	}
	return text.Decode(data), err
}
