package web

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/report"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/templates"
)

const (
	roundsPerPage = 25
	shownNotes    = 6
	shownItems    = 40
)

// runView is a run's story, with what only the live page shows.
type runView struct {
	story
	Record listedRun
	Now    []state.Activity
	Notes  []state.Note
	// Items are the first of a batch's tasks that are not done.
	Items []state.Item
	// Show is "kept", "reverted", or empty for all rounds, of which Rows is one page.
	Show string
	Rows []row
	// The page holds the rounds First to Last. Older and Newer are the Last of its neighbours, or zero.
	First, Last, Older, Newer int
}

func (s *Server) loadRun(
	view state.View, typed string, query url.Values, language templates.Language,
) (*runView, error) {
	run, err := view.Find(typed)
	if err != nil {
		return nil, err
	}
	summary, err := report.Of(s.project, view, run)
	if err != nil {
		return nil, err
	}
	summary.Language = language
	options, err := view.Options(run.ID)
	if err != nil {
		return nil, err
	}
	v := &runView{story: story{Summary: summary, Limits: options.Options, Linked: true}, Record: s.standing(run)}
	if v.Record.Live() {
		live := s.project.Home.Live(run.ID)
		v.Now, v.Since = live.Slots, run.Updated.Add(-run.Elapsed.D())
		v.Seconds = time.Since(v.Since).Round(time.Second).Seconds()
		if live.Usage.Tokens > v.Usage.Tokens {
			v.Usage = live.Usage
		}
	}
	v.Notes, err = view.Notes(run, shownNotes)
	if err != nil {
		return nil, err
	}
	slices.Reverse(v.Notes)
	for i, note := range v.Notes {
		v.Notes[i].Action = strings.TrimSuffix(note.Action, note.Error) // the error is shown by itself
	}
	v.Items, err = view.Items(run)
	if err != nil {
		return nil, err
	}
	v.Items = slices.DeleteFunc(v.Items, func(item state.Item) bool { return item.Status == state.ItemDone })
	v.Items = v.Items[:min(len(v.Items), shownItems)]
	return v, v.listRounds(view, query)
}

func (v *runView) listRounds(view state.View, query url.Values) error {
	switch show := query.Get("show"); state.Verdict(show) {
	case state.Kept:
		v.Show, v.Rows = show, v.KeptRows()
		return nil
	case state.Reverted:
		v.Show, v.Rows = show, v.RejectedRows()
		return nil
	}
	v.Last = v.Record.Last
	if upTo, err := strconv.Atoi(query.Get("upto")); err == nil {
		v.Last = min(v.Last, max(upTo, roundsPerPage))
	}
	v.First = max(1, v.Last-roundsPerPage+1)
	v.Older = v.First - 1
	if v.Last < v.Record.Last {
		v.Newer = v.Last + roundsPerPage
	}
	rounds, err := view.Rounds(v.Record.ID, v.First, v.Last)
	for _, round := range slices.Backward(rounds) {
		row := v.row(report.ChangeOf(round), round.Verdict)
		row.Took = span(round.Took.D())
		v.Rows = append(v.Rows, row)
	}
	return err
}

// Probe is when an open circuit lets the next turn through, unless that time has passed.
func (v *runView) Probe() (at time.Time) {
	recovery := v.Record.Recovery
	if v.Record.Live() && recovery.Circuit() == state.CircuitOpen && time.Until(recovery.WaitUntil) > 0 {
		at = recovery.WaitUntil
	}
	return at
}

// Unlimited reports whether the loop has no round limit.
func (r listedRun) Unlimited() bool { return r.Loop.Target == config.Unlimited }

// Target is the loop's round limit, or zero.
func (r listedRun) Target() int { return max(0, int(r.Loop.Target)) }
