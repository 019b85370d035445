package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"path/filepath"
	"time"

	"github.com/autosure/autosure/harness"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/templates"
)

// A request for the page waits for news. It looks every lookEvery, and answers after holdLimit
// without any, so that the page can tell silence from a stall.
const (
	lookEvery = 20 * time.Millisecond
	holdLimit = 7 * time.Second
)

// update is the page as it stands. Regions maps the ids of elements to their HTML.
type update struct {
	Version string `json:"version"`
	Now     int64  `json:"now"`
	// Took is the milliseconds that the server worked on this update. The page paces its requests by it.
	Took     int64             `json:"took"`
	Title    string            `json:"title"`
	Dot      string            `json:"dot"`
	Regions  map[string]string `json:"regions"`
	Defaults map[string]string `json:"defaults"`
	// Pin names what is in view. The page asks for just that from then on, whatever arrives or ends.
	Pin map[string]string `json:"pin"`
	// Run is the one that the message box is for.
	Run  state.ID `json:"run"`
	Live bool     `json:"live"`
	// FalseStart is set if that run ended on a mistake in its options.
	FalseStart *answer `json:"false_start"`
}

// page is what the templates of the regions are given.
type page struct {
	runList
	Project string
	// Subject is the run that the capsule and the message box act on: the one that is in view, or was last.
	Subject *listedRun
	Paused  bool
	Sent    []receipt
	Run     *runView
	Round   *roundView

	// Learning selects the proposals instead of the runs.
	Learning  bool
	Pending   int
	Proposals []state.Proposal
	Proposal  *proposalView
	Search    harness.Search

	// Problem says why what was asked for cannot be shown.
	Problem string
}

// Dot is the capsule's colour.
func (p page) Dot() string {
	switch {
	case p.Paused, len(p.Needy) > 0:
		return "error"
	case p.Focus == nil:
		return "idle"
	case p.Focus.Live():
		return string(p.Focus.Status)
	case p.Focus.Status == state.Failed:
		return "error"
	}
	return "idle"
}

// State is the catalogue's key for the words beside the dot.
func (p page) State() string {
	switch {
	case p.Paused:
		return "paused"
	case len(p.Needy) > 0:
		return "Needs you"
	case p.Dot() == "idle":
		return "idle"
	}
	return string(p.Focus.Status)
}

// ToStop is the run that Stop names and stops: the subject if it has work left, or else the latest at work.
func (p page) ToStop() *listedRun {
	switch {
	case p.Subject != nil && p.Subject.Active():
		return p.Subject
	case p.Focus != nil && p.Focus.Live():
		return p.Focus
	}
	return nil
}

// serveShell needs no session, so it tells nothing of the project.
func (s *Server) serveShell(w http.ResponseWriter, r *http.Request) error {
	return writeHTML(w, s.languageOf(r), "shell", struct {
		Style  template.CSS
		Script template.JS
	}{template.CSS(pageStyle()), template.JS(pageScript())})
}

func (s *Server) servePage(w http.ResponseWriter, r *http.Request) error {
	query, words := r.URL.Query(), s.languageOf(r)
	view, version, err := s.awaitNews(r.Context(), query.Get("seen"))
	if err != nil {
		return err
	}
	began := time.Now()
	p, err := s.load(r.Context(), view, query, words)
	if err != nil {
		return err
	}
	cfg, _ := s.project.Config() // A mistake there is told in the reply to a command.
	u := update{
		Version: version, Title: words.Say(p.State()) + " · " + p.Project + " · autosure",
		Dot: p.Dot(), Regions: map[string]string{}, Defaults: defaultsOf(cfg.Run), Pin: map[string]string{},
	}
	if p.Subject != nil {
		u.Run, u.Live, u.FalseStart = p.Subject.ID, p.Subject.Live(), falseStart(*p.Subject, words)
	}
	if p.Run != nil {
		u.Pin["run"], u.Pin["tab"] = string(p.Run.Record.ID), p.Run.Tab
	}
	if p.Proposal != nil {
		u.Pin["proposal"] = p.Proposal.ID
	}
	for _, region := range []string{"project", "tabs", "side", "main", "state", "controls", "sent", "round"} {
		u.Regions[region], err = render(words, region, p)
		if err != nil {
			return err
		}
	}
	u.Now, u.Took = time.Now().UnixMilli(), time.Since(began).Milliseconds()
	return writeJSON(w, u)
}

// awaitNews returns once the journal, or what is going on outside it, differs from the version seen.
func (s *Server) awaitNews(ctx context.Context, seen string) (state.View, string, error) {
	home := s.project.Home
	for deadline := time.Now().Add(holdLimit); ; {
		// Receipts come first: what a finished command has changed is then in the view.
		sum := sha256.New()
		search := harness.LatestSearch(home)
		fmt.Fprint(sum, s.receipts.collect(), search.Pending, search.Ended.UnixNano())
		view, err := s.project.Journal.View()
		fmt.Fprint(sum, view.Commit)
		for _, id := range home.Unfinished() {
			live := home.Live(id)
			fmt.Fprint(sum, id, home.RunLock(id).Held(), live.Slots, live.Usage.String())
		}
		version := fmt.Sprintf("%.8x", sum.Sum(nil))
		if err != nil || version != seen || time.Now().After(deadline) {
			return view, version, err
		}
		select {
		case <-ctx.Done():
			return view, "", ctx.Err()
		case <-time.After(lookEvery):
		}
	}
}

func (s *Server) load(
	ctx context.Context, view state.View, query url.Values, language templates.Language,
) (p page, err error) {
	watcher, err := view.Watcher(s.project.Home)
	if err != nil {
		return p, err
	}
	p.Project, p.Sent = filepath.Base(s.project.Repo.Root), s.receipts.untold()
	p.Paused, p.Learning = watcher.Paused(), query.Has("proposal")
	p.runList, err = s.listRuns(view, query.Has("more"), state.ID(query.Get("run")))
	if err != nil {
		return p, err
	}
	p.Proposals, p.Pending, err = s.listProposals(view)
	if err != nil {
		return p, err
	}
	// One run that is missing or damaged leaves Stop and the lists in working order.
	if err := s.loadMain(ctx, &p, view, query, language); err != nil {
		p.Problem = state.Opening(fact.OfError(err).In(language), 2000)
	}
	return p, nil
}

// loadMain adds the run or the proposal that is asked for.
func (s *Server) loadMain(
	ctx context.Context, p *page, view state.View, query url.Values, language templates.Language,
) (err error) {
	if p.Focus != nil {
		run, err := view.Find(cmp.Or(query.Get("run"), string(p.Focus.ID)))
		if err != nil {
			return err
		}
		p.Subject = new(s.standing(run))
	}
	if p.Learning {
		p.Search = harness.LatestSearch(s.project.Home)
		if len(p.Proposals) > 0 {
			p.Proposal, err = s.loadProposal(ctx, cmp.Or(query.Get("proposal"), p.Proposals[0].ID))
		}
		return err
	}
	if p.Subject == nil {
		return nil
	}
	p.Run, err = s.loadRun(ctx, view, *p.Subject, query, language)
	if err == nil && query.Has("round") {
		p.Round = s.loadRound(view, p.Run, query.Get("round"))
	}
	return err
}
