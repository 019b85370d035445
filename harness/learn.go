package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/learn"
	"github.com/autosure/autosure/harness/notify"
	"github.com/autosure/autosure/harness/remote"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/templates"
)

const week = 7 * 24 * time.Hour

// learn carries out the commands about proposals. A decision makes its own commit first, and
// making it twice changes nothing, so a crash before the command's record is harmless.
func (s *Server) learn(ctx context.Context, request Request) (effect, error) {
	var done result
	var err error
	switch request.Verb {
	case inbox.Approve:
		if err := s.requireBranch(ctx, request.Branch); err != nil {
			return nil, err
		}
		done.reply, err = learn.Approve(ctx, s.Project, request.Proposal)
	case inbox.Reject:
		done.reply, err = learn.Reject(ctx, s.Project, request.Proposal, request.Text)
	default:
		done = result{
			reply: fact.Of("Looking through recent history. See what comes of it with: autosure proposals"),
			then:  s.proposeIfDue,
		}
		if _, err = s.Home.Make(); err == nil {
			err = os.WriteFile(proposeFile(s.Home, "asked"), nil, 0o600)
		}
	}
	return func(*state.Tx) (result, error) { return done, nil }, err
}

// requireBranch refuses to go on unless the branch that a person meant, if they named one, is checked out.
func (s *Server) requireBranch(ctx context.Context, meant string) error {
	if meant == "" {
		return nil
	}
	branch, err := s.Repo.Branch(ctx)
	if err == nil && branch != "refs/heads/"+meant {
		err = fault.Usage("nothing was committed: the approval was for the branch {1}, which is not checked out now; "+
			"switch to it, or approve again", state.Brief(meant, 100))
	}
	return err
}

// proposeFile names the private files that say that proposals were asked for, and what came of the last search.
func proposeFile(home state.Home, kind string) string {
	return filepath.Join(home.Dir, "propose-"+home.Machine+"."+kind)
}

// Search is the watcher's latest look through history. It is zero if there never was one.
type Search struct {
	// Pending says that another has been asked for, and is not over.
	Pending  bool         `json:"-"`
	Ended    time.Time    `json:"ended"`
	New      int          `json:"new"`
	Error    *fact.Fact   `json:"error_facts"`
	Warnings []*fact.Fact `json:"warning_facts"`
}

// LatestSearch tells how the search for proposals stands.
func LatestSearch(home state.Home) (search Search) {
	_, notAsked := os.Stat(proposeFile(home, "asked"))
	data, _ := os.ReadFile(proposeFile(home, "last"))
	_ = json.Unmarshal(data, &search) // it is only ever shown
	search.Pending = notAsked == nil
	return search
}

// proposeIfDue makes proposals in the background, if a command or the weekly schedule asks for them.
func (s *Server) proposeIfDue() {
	_, notAsked := os.Stat(proposeFile(s.Home, "asked"))
	last, never := os.Stat(proposeFile(s.Home, "last"))
	cfg, _ := s.Config() // Propose reports a mistake in it
	if notAsked != nil && (!cfg.Propose.Weekly || never == nil && time.Since(last.ModTime()) < week) {
		return
	}
	lock := flock.New(proposeFile(s.Home, "lock"))
	if mine, _ := lock.TryLock(); !mine {
		return
	}
	s.spawn(func() {
		defer lock.Close()
		outcome := learn.Propose(s.life, s.Project, learn.Options{})
		if s.life.Err() != nil {
			return
		}
		search := Search{Ended: time.Now(), New: outcome.New, Error: outcome.ErrorFacts, Warnings: outcome.WarningFacts}
		data, err := json.Marshal(search)
		s.complain(cmp.Or(err, state.WriteFile(proposeFile(s.Home, "last"), data, false)))
		_ = os.Remove(proposeFile(s.Home, "asked"))
		news := fmt.Sprintf("Looked through history: %s. %s", state.Count(outcome.New, "new proposal"), outcome.Error)
		s.Screen.Say("", news)
		if outcome.New > 0 {
			words := fact.Of("{1} new proposals to review: autosure proposals", outcome.New)
			s.notifier.Send(notify.Message{Event: "proposal", Text: words.In(templates.Language(cfg.Notify.Language))})
		}
	})
}

// keepSchedule makes the weekly proposals and learns what became of pull requests, until ctx ends.
func (s *Server) keepSchedule(ctx context.Context) {
	for ticker := time.NewTicker(remote.FollowEvery); ; {
		s.proposeIfDue()
		decided, err := remote.Follow(ctx, s.Project)
		s.complain(err)
		for _, proposal := range decided {
			s.Screen.Say("", fmt.Sprintf("Proposal %s: %s", proposal.ID, learn.Standing(proposal)))
		}
		select {
		case <-ctx.Done():
			ticker.Stop()
			return
		case <-ticker.C:
		}
	}
}
