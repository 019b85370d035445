package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
)

func applyCommand(e *env) *cobra.Command {
	var squash bool
	command := &cobra.Command{
		Use:   "apply [RUN]",
		Short: "Bring a run's kept work into the checkout",
		Long:  "Your uncommitted changes stay uncommitted. On a conflict nothing is changed.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			_, run, err := e.find(args)
			if err != nil {
				return err
			}
			if run.Head == run.Base && run.Work != run.Base {
				return fmt.Errorf("%s has kept nothing, since its work fails the checks; go on with: autosure resume %[1]s, or see that work with: git diff %s %s",
					run.ID, run.Base.Short(), run.Work.Short())
			} else if run.Head == run.Base {
				return fmt.Errorf("%s has kept nothing, so there is nothing to apply; see why with: autosure log %[1]s", run.ID)
			}
			if !e.project.Repo.HasCommit(run.Head) {
				return fault.Usage(fmt.Sprintf("this clone lacks the commits of %s; fetch them with: autosure sync", run.ID))
			}
			if run.Reason == state.RecheckFailed {
				e.warn("Mind: " + state.Brief(run.Message, 300))
			}
			applied, err := workspace.Apply(command.Context(), e.project.Repo, workspace.ApplyOptions{
				Base: run.Base, Head: run.Head, BaseUncommitted: run.Uncommitted > 0, Squash: squash,
				Message: state.Event{Subject: run.Title, Body: state.Count(run.Kept, "round") + " kept by autosure.", Run: run.ID}.Message(),
			})
			if err == nil {
				e.say(applied.String())
			}
			return err
		},
	}
	command.Flags().BoolVar(&squash, "squash", false, "make one commit of all kept rounds")
	return command
}
