package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/harness/workspace/sandbox"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

func pruneCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "prune",
		Short: "Free disk space: delete idle workspaces and the logs of ended runs",
		Long:  "It deletes no commit, and no workspace whose work is not saved yet.",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return prune(e) },
	}
}

func prune(e *env) error {
	project, err := e.open()
	if err != nil {
		return err
	}
	cfg, err := project.Config()
	if err != nil {
		return err
	}
	pool := project.Home.Pool(cfg.Workspace)
	freed, err := workspace.Prune(sandbox.Pools(project.Home, cfg.Workspace)...)
	if err != nil {
		return err
	}
	logs, err := pruneLogs(project.Home)
	if err != nil {
		return err
	}
	e.say(fmt.Sprintf("Deleted %s and the logs of %s.", state.Count(freed, "workspace"), state.Count(logs, "run")))
	ignored, err := workspace.DeleteIgnored(pool)
	if len(ignored) > 0 {
		e.say("With them went ignored files that agents had made: " + text.List(ignored) + ".")
	}
	if err != nil {
		return err
	}
	return describeKept(e, pool)
}

// describeKept tells of the work that exists nowhere else.
func describeKept(e *env, pool string) error {
	patches, _ := os.ReadDir(workspace.PatchDir(pool)) // no folder, no patches
	if len(patches) > 0 {
		e.say(fmt.Sprintf("Left %s in %s, the only copy of agents' edits to submodules.",
			state.Count(len(patches), "file"), workspace.PatchDir(pool)))
	}
	left, err := workspace.List(pool)
	unsaved := slices.DeleteFunc(left, func(w workspace.Info) bool { return w.Held || w.Note == "" })
	if len(unsaved) > 0 {
		e.say(fmt.Sprintf("Left %s with work that is not saved yet. Stopping or resuming the interrupted run saves it.",
			state.Count(len(unsaved), "workspace")))
	}
	return err
}

func pruneLogs(home state.Home) (pruned int, err error) {
	dir, unfinished := home.Logs(state.Run{}), home.Unfinished()
	runs, _ := os.ReadDir(dir) // no folder, no logs
	for _, run := range runs {
		id := run.Name()[:max(0, strings.LastIndex(run.Name(), "-"))]
		if slices.Contains(unfinished, state.ID(id)) {
			continue
		}
		if err := os.RemoveAll(filepath.Join(dir, run.Name())); err != nil {
			return pruned, err
		}
		pruned++
	}
	return pruned, nil
}
