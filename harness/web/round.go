package web

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"

	"github.com/autosure/autosure/harness/check/stats"
	"github.com/autosure/autosure/harness/workspace/sandbox"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

const (
	diffLimit = 16 << 20
	// outputLimit is how much of the end of a check's log is shown.
	outputLimit = 6000
)

// roundView is one round, whole.
type roundView struct {
	state.Round
	Run            state.ID
	Value          string
	Previous, Next int
	Outputs        []output
}

type output struct{ Check, Text string }

func (s *Server) findRound(query url.Values) (state.Run, state.Round, error) {
	view, run, err := s.project.Find(query.Get("run"))
	if err != nil {
		return run, state.Round{}, err
	}
	n, _ := strconv.Atoi(query.Get("round")) // there is no round zero
	round, err := view.Round(run.ID, n)
	if err != nil {
		err = fmt.Errorf("cannot read round %d of %s: %w", n, run.ID, err)
	}
	return run, round, err
}

func (s *Server) serveRound(w http.ResponseWriter, r *http.Request) error {
	run, round, err := s.findRound(r.URL.Query())
	if err != nil {
		return err
	}
	v := roundView{Round: round, Run: run.ID, Previous: round.N - 1}
	if round.N < run.Last {
		v.Next = round.N + 1
	}
	if round.Metric != nil && run.Metric != nil {
		v.Value = stats.Format(*round.Metric, *run.Metric)
	}
	// The journal holds only the output that failed. The logs hold the rest, on the machine that ran the round.
	for _, check := range []string{"verify", "metric", "until"} {
		tail := tailOf(sandbox.LogPrefix(s.project.Home, run, round.N) + check + ".log")
		if tail != "" && tail != round.Output {
			v.Outputs = append(v.Outputs, output{check, tail})
		}
	}
	return writeHTML(w, s.languageOf(r), "round", v)
}

func tailOf(log string) string {
	data, _ := os.ReadFile(log) // a check's log is capped, and may have been pruned
	return state.Digest(string(data), outputLimit)
}

// serveDiff sends a round's or a proposal's change as plain text.
func (s *Server) serveDiff(w http.ResponseWriter, r *http.Request) error {
	from, to, err := s.ends(r.URL.Query())
	if err != nil {
		return err
	}
	patch, cut, err := s.project.Repo.Patch(r.Context(), from, to, diffLimit)
	if err != nil {
		return err
	}
	if cut {
		w.Header().Set("Autosure-Whole", "git diff "+from.Short()+" "+to.Short())
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, err = io.WriteString(w, patch)
	return err
}

// ends gives the commits before and after the change that a query names.
func (s *Server) ends(query url.Values) (from, to git.Hash, err error) {
	if query.Has("proposal") {
		return s.proposalEnds(query.Get("proposal"))
	}
	_, round, err := s.findRound(query)
	if err == nil && (!s.project.Repo.HasCommit(round.From) || !s.project.Repo.HasCommit(round.Attempt)) {
		err = fmt.Errorf("this clone lacks the round's commits, which autosure sync fetches: %w", os.ErrNotExist)
	}
	return round.From, round.Attempt, err
}
