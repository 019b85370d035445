package main

import (
	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness"
	"github.com/autosure/autosure/harness/inbox"
)

func stopCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "stop [RUN]",
		Short: "Stop a run now, and save its unfinished work",
		Long: `Ends the agents' turns, whichever process started them. Without RUN, it stops the latest run that is
still at work. Go on later with autosure resume.`,
		Args: cobra.MaximumNArgs(1),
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
			e.tell(status.Line())
			return err
		},
	}
}
