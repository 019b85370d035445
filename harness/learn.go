package harness

import (
	"context"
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
)

const week = 7 * 24 * time.Hour

// learn carries out the commands about proposals. A decision makes its own commit first, and
// making it twice changes nothing, so a crash before the command's record is harmless.
func (s *Server) learn(ctx context.Context, request Request) (effect, error) {
	var done result
	var err error
	switch request.Verb {
	case inbox.Approve:
		done.reply, err = learn.Approve(ctx, s.Project, request.Proposal)
	case inbox.Reject:
		done.reply, err = learn.Reject(ctx, s.Project, request.Proposal, request.Text)
	default:
		done = result{
			reply: "Looking through recent history. See what comes of it with: autosure proposals",
			then:  s.proposeIfDue,
		}
		if _, err = s.Home.Make(); err == nil {
			err = os.WriteFile(s.proposeFile("asked"), nil, 0o600)
		}
	}
	return func(*state.Tx) (result, error) { return done, nil }, err
}

// proposeFile names the private files that say that proposals were asked for, and when they were last made.
func (s *Server) proposeFile(kind string) string {
	return filepath.Join(s.Home.Dir, "propose-"+s.Home.Machine+"."+kind)
}

// proposeIfDue makes proposals in the background, if a command or the weekly schedule asks for them.
func (s *Server) proposeIfDue() {
	_, notAsked := os.Stat(s.proposeFile("asked"))
	last, never := os.Stat(s.proposeFile("last"))
	cfg, _ := s.Config() // Propose reports a mistake in it
	if notAsked != nil && (!cfg.Propose.Weekly || never == nil && time.Since(last.ModTime()) < week) {
		return
	}
	lock := flock.New(s.proposeFile("lock"))
	if mine, _ := lock.TryLock(); !mine {
		return
	}
	s.spawn(func() {
		defer lock.Close()
		outcome := learn.Propose(s.life, s.Project, learn.Options{})
		if s.life.Err() != nil {
			return
		}
		_ = os.Remove(s.proposeFile("asked"))
		s.complain(os.WriteFile(s.proposeFile("last"), []byte(outcome.Status), 0o600))
		news := fmt.Sprintf("propose: %s, with %s. %s",
			outcome.Status, state.Count(outcome.New, "new proposal"), outcome.Error)
		s.Screen.Say("", news)
		if outcome.New > 0 {
			s.notifier.Send(notify.Message{
				Event: "proposal", Text: state.Count(outcome.New, "new proposal") + " to review: autosure proposals",
			})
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
