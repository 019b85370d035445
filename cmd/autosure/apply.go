package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/templates"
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
			return e.apply(command.Context(), run, squash)
		},
	}
	command.Flags().BoolVar(&squash, "squash", false, "make one commit of all kept rounds")
	return command
}

func (e *env) apply(ctx context.Context, run state.Run, squash bool) error {
	switch {
	case run.Head == run.Base && run.Work != run.Base:
		return fmt.Errorf("%s has kept nothing, since its work fails the checks; go on with: autosure resume %[1]s, "+
			"or see that work with: git diff %s %s", run.ID, run.Base.Short(), run.Work.Short())
	case run.Head == run.Base:
		return fmt.Errorf("%s has kept nothing, so there is nothing to apply; see why with: autosure log %[1]s", run.ID)
	case !e.project.Repo.HasCommit(run.Head):
		return fault.Usage(fmt.Sprintf("this clone lacks the commits of %s; fetch them with: autosure sync", run.ID))
	case run.Reason == state.RecheckFailed:
		e.warn("Mind: " + state.Brief(run.Message, 300))
	}
	if err := e.showAttention(run); err != nil {
		return err
	}
	event := state.Event{Subject: run.Title, Body: state.Count(run.Kept, "round") + " kept by autosure.", Run: run.ID}
	view, err := e.project.Journal.View()
	if err != nil {
		return err
	}
	stored, err := view.Options(run.ID)
	if err != nil {
		return err
	}
	options := checkout.ApplyOptions{
		Base: run.Base, Head: run.Head, Squash: squash, Message: event.Message(), Plan: stored.Plan,
	}
	plan, err := checkout.PlanApply(ctx, e.project.Repo, options)
	if err != nil {
		return err
	}
	if err := plan.Apply(ctx); err != nil {
		return err
	}
	e.say(plan.Summary())
	return nil
}

// showAttention prints all that a person should look at before merging.
func (e *env) showAttention(run state.Run) error {
	view, err := e.project.Journal.View()
	if err != nil {
		return err
	}
	entries, err := view.Attention(run)
	if len(entries) > 0 {
		e.say("Look at before merging:")
	}
	for _, entry := range entries {
		e.say("  " + report.Summary{Language: templates.English}.Mind(entry))
	}
	return err
}
