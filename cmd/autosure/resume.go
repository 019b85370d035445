package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness"
	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/state/config"
)

func resumeCommand(e *env) *cobra.Command {
	command := &cobra.Command{
		Use:   "resume [RUN]",
		Short: "Go on with a run, or give it feedback",
		Long: `Takes up a run that was stopped, blocked or interrupted, with the rounds and budget that it has left.
With --message, it also works on a run that has finished.

Run options that you give here replace the run's own, and --rounds is the new total. The base, the
tasks, --verify, --until and --metric cannot change.`,
		Example: `  autosure resume --rounds 80 --max-cost 40
  autosure resume fix-parser --message "Also accept tabs"`,
		Args: cobra.MaximumNArgs(1),
	}
	command.Flags().SortFlags = false
	slice := command.Flags().Duration("for", 0, "work for this `DURATION`, then stop, ready to resume")
	asJSON := command.Flags().Bool("json", false, "print the run as JSON when it ends")
	message := command.Flags().String("message", "", "first give the agent this `TEXT`, or with - what is on stdin")
	given := config.BindFlags(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		text, err := readArgument(e.in, *message)
		if err != nil {
			return err
		}
		resume := inbox.Command{Verb: inbox.Resume, Run: first(args), Text: strings.TrimSpace(text), Options: *given}
		return foreground(command.Context(), e, harness.Request{Command: resume}, *slice, *asJSON)
	}
	return command
}
