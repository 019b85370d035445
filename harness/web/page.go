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

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/templates"
)

const (
	// A request for the page waits for news. It looks every lookEvery, and answers after holdLimit without any.
	lookEvery = 20 * time.Millisecond
	holdLimit = 15 * time.Second
	// listedRuns is how many runs the page lists until the person asks for more.
	listedRuns = 10
)

// update is the page as it stands. Regions maps the ids of elements to their HTML.
type update struct {
	Version string `json:"version"`
	Now     int64  `json:"now"`
	// Took is the milliseconds that the server worked on this update. The page paces its requests by it.
	Took    int64             `json:"took"`
	Title   string            `json:"title"`
	Dot     string            `json:"dot"`
	Regions map[string]string `json:"regions"`
	// Run and Stop name the run in view, unless a command or a stop that names none is meant for it.
	Run  state.ID `json:"run"`
	Stop state.ID `json:"stop"`
}

// page is what the templates of the regions are given.
type page struct {
	Runs     []listedRun
	MoreRuns bool
	// Focus is the run that the dot speaks of: the latest at work, or else the latest.
	Focus   *listedRun
	Paused  bool
	Pending int
	// Learning selects the proposals instead of the runs.
	Learning  bool
	Proposals []state.Proposal
	Run       *runView
	Review    *reviewView
	// Problem says why what was asked for cannot be shown.
	Problem string
}

// listedRun is a run whose Ending is its standing now.
type listedRun struct {
	state.Run
	Until time.Time
}

// Live reports whether a process is at work on the run.
func (r listedRun) Live() bool { return r.Status == state.Running || r.Status == state.Waiting }

// Dot is the capsule's colour for the run.
func (r listedRun) Dot() string {
	switch r.Status {
	case state.Running, state.Waiting:
		return string(r.Status)
	case state.Failed, state.Blocked, state.Interrupted:
		return "error"
	}
	return "idle"
}

// Dot is the capsule's colour.
func (p page) Dot() string {
	switch {
	case p.Paused:
		return "error"
	case p.Focus == nil:
		return "idle"
	}
	return p.Focus.Dot()
}

// Subject is the run that the capsule's buttons and the message box act on: the one in view.
func (p page) Subject() *listedRun {
	if p.Run != nil {
		return &p.Run.Record
	}
	return p.Focus
}

func (s *Server) serveShell(w http.ResponseWriter, r *http.Request) error {
	return writeHTML(w, s.languageOf(r), "shell", struct {
		Project string
		Style   template.CSS
		Script  template.JS
	}{filepath.Base(s.project.Repo.Root), template.CSS(pageStyle()), template.JS(pageScript())})
}

func (s *Server) servePage(w http.ResponseWriter, r *http.Request) error {
	query, words := r.URL.Query(), s.languageOf(r)
	view, version, err := s.awaitNews(r.Context(), query.Get("seen"))
	if err != nil {
		return err
	}
	began := time.Now()
	p, err := s.load(view, query, words)
	if err != nil {
		return err
	}
	u := update{Version: version, Title: "autosure", Dot: p.Dot(), Regions: map[string]string{}}
	if p.Focus != nil {
		u.Title = words.Word(string(p.Focus.Status)) + " · " + string(p.Focus.ID) + " · autosure"
	}
	if subject := p.Subject(); subject != nil && subject.ID != p.Runs[0].ID {
		// Beside a run that has ended, Stop still stops what is at work.
		u.Run = subject.ID
		if subject.Live() && subject.ID != p.Focus.ID {
			u.Stop = subject.ID
		}
	}
	for _, region := range []string{"tabs", "side", "main", "state", "standing"} {
		u.Regions[region], err = render(words, region, p)
		if err != nil {
			return err
		}
	}
	u.Now, u.Took = time.Now().UnixMilli(), time.Since(began).Milliseconds()
	return writeJSON(w, u)
}

// awaitNews returns once the journal, or what the hosts are doing, differs from the version seen.
func (s *Server) awaitNews(ctx context.Context, seen string) (state.View, string, error) {
	home := s.project.Home
	for deadline := time.Now().Add(holdLimit); ; {
		view, err := s.project.Journal.View()
		sum := sha256.New()
		fmt.Fprint(sum, view.Commit)
		for _, id := range home.Unfinished() {
			live := home.Live(id)
			fmt.Fprint(sum, id, home.RunLock(id).Held(), live.Slots, live.Usage.String())
		}
		if version := fmt.Sprintf("%.8x", sum.Sum(nil)); err != nil || version != seen || time.Now().After(deadline) {
			return view, version, err
		}
		select {
		case <-ctx.Done():
			return view, "", ctx.Err()
		case <-time.After(lookEvery):
		}
	}
}

func (s *Server) load(view state.View, query url.Values, language templates.Language) (p page, err error) {
	watcher, err := view.Watcher(s.project.Home)
	if err != nil {
		return p, err
	}
	p.Paused, p.Learning = watcher.Paused(), query.Has("proposal")
	if err = s.listRuns(&p, view, query.Has("more")); err != nil {
		return p, err
	}
	p.Proposals, p.Pending, err = s.proposals.list(s.project.Repo, view)
	if err != nil {
		return p, err
	}
	switch {
	case p.Learning && len(p.Proposals) > 0:
		p.Review, err = s.loadReview(cmp.Or(query.Get("proposal"), p.Proposals[0].ID))
	case !p.Learning && p.Focus != nil:
		p.Run, err = s.loadRun(view, cmp.Or(query.Get("run"), string(p.Focus.ID)), query, language)
	}
	// One run that is missing or damaged leaves the capsule and the lists in working order.
	if err != nil {
		p.Problem = state.Opening(err.Error(), 2000)
	}
	return p, nil
}

func (s *Server) listRuns(p *page, view state.View, more bool) error {
	ids, err := view.Recent()
	if err != nil {
		return err
	}
	hosted := map[state.ID]bool{}
	for _, id := range s.project.Home.Unfinished() {
		hosted[id] = true
	}
	for i, id := range ids {
		if i >= listedRuns && !more && !hosted[id] {
			p.MoreRuns = true
			continue
		}
		run, err := view.Run(id)
		if err != nil {
			return err
		}
		listed := s.standing(run)
		p.Runs = append(p.Runs, listed)
		if p.Focus == nil || listed.Live() && !p.Focus.Live() {
			p.Focus = &listed
		}
	}
	return nil
}

func (s *Server) standing(run state.Run) (listed listedRun) {
	listed.Run = run
	listed.Ending, listed.Until = s.project.Home.Standing(run, time.Now())
	return listed
}
