package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/learn"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

func approveCommand(e *env) *cobra.Command {
	return decision(e, "approve ID", "Commit a proposal on your branch", learn.Approve)
}

func rollbackCommand(e *env) *cobra.Command {
	return decision(e, "rollback NAME", "Restore a skill's previous version, or take back an approved rule",
		learn.Rollback)
}

func validateCommand(e *env) *cobra.Command {
	return decision(e, "validate NAME", "Test your edit of a learned skill, and make it the active version",
		learn.Validate)
}

func rejectCommand(e *env) *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use:   "reject ID [REASON...]",
		Short: "Turn a proposal down",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return decide(e, func(project *state.Project) (*fact.Fact, error) {
				return learn.Reject(command.Context(), project, args[0],
					cmp.Or(reason, strings.Join(args[1:], " ")))
			})
		},
	}
	command.Flags().StringVar(&reason, "reason", "", "the `TEXT` to record with the rejection")
	return command
}

// reply is what a decision says. Those that the page can make too are facts.
type reply interface{ string | *fact.Fact }

func decision[R reply](
	e *env, use, short string, act func(context.Context, *state.Project, string) (R, error),
) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return decide(e, func(project *state.Project) (R, error) {
				return act(command.Context(), project, args[0])
			})
		},
	}
}

func decide[R reply](e *env, act func(*state.Project) (R, error)) error {
	project, err := e.open()
	if err != nil {
		return err
	}
	done, err := act(project)
	if err == nil {
		e.say(fmt.Sprint(done))
	}
	return err
}
