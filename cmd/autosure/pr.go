package main

import (
	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/remote"
)

func prCommand(e *env) *cobra.Command {
	command := &cobra.Command{
		Use:   "pr [RUN]",
		Short: "Push a run's kept work, and open or update its pull request",
		Args:  cobra.MaximumNArgs(1),
	}
	options := bindShareFlags(command, e)
	command.Flags().BoolVar(&options.Squash, "squash", false, "publish the run as one commit")
	command.RunE = func(command *cobra.Command, args []string) error {
		project, err := e.open()
		if err != nil {
			return err
		}
		return remote.PublishRun(command.Context(), project, first(args), *options)
	}
	return command
}
