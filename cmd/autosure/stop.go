package main

import (
	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness"
	"github.com/autosure/autosure/harness/inbox"
)

func stopCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "stop [RUN]",
		Short: "End a run's turn now, and save its partial work",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			project, err := e.open()
			if err != nil {
				return err
			}
			server := harness.Open(command.Context(), project, harness.Options{Screen: newScreen(e.out, false)})
			defer server.Close()
			stop := inbox.Command{Verb: inbox.Stop, Run: first(args)}
			done, err := server.Do(command.Context(), harness.Request{Command: stop})
			if err != nil {
				return err
			}
			e.say(done.Reply)
			server.Wait()
			if done.Run == "" {
				return nil
			}
			view, run, err := awaitEnd(command.Context(), project, done.Run, true)
			if err != nil {
				return err
			}
			status, err := project.Status(view, run)
			e.say(status.Line())
			return err
		},
	}
}
