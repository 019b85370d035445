package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/state"
)

func statusCommand(e *env) *cobra.Command {
	var asJSON, all bool
	command := &cobra.Command{
		Use:   "status [RUN]",
		Short: "Show the status of the recent runs, or of one",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			project, err := e.open()
			if err != nil {
				return err
			}
			if len(args) > 0 {
				return runStatus(e, project, args[0], asJSON)
			}
			overview, err := project.Overview(all)
			if err != nil {
				return err
			} else if asJSON {
				return printJSON(e.out, overview)
			}
			printOverview(e, overview, all)
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON; for one run, with its rounds")
	command.Flags().BoolVar(&all, "all", false,
		fmt.Sprintf("list every run, not only the last 10 (with --json, the last %d)", state.RecentLimit))
	return command
}

func printOverview(e *env, overview state.Overview, all bool) {
	switch {
	case overview.Paused:
		e.say("The watcher is paused after three denials. Go on with: autosure send /autosure resume")
	case overview.Watcher:
		e.say("A watcher is serving the inbox.")
	}
	if len(overview.Runs) == 0 {
		e.say(`There is no run yet. Start one with: autosure run "GOAL" --verify "CMD"`)
	}
	for i, run := range overview.Runs {
		if i == 10 && !all {
			e.say("See the older runs with --all.")
			return
		}
		e.say(run.Line().String())
	}
}

func runStatus(e *env, project *state.Project, typed string, asJSON bool) error {
	view, run, err := project.Find(typed)
	if err != nil {
		return err
	}
	if asJSON {
		status, err := project.StatusWithRounds(view, run)
		if err != nil {
			return err
		}
		return printJSON(e.out, status)
	}
	status, err := project.Status(view, run)
	if err != nil {
		return err
	}
	e.tell(status.Line())
	e.say("Goal:   " + run.Title)
	e.say("Branch: " + status.Branch)
	if run.Metric != nil {
		e.say(fmt.Sprintf("Metric: %s, from %s",
			stats.Format(run.Metric.Best, *run.Metric), stats.Format(run.Metric.Baseline, *run.Metric)))
		if moved := stats.MovedSinceBase(*run.Metric); len(moved) > 0 {
			e.say("Moved:  " + stats.DescribeChanges(moved).String())
		}
	}
	if run.Batch.Total > 0 {
		e.say(fmt.Sprintf("Tasks:  %d of %d done", run.Batch.Done, run.Batch.Size()))
	}
	if _, err := os.Stat(project.Home.PlanFile(run)); err == nil {
		e.say("Plan:   " + project.Home.PlanFile(run))
	}
	if spent := run.Usage.String(); spent != "" {
		e.say("Spent:  " + spent)
	}
	for _, slot := range project.Home.Live(run.ID).Slots {
		e.say(fmt.Sprintf("Now:    round %d, %s", slot.Round, slot.Doing))
	}
	return nil
}
