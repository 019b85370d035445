package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness"
	"github.com/autosure/autosure/harness/audit"
	"github.com/autosure/autosure/harness/learn"
	"github.com/autosure/autosure/state"
)

func auditCommand(e *env) *cobra.Command {
	var recheck bool
	command := &cobra.Command{
		Use:   "audit [RUN]",
		Short: "Check that runs' branches and learned skills match their records",
		Long:  "Without RUN, it audits every run. It exits with 1 if it finds a problem.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			view, runs, err := runsToAudit(e, args)
			if err != nil {
				return err
			}
			skills, problems, err := learn.Audit(e.project)
			if err != nil {
				return err
			}
			for _, run := range runs {
				found, err := auditRun(command.Context(), e, view, run, recheck)
				if err != nil {
					return err
				}
				for _, problem := range found {
					problems = append(problems, string(run.ID)+": "+problem)
				}
			}
			for _, problem := range problems {
				e.say(problem)
			}
			e.say(fmt.Sprintf("Audited %s and %s: %s.",
				state.Count(len(runs), "run"), state.Count(skills, "skill"), state.Count(len(problems), "problem")))
			if len(problems) > 0 {
				return ended(state.Failed)
			}
			return nil
		},
	}
	command.Flags().BoolVar(&recheck, "recheck", false,
		"also run --verify and --holdout again on each kept commit, from a clean set-up")
	return command
}

func runsToAudit(e *env, args []string) (state.View, []state.Run, error) {
	if len(args) > 0 {
		view, run, err := e.find(args)
		return view, []state.Run{run}, err
	}
	project, err := e.open()
	if err != nil {
		return state.View{}, nil, err
	}
	view, err := project.Journal.View()
	if err != nil {
		return view, nil, err
	}
	runs, err := view.Runs(true)
	return view, runs, err
}

func auditRun(ctx context.Context, e *env, view state.View, run state.Run, recheck bool) ([]string, error) {
	found, err := audit.Run(e.project, view, run)
	for _, change := range found.Changed {
		e.say(fmt.Sprintf("%s: its rounds were not all checked alike: %s", run.ID, state.Brief(change, 400)))
	}
	if found.Absent {
		e.say(fmt.Sprintf("%s: only its record was checked, because this clone lacks its commits.", run.ID))
	}
	if err != nil || !recheck || len(found.Kept) == 0 {
		return found.Problems, err
	}
	cfg, err := e.project.Config()
	if err != nil {
		return nil, err
	}
	local, _, err := harness.OptionsOf(e.project, view, run, cfg)
	if err != nil || local.Options.Verify+local.Options.Holdout == "" {
		e.say(fmt.Sprintf("%s: not rechecked, because this machine knows no --verify or --holdout for it.", run.ID))
		return found.Problems, err
	}
	e.say(fmt.Sprintf("%s: running its checks on %s.", run.ID, state.Count(len(found.Kept), "kept commit")))
	failing, err := audit.Recheck(ctx, e.project, run, local.Options, found.Kept)
	return append(found.Problems, failing...), err
}
