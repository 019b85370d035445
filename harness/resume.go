package harness

import (
	"context"

	"github.com/autosure/autosure/harness/loop"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
)

// resume lifts the watcher's pause, takes a run up again, or both.
func (s *Server) resume(ctx context.Context, cfg config.Config, request Request) (effect, error) {
	_, named, err := s.Find(request.Run)
	if err != nil {
		return nil, err
	}
	if err := s.Journal.SkipAbsentAttempts(named.ID); err != nil {
		return nil, err
	}
	paused, err := s.paused()
	if err != nil {
		return nil, err
	}
	var message effect
	if request.Text != "" && request.Run == "" && request.File != "" && paused {
		message, err = s.converse(ctx, cfg, request)
		if err != nil {
			return nil, err
		}
	}
	return func(tx *state.Tx) (done result, err error) {
		watcher, err := tx.Watcher(s.Home)
		if err != nil {
			return done, err
		}
		record, err := tx.Find(request.Run)
		if err != nil {
			return done, err
		}
		if watcher.Denials > 0 && (watcher.Paused() || request.File == "") {
			tx.PutWatcher(s.Home, state.Watcher{})
		}
		switch {
		case message != nil:
			done, err = message(tx)
			done.reply = fact.Join(fact.Of("The watcher goes on."), done.reply)
		case watcher.Paused() && request.Run == "" && request.Text == "" && request.Options.Empty():
			done, err = s.release(tx, record)
		default:
			done, err = s.takeUpAgain(tx, cfg, record, request)
		}
		done.then = func() { s.Home.WatcherLock().Wake() }
		return done, err
	}, nil
}

// release lets the messages that waited have their turns. Lifting the pause is no request to try the denied
// instruction again.
func (s *Server) release(tx *state.Tx, record state.Run) (done result, err error) {
	if _, known, _ := s.Home.Local(record); known && !record.Active() && len(record.Messages) > 0 {
		done, err = s.apply(tx, run.State{Run: record}, run.Release{})
	}
	done.reply = fact.Of("The watcher goes on.")
	return done, err
}

func (s *Server) takeUpAgain(tx *state.Tx, cfg config.Config, record state.Run, request Request) (result, error) {
	local, _, err := OptionsOf(s.Project, tx.View, record, cfg)
	if err != nil {
		return result{}, err
	}
	resume, err := loop.Resumption(s.Project, tx.View, record, local)
	if err != nil {
		return result{}, err
	}
	resume.Rounds = request.Options.Values.Rounds
	var events []run.Event
	if request.Text != "" {
		events = append(events, run.Message{Command: request.ID})
	}
	events = append(append(events, resume), request.Events...)
	done, err := s.goOn(tx, cfg, record, request, events...)
	if err == nil && cfg.Mode == config.Lite && done.run.Phase == state.Looping && done.run.Loop.Target != 1 {
		err = errLite
	}
	return done, err
}
