package report

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/autosure/autosure/state"
)

const (
	// A checkpoint moves in steps of checkpointStep rounds, and stays a step behind the newest
	// round, because agents that work at once record their rounds out of order.
	checkpointStep = 16
	// checkpointFormat changes with the meaning of a tally's fields.
	checkpointFormat = 1
)

// checkpoint names a file that holds the tally of a run's earlier rounds, so that a summary reads
// only the later ones. It counts only while the journal holds those very rounds, and can be
// deleted at any time. The empty name stores nothing.
type checkpoint string

type savedTally struct {
	Through int
	Mark    string
	Tally   *tally
}

func checkpointOf(home state.Home, run state.Run) checkpoint {
	return checkpoint(filepath.Join(home.Logs(run), "summary.json"))
}

// Prepare does ahead of time what the next summary of a long run would otherwise wait for.
func Prepare(project *state.Project, view state.View, run state.Run) error {
	_, _, err := checkpointOf(project.Home, run).advance(view, run)
	return err
}

// advance gives the tally of the rounds up to through, and stores it if that is further than before.
func (c checkpoint) advance(view state.View, run state.Run) (t *tally, through int, err error) {
	goal := (run.Last/checkpointStep - 1) * checkpointStep
	if c == "" || goal <= 0 {
		return newTally(run), 0, nil
	}
	saved := c.load(view, run)
	if saved.Through >= goal {
		return saved.Tally, saved.Through, nil
	}
	if err = saved.Tally.addRounds(view, run.ID, saved.Through+1, goal); err != nil {
		return nil, 0, err
	}
	saved.Through = goal
	if saved.Mark, err = markOf(view, run, goal); err != nil {
		return nil, 0, err
	}
	if data, err := json.Marshal(saved); err == nil && os.MkdirAll(filepath.Dir(string(c)), 0o700) == nil {
		_ = state.WriteFile(string(c), data, false) // without it the next summary is only slower
	}
	return saved.Tally, goal, nil
}

func (c checkpoint) load(view state.View, run state.Run) savedTally {
	saved := savedTally{Tally: newTally(run)}
	if data, err := os.ReadFile(string(c)); err == nil && json.Unmarshal(data, &saved) == nil && saved.Through <= run.Last {
		if mark, err := markOf(view, run, saved.Through); err == nil && mark == saved.Mark {
			return saved
		}
	}
	return savedTally{Tally: newTally(run)}
}

// markOf stands for all that the tally of the rounds up to through depends on.
func markOf(view state.View, run state.Run, through int) (string, error) {
	mark, err := view.RoundsMark(run.ID, through)
	return fmt.Sprint(checkpointFormat, " ", newTally(run).Level, " ", mark), err
}
