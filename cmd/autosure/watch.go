package main

import (
	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness"
)

func watchCommand(e *env) *cobra.Command {
	var once bool
	command := &cobra.Command{
		Use:   "watch",
		Short: "Carry out the commands that appear as files in .autosure/inbox",
		Long: `This process is the watcher. It first takes up the runs that were interrupted on this machine.
Ending it saves the agents' unfinished work, and leaves their runs for the next watcher.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			project, err := e.open()
			if err != nil {
				return err
			}
			outliveReader()
			screen := newScreen(e.out, true)
			defer screen.close()
			return harness.Watch(command.Context(), project, screen, once)
		},
	}
	command.Flags().BoolVar(&once, "once", false, "carry out the commands that wait, finish their work, and exit")
	return command
}
