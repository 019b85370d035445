package main

import (
	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/remote"
	"github.com/autosure/autosure/state/fault"
)

func syncCommand(e *env) *cobra.Command {
	command := &cobra.Command{
		Use:   "sync [--push [RUN]]",
		Short: "Fetch the runs and proposals that were shared, or with --push share yours",
		Args:  cobra.MaximumNArgs(1),
	}
	options := bindShareFlags(command, e)
	push := command.Flags().Bool("push", false, "also push the records and branches of RUN, or of the latest run")
	command.Flags().BoolVar(&options.AllRecords, "all-records", false,
		"with --push, also send the goals, summaries and check output of all your other runs")
	command.RunE = func(command *cobra.Command, args []string) error {
		project, err := e.open()
		switch {
		case err != nil:
			return err
		case *push:
			return remote.Push(command.Context(), project, first(args), *options)
		case len(args) > 0:
			return fault.Usage("sync fetches every shared run, so it takes no RUN; to send one, use: " +
				"autosure sync --push RUN")
		}
		return remote.Sync(command.Context(), project, *options)
	}
	return command
}
