// Package doctor looks over a checkout and its machine, and says what to do next.
// It spends no tokens, and runs no command that a repository's configuration names.
package doctor

import (
	"context"

	"github.com/sourcegraph/conc/iter"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

// exam is what the checks share. A part that cannot be read has its error beside it, and holds what stands in for it.
type exam struct {
	*state.Project
	fix       bool
	cfg       config.Config
	configErr error
	view      state.View
	// runs has every run, newest first.
	runs       []state.Run
	journalErr error
}

type probe func(context.Context) Check

// Examine checks the checkout that dir lies in. With fix set it repairs what is safe, and reports what then holds.
func Examine(ctx context.Context, dir string, fix bool) Report {
	project, err := state.OpenProject(dir)
	e := &exam{Project: project, fix: fix}
	probes := []probe{checkGit}
	if err != nil {
		// With no checkout, only the user's own configuration is read.
		e.readConfig("/nonexistent")
		probes = append(probes, func(context.Context) Check {
			return failure("repository", Blocked, err, "Run autosure in a git checkout")
		}, e.checkConfig)
	} else {
		defer project.Close()
		e.readConfig(project.Repo.Root)
		e.view, e.journalErr = project.Journal.View()
		if e.journalErr == nil {
			e.runs, e.journalErr = e.view.Runs(true)
		}
		probes = append(probes, e.checkRepository, e.checkConfig, e.checkPhrases)
	}
	probes = append(probes, e.checkAgent)
	for _, name := range agent.Names() {
		probes = append(probes, func(ctx context.Context) Check { return e.checkProgram(ctx, name) })
	}
	if project != nil {
		probes = append(probes, e.checkFence, e.checkWatcher, e.checkService, e.checkSkill, e.checkJournal, e.checkRuns,
			e.checkCircuit, e.checkLocks, e.checkWorkspaces, e.checkNotifications, e.checkRegistry, e.checkToken)
	}
	// Most of the time goes in waiting for other programs, so all the checks run at once.
	checks := iter.Mapper[probe, Check]{MaxGoroutines: len(probes)}.Map(probes,
		func(p *probe) Check { return e.run(ctx, *p) })
	return summarize(checks)
}

// readConfig falls back on the defaults, because a file that was read halfway may have set what it is not trusted to.
func (e *exam) readConfig(root string) {
	e.cfg, e.configErr = config.Load(root)
	if e.configErr != nil {
		e.cfg = config.Default()
	}
}

func (e *exam) run(ctx context.Context, look probe) Check {
	check := look(ctx)
	if !e.fix || check.repair == nil {
		return check
	}
	if err := check.repair.do(); err != nil {
		return warning(check.Name, check.Detail+", and the repair failed: "+err.Error(),
			"Deal with the error under "+check.Name+", then run: autosure doctor --fix")
	}
	after := look(ctx)
	after.Fixed = check.repair.done
	return after
}

// unchecked stands for a check whose subject cannot be read. The check of that subject reports it.
func unchecked(name, broken string) Check {
	return fine(name, "not checked, because the "+broken+" cannot be read")
}
