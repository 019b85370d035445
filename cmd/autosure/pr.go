package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness"
	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/remote"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
)

func prCommand(e *env) *cobra.Command {
	command := &cobra.Command{
		Use:   "pr [RUN]",
		Short: "Push a run's kept work, and open or update its pull request",
		Long: `With --follow it keeps running, and has the agent answer reviews, failed CI and conflicts, under the
run's checks. Only people with write access are obeyed. It then exits with 0 when the pull request is
merged or closed, and with 130 if it is stopped.`,
		Args: cobra.MaximumNArgs(1),
	}
	command.Flags().SortFlags = false
	follows := command.Flags().Bool("follow", false, "answer the pull request until it is merged or closed")
	options := bindPullFlags(command, e)
	command.Flags().DurationVar(&options.Poll, "poll", remote.DefaultPoll,
		"with --follow, wait at least this `DURATION` between polls")
	command.RunE = func(command *cobra.Command, args []string) error {
		if options.Poll <= 0 {
			return fault.Usage("--poll must be longer than 0; give a duration such as 30s")
		}
		if _, err := e.open(); err != nil {
			return err
		}
		if *follows {
			return follow(command.Context(), e, first(args), *options)
		}
		return publish(command.Context(), e, first(args), *options)
	}
	return command
}

// publish opens or updates a run's pull request, after taking in what people have pushed to it.
func publish(ctx context.Context, e *env, typed string, options remote.Options) error {
	err := remote.PublishRun(ctx, e.project, typed, options)
	pushed, ok := errors.AsType[*remote.PushedError](err)
	if !ok {
		return err
	}
	adopt := harness.Request{
		Command: inbox.Command{Verb: inbox.Feedback, Run: string(pushed.Run)},
		Events:  []run.Event{run.Amend{Amendment: pushed.Adoption}},
	}
	if err := amend(ctx, e, adopt); err != nil {
		e.warn("Nothing was pushed: people have pushed to the run's branch, and autosure never overwrites that.")
		return err
	}
	return remote.PublishRun(ctx, e.project, string(pushed.Run), options)
}

func follow(ctx context.Context, e *env, typed string, options remote.Options) error {
	outliveReader()
	screen := newScreen(e.out, false)
	defer screen.close()
	var outcome error
	request := harness.Request{
		Command: inbox.Command{Verb: inbox.Follow, Run: typed}, Share: options,
		Unfollowed: func(err error) { outcome = err },
	}
	_, err := host(ctx, e, request, 0, screen)
	if errors.Is(outcome, remote.ErrStopped) {
		return ended(state.Stopped)
	}
	return cmp.Or(err, outcome)
}
