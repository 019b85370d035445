package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/harness/audit"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/harness/workspace/sandbox"
	"github.com/autosure/autosure/state"
)

const (
	// auditedRuns keeps the doctor quick in a long history. `autosure audit` covers the rest.
	auditedRuns = 10
	// staleWorkspace is how long after its last use a workspace is unlikely to save a run any time.
	staleWorkspace = 14 * 24 * time.Hour
)

func (e *exam) checkJournal(ctx context.Context) Check {
	const name = "journal"
	if err := e.Repo.CheckRef(ctx, state.Branch); err != nil {
		return blocker(name, err.Error(), "Before any git gc, find the journal's last commit with git fsck "+
			"--lost-found, and write its hash to "+filepath.Join(e.Repo.CommonDir, state.Branch))
	}
	if e.journalErr != nil {
		return failure(name, Blocked, e.journalErr, "Look for damage with: git fsck")
	} else if e.view.Commit == "" {
		return fine(name, "none yet; the first run starts it")
	}
	var problems []string
	for _, run := range e.runs[:min(len(e.runs), auditedRuns)] {
		// People delete the branch of a run that they have merged or do not want.
		if tip, _ := e.Repo.Ref(run.Ref()); tip == "" && !run.Active() {
			continue
		}
		found, err := audit.Run(e.Project, e.view, run)
		if err != nil {
			found.Problems = append(found.Problems, err.Error())
		}
		for _, problem := range found.Problems {
			problems = append(problems, string(run.ID)+": "+problem)
		}
	}
	if len(problems) > 0 {
		return warning(name, some(problems), "See where the journal and the branches differ: autosure audit")
	}
	return fine(name, fmt.Sprintf("format %d, %s", state.Format, state.Count(len(e.runs), "run")))
}

// checkRuns finds the runs that died on this machine. One that is active in another clone is that clone's business.
func (e *exam) checkRuns(context.Context) Check {
	const name = "runs"
	if e.journalErr != nil {
		return unchecked(name, "journal")
	}
	var interrupted []string
	running, unfinished := 0, e.Home.Unfinished()
	for _, run := range e.runs {
		switch {
		case !run.Active() || !slices.Contains(unfinished, run.ID):
		case e.hosted(run.ID):
			running++
		default:
			interrupted = append(interrupted, string(run.ID))
		}
	}
	if len(interrupted) > 0 {
		return warning(name, "interrupted: "+some(interrupted), resumeOrStop(interrupted[0]))
	}
	return fine(name, fmt.Sprintf("%d running, none interrupted", running))
}

func resumeOrStop(id string) string {
	return fmt.Sprintf("Go on with autosure resume %s, or end it with autosure stop %[1]s; both save its work", id)
}

func (e *exam) checkCircuit(context.Context) Check {
	const name = "circuit"
	if e.journalErr != nil {
		return unchecked(name, "journal")
	}
	for i, run := range e.runs {
		// The circuit of an ended run matters only while /autosure would continue that run.
		if circuit := run.Recovery.Circuit(); circuit != state.CircuitClosed && (run.Active() || i == 0) {
			return warning(name, fmt.Sprintf("%s in %s, after %s in a row",
				circuit, run.ID, state.Count(run.Recovery.Streak, "failed turn")),
				fmt.Sprintf("See why its turns fail with autosure report %s; autosure stop %[1]s closes the circuit",
					run.ID))
		}
	}
	return fine(name, "closed")
}

func (e *exam) checkLocks(context.Context) Check {
	const name = "locks"
	own, others := e.Repo.StaleLocks()
	switch {
	case len(own) > 0:
		return fixable(name, "left by a killed process: "+some(own), "removed "+state.Count(len(own), "stale lock"),
			e.Repo.ClearOwnLocks)
	case len(others) > 0:
		return warning(name, "old, and not known to be autosure's: "+some(others),
			"If no git command is running, delete "+others[0])
	}
	return fine(name, "none is stale")
}

func (e *exam) checkWorkspaces(context.Context) Check {
	const name = "workspaces"
	if e.configErr != nil {
		return unchecked(name, "configuration")
	}
	pool := e.Home.Pool(e.cfg.Workspace)
	if err := creatable(e.Home.Dir); err != nil {
		return blocker(name, err.Error(), "Set XDG_STATE_HOME to a folder that you can write")
	} else if err := creatable(pool); err != nil {
		return blocker(name, err.Error(), "Set workspace.dir to a folder that you can write")
	}
	pools := sandbox.Pools(e.Home, e.cfg.Workspace)
	all, err := workspace.List(pools...)
	if err != nil {
		return warning(name, err.Error(), "Make "+pool+" readable")
	}
	idle := slices.DeleteFunc(slices.Clone(all), func(w workspace.Info) bool { return w.Held })
	stale := slices.DeleteFunc(slices.Clone(idle), func(w workspace.Info) bool {
		return w.Note != "" || time.Since(w.Used) < staleWorkspace
	})
	if len(stale) > 0 {
		return fixable(name, state.Count(len(stale), "workspace")+" unused for over two weeks in "+pool,
			"deleted the idle workspaces", func() error {
				_, err := workspace.Prune(pools...)
				return err
			})
	}
	if i := slices.IndexFunc(idle, func(w workspace.Info) bool { return w.Note != "" }); i >= 0 {
		step := "Copy what you want from " + idle[i].Dir + ", then delete " + filepath.Dir(idle[i].Dir)
		owner := slices.IndexFunc(e.runs, func(run state.Run) bool { return run.Key() == idle[i].Owner })
		if owner >= 0 {
			step = resumeOrStop(string(e.runs[owner].ID))
		}
		return warning(name, idle[i].Dir+" holds an agent's work that is not saved yet", step)
	}
	return fine(name, fmt.Sprintf("%d in use and %d idle in %s", len(all)-len(idle), len(idle), pool))
}

// creatable says why files cannot be made in dir, without making it.
func creatable(dir string) error {
	err := unix.Access(dir+"/", unix.W_OK|unix.X_OK)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return creatable(parent)
	} else if err != nil {
		return fmt.Errorf("%s cannot be written: %w", dir, err)
	}
	return nil
}
