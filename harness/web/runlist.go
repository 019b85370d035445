package web

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

// listedRuns is how many runs that are over the page lists until the person asks for more.
const listedRuns = 10

// listedRun is a run whose Ending is its standing now.
type listedRun struct {
	state.Run
	Until time.Time
	// Needy says that the run cannot go on without a person, who has not set it aside.
	Needy bool
}

// Live reports whether a process is at work on the run.
func (r listedRun) Live() bool { return r.Status == state.Running || r.Status == state.Waiting }

// Unlimited reports whether the loop has no round limit.
func (r listedRun) Unlimited() bool { return r.Loop.Target == config.Unlimited }

// Target is the loop's round limit, or zero.
func (r listedRun) Target() int { return max(0, int(r.Loop.Target)) }

// runList is the side bar: what needs a person, and then the other runs, newest first.
type runList struct {
	Needy, Others []listedRun
	// More says that recent runs are left out, and Beyond that there may be older ones, which are never listed.
	More, Beyond bool
	// Focus is the latest run at work, or else the latest.
	Focus *listedRun
}

func (s *Server) listRuns(view state.View, all bool, inView state.ID) (list runList, err error) {
	ids, err := view.Recent()
	if err != nil {
		return list, err
	}
	recent := len(ids)
	list.Beyond = all && recent == state.RecentLimit
	open, err := s.open.in(view)
	if err != nil {
		return list, err
	}
	ids = append(ids, slices.DeleteFunc(open, func(id state.ID) bool { return slices.Contains(ids, id) })...)
	for i, id := range ids {
		run, err := view.Run(id)
		if err != nil {
			// A damaged record must not hide the others. Opening the run says what is wrong.
			run = state.Run{ID: id, Ending: state.Ending{Status: state.Failed}}
		}
		listed := s.standing(run)
		switch {
		case listed.Needy:
			list.Needy = append(list.Needy, listed)
		case i < recent && (all || len(list.Others) < listedRuns), listed.Live(), id == inView:
			list.Others = append(list.Others, listed)
		case i < recent:
			list.More = true
		}
		if list.Focus == nil || listed.Live() && !list.Focus.Live() {
			list.Focus = &listed
		}
	}
	var shown []*state.Run
	for _, group := range [][]listedRun{list.Needy, list.Others} {
		for i := range group {
			shown = append(shown, &group[i].Run)
		}
	}
	return list, s.project.ConfirmApplied(shown...)
}

func (s *Server) standing(run state.Run) (listed listedRun) {
	home := s.project.Home
	listed.Run = run
	listed.Ending, listed.Until = home.Standing(run, time.Now())
	// A run that only looks interrupted may be at work on another machine.
	stranded := listed.Status == state.Interrupted && slices.Contains(home.Unfinished(), run.ID)
	if stranded || listed.Status == state.Blocked {
		mark, _ := os.ReadFile(s.asideFile(run)) // most runs have none
		listed.Needy = string(mark) != asideMark(run)
	}
	return listed
}

func (s *Server) asideFile(run state.Run) string {
	return filepath.Join(s.project.Home.Dir, "set-aside", run.Key())
}

// asideMark changes with the run, so that one which is blocked anew comes first again.
func asideMark(run state.Run) string { return run.Updated.Format(time.RFC3339Nano) }

// serveAside takes a run off the list of what needs a person. The run itself stays as it is.
func (s *Server) serveAside(w http.ResponseWriter, r *http.Request) error {
	_, run, err := s.project.Find(r.URL.Query().Get("run"))
	if err != nil {
		return err
	}
	if _, err := s.project.Home.Make("set-aside"); err != nil {
		return err
	}
	if err := state.WriteFile(s.asideFile(run), []byte(asideMark(run)), false); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
