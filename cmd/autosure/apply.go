package main

import (
	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness"
)

func applyCommand(e *env) *cobra.Command {
	var options harness.ApplyOptions
	command := &cobra.Command{
		Use:   "apply [RUN]",
		Short: "Bring a run's kept work into your checkout",
		Long: `Your uncommitted changes stay uncommitted. If your branch has moved on, the run's checks must first
pass on the merged result. After a conflict or a failure nothing is changed; autosure rebase has the
agent fix it.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			view, run, err := e.find(args)
			if err != nil {
				return err
			}
			options.Say = e.tell
			return harness.Apply(command.Context(), e.project, view, run, options)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&options.Squash, "squash", false, "make one commit of all kept rounds")
	flags.BoolVar(&options.NoVerify, "no-verify", false, "do not run the checks on the merged result")
	flags.BoolVar(&options.Recheck, "recheck", false, "let the check commands of a run from another clone run here")
	command.MarkFlagsMutuallyExclusive("no-verify", "recheck")
	return command
}
