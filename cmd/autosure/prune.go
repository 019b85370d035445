package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/state"
)

func pruneCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "prune",
		Short: "Delete idle workspaces and the logs of ended runs, and never a commit",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			project, err := e.open()
			if err != nil {
				return err
			}
			cfg, err := project.Config()
			if err != nil {
				return err
			}
			pool := project.Home.Pool(cfg.Workspace)
			freed, err := workspace.Prune(pool)
			if err != nil {
				return err
			}
			logs, err := pruneLogs(project.Home)
			if err != nil {
				return err
			}
			e.say(fmt.Sprintf("Deleted %s and the logs of %s.", state.Count(freed, "workspace"), state.Count(logs, "run")))
			left, err := workspace.List(pool)
			if unsaved := slices.DeleteFunc(left, func(w workspace.Info) bool { return w.Held || w.Note == "" }); len(unsaved) > 0 {
				e.say(fmt.Sprintf("Left %s with work that is not saved yet. Stopping or resuming the interrupted run saves it.", state.Count(len(unsaved), "workspace")))
			}
			return err
		},
	}
}

func pruneLogs(home state.Home) (pruned int, err error) {
	dir, unfinished := home.Logs(state.Run{}), home.Unfinished()
	runs, _ := os.ReadDir(dir) // no folder, no logs
	for _, run := range runs {
		if id := run.Name()[:max(0, strings.LastIndex(run.Name(), "-"))]; !slices.Contains(unfinished, state.ID(id)) {
			if err := os.RemoveAll(filepath.Join(dir, run.Name())); err != nil {
				return pruned, err
			}
			pruned++
		}
	}
	return pruned, nil
}
