package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness"
	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/remote"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
)

func ciCommand(e *env) *cobra.Command {
	command := &cobra.Command{
		Use:   "ci RUN --for DURATION",
		Short: "Work on a shared run for a time, from a scheduled CI job",
		Long: `Fetches the run, claims it so that no other job works on it, resumes it, and pushes the result.
It exits with 0 when the time is up or there is nothing to do, and otherwise as resume does.`,
		Example: "  autosure ci faster-parser --for 4h --pr",
		Args:    cobra.ExactArgs(1),
	}
	var job remote.Job
	set := command.Flags()
	set.SortFlags = false
	slice := set.Duration("for", 0, "work for this `DURATION` (required)")
	set.BoolVar(&job.PullRequest, "pr", false, "open or update the run's pull request")
	set.BoolVar(&job.Revive, "revive", false,
		"also go on with a run that a person stopped, or that is blocked or has ended")
	set.DurationVar(&job.Lease, "lease", 10*time.Minute,
		"if this job dies, let another take the run over after this `DURATION`")
	options := bindPullFlags(command, e)
	given := config.BindFlags(set)
	command.RunE = func(command *cobra.Command, args []string) error {
		switch {
		case args[0] == "":
			return fault.Usage("the run's id is empty; give one that autosure status lists")
		case *slice <= 0:
			return fault.Usage("say how long to work, as in --for 4h; keep it well below the job's own time limit")
		case job.Lease < time.Second:
			return fault.Usage("--lease is too short to renew; give at least 1s, and minutes over a network")
		}
		project, err := e.open()
		if err != nil {
			return err
		}
		job.Options = *options
		job.Work = func(ctx context.Context, id state.ID, adoption state.Amendment) error {
			resume := harness.Request{Command: inbox.Command{Verb: inbox.Resume, Run: string(id), Options: *given}}
			if adoption.Set() {
				resume.Events = []run.Event{run.Amend{Amendment: adoption}}
			}
			err := foreground(ctx, e, resume, *slice, false)
			_, record, _ := project.Find(string(id))
			timeIsUp := errors.Is(err, ended(state.Stopped)) && record.Reason == state.TimeSlice
			if timeIsUp || errors.Is(err, ended(state.Succeeded)) {
				return nil
			}
			return err
		}
		return job.Run(command.Context(), project, args[0])
	}
	return command
}
