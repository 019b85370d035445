package main

import (
	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness"
)

func applyCommand(e *env) *cobra.Command {
	var options harness.ApplyOptions
	command := &cobra.Command{
		Use:   "apply [RUN]",
		Short: "Bring a run's kept work into the checkout",
		Long: `Your uncommitted changes stay uncommitted. If your branch has moved on, the run's checks first
judge the merged result. On a conflict or a failure nothing is changed, and autosure rebase has the agent mend it.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			view, run, err := e.find(args)
			if err != nil {
				return err
			}
			options.Say = e.say
			return harness.Apply(command.Context(), e.project, view, run, options)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&options.Squash, "squash", false, "make one commit of all kept rounds")
	flags.BoolVar(&options.NoVerify, "no-verify", false, "do not check a result that no check has seen")
	flags.BoolVar(&options.Recheck, "recheck", false, "run the checks of a run that began in another clone")
	command.MarkFlagsMutuallyExclusive("no-verify", "recheck")
	return command
}
