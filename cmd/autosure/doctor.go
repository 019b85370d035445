package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/doctor"
	"github.com/autosure/autosure/state"
)

func doctorCommand(e *env) *cobra.Command {
	var asJSON, fix bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the repository and this machine, and say what to do next",
		Long: `Spends no tokens, and runs no command from the repository's configuration.
Exits with 0 when healthy, 1 when something needs attention, and 3 when no run can start.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			report := doctor.Examine(command.Context(), cmp.Or(e.dir, "."), fix)
			if err := command.Context().Err(); err != nil {
				return err
			}
			if !asJSON {
				e.say(report.String())
			} else if err := printJSON(e.out, report); err != nil {
				return err
			}
			exits := map[doctor.Health]state.Status{
				doctor.Healthy: state.Succeeded, doctor.Mixed: state.Failed, doctor.Blocked: state.Blocked,
			}
			return ended(exits[report.Summary])
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	command.Flags().BoolVar(&fix, "fix", false,
		"repair what is safe to: stale locks and workspaces, undelivered notifications, the key file's mode")
	return command
}
