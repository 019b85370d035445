package harness

import (
	"context"
	"errors"
	"time"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/notify"
	"github.com/autosure/autosure/harness/remote"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// settingsHere gives the settings of a run whose commands may run in this checkout.
func (s *Server) settingsHere(cfg config.Config, record state.Run) (run.Settings, error) {
	local, known, err := s.Home.Local(record)
	if err == nil && (!known || local.Checkout != s.Repo.Root) {
		err = fault.Usage("{1} began in another checkout, so its commands do not run here unasked; look at it, "+
			"then take it up here with: autosure resume {2} --message TEXT", record.ID, record.ID)
	}
	return run.SettingsOf(cfg, local.Options), err
}

// deliver plans a request that consists of its events.
func (s *Server) deliver(cfg config.Config, request Request) effect {
	return func(tx *state.Tx) (result, error) {
		record, err := tx.Find(request.Run)
		if err != nil {
			return result{}, err
		}
		settings, err := s.settingsHere(cfg, record)
		if err != nil {
			return result{}, err
		}
		return s.apply(tx, run.State{Run: record, Settings: settings}, request.Events...)
	}
}

// publish plans pr, with or without following. Doing it twice changes nothing, so a crash before
// its record is harmless.
func (s *Server) publish(ctx context.Context, cfg config.Config, request Request) (effect, error) {
	_, record, err := s.Find(request.Run)
	if err != nil {
		return nil, err
	}
	var said *fact.Fact
	options := request.Share
	options.Say = func(line *fact.Fact) { said = fact.Lines(said, line) }
	if request.Verb == inbox.PR {
		err := remote.PublishRun(ctx, s.Project, string(record.ID), options)
		done := result{reply: said}
		return func(*state.Tx) (result, error) { return done, nil }, err
	}
	if _, err := s.settingsHere(cfg, record); err != nil {
		return nil, err
	}
	lock := s.Home.FollowerLock(record.ID)
	for start := time.Now(); !record.Following.On && lock.Held() && time.Since(start) < 10*time.Second; {
		time.Sleep(10 * time.Millisecond) // A follower that was just stopped is on its way out.
	}
	if lock.HeldByLiveProcess() {
		return nil, fault.Usage("another process already follows the pull request of {1}; end that with: "+
			"autosure stop {2}", record.ID, record.ID)
	}
	address, err := remote.PrepareFollowing(ctx, s.Project, record, options)
	if err != nil {
		return nil, err
	}
	request.Run, request.Events = string(record.ID), []run.Event{run.Follow{URL: address}}
	return func(tx *state.Tx) (result, error) {
		done, err := s.deliver(cfg, request)(tx)
		done.reply = fact.Lines(said, done.reply)
		done.then = func() { s.follow(record.ID, request.Unfollowed) }
		return done, err
	}, nil
}

// takeUpFollowing goes on with the pull requests that a person had this checkout follow.
func (s *Server) takeUpFollowing() {
	runs, err := remote.Followed(s.Project)
	s.complain(err)
	for _, id := range runs {
		s.follow(id, nil)
	}
}

// follow answers a run's pull request in the background, unless another process does. ended may be nil.
func (s *Server) follow(id state.ID, ended func(error)) {
	held, err := s.Home.FollowerLock(id).Take("")
	s.complain(err)
	if held == nil {
		return
	}
	follower := remote.Follower{
		Project: s.Project, Run: id,
		Say:    func(line string) { s.Screen.Say(id, line) },
		Paused: func() bool { return s.watcher != nil && !s.serving() },
		Host:   func() error { return s.host(id, nil) },
		Give: func(ctx context.Context, command state.CommandID, words string, event run.Event) (string, error) {
			feedback := inbox.Command{Verb: inbox.Feedback, Run: string(id), Text: words}
			record, err := s.Do(ctx, Request{Command: feedback, ID: command, Events: []run.Event{event}})
			return record.Reply, err
		},
	}
	s.spawn(func() {
		ending, err := follower.Follow(s.life)
		held.Release(true)
		if ending != "" {
			s.Screen.Say(id, ending)
		}
		if err != nil && !errors.Is(err, remote.ErrStopped) {
			err = fact.Error("the pull request is no longer followed: {1}\nGo on with: autosure pr --follow {2}",
				err, id)
			told := fact.OfError(err).In(s.languageFor(string(id), ""))
			s.notifier.Send(notify.Message{Event: "block", Run: string(id), Text: told})
			if ended == nil {
				s.Screen.Say(id, err.Error())
			}
		}
		if ended != nil {
			ended(err)
		}
	})
}
