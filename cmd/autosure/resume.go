package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/state/config"
)

func resumeCommand(e *env) *cobra.Command {
	command := &cobra.Command{
		Use:   "resume [RUN]",
		Short: "Go on with a run's remaining rounds",
		Long: `Takes up a run that was stopped, blocked or interrupted, with the spend so far.
Run options given here replace the run's own, except its base, tasks and checks. --rounds is the new total.`,
		Args: cobra.MaximumNArgs(1),
	}
	command.Flags().SortFlags = false
	slice := command.Flags().Duration("for", 0, "stop in good order after this `DURATION`, ready to resume")
	asJSON := command.Flags().Bool("json", false, "print the run as JSON when it ends")
	given := config.BindFlags(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		return resumeRun(command.Context(), e, first(args), *given, *slice, *asJSON)
	}
	return command
}

func resumeRun(ctx context.Context, e *env, typed string, given config.Given, slice time.Duration, asJSON bool) error {
	// Resuming says itself why a run cannot be found.
	if _, run, err := e.find([]string{typed}); err == nil {
		if err := e.project.Journal.SkipAbsentAttempts(run.ID); err != nil {
			return err
		}
	}
	return foreground(ctx, e, inbox.Command{Verb: inbox.Resume, Run: typed, Options: given}, slice, asJSON)
}
