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
		Short: "Go on with a run's remaining rounds",
		Long: `Takes up a run that was stopped, blocked or interrupted, with the spend so far.
With --message, any run gets feedback.
Run options given here replace the run's own, except its base, tasks and checks. --rounds is the new total.`,
		Args: cobra.MaximumNArgs(1),
	}
	command.Flags().SortFlags = false
	slice := command.Flags().Duration("for", 0, "stop in good order after this `DURATION`, ready to resume")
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
