package harness

import (
	"context"
	"fmt"
	"strings"

	"github.com/autosure/autosure/harness/loop"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

func (s *Server) stop(request Request) effect {
	return func(tx *state.Tx) (result, error) {
		run, others, err := s.runToStop(tx, request.Run)
		if err != nil || run == nil {
			return result{reply: "Nothing is running."}, err
		}
		if !run.Active() {
			run.Recovery, run.Messages = state.Recovery{}, nil
			return result{reply: fmt.Sprintf("%s is not running: it has %s.", run.ID, run.Status), run: run}, nil
		}
		reply := fmt.Sprintf("Stopping %s.", run.ID)
		if waiting := len(run.Messages); waiting > 0 {
			reply += fmt.Sprintf(" That withdraws %s.", state.Count(waiting, "unanswered message"))
		}
		if len(others) > 0 {
			reply += " Still running: " + strings.Join(others, ", ") + "."
		}
		loop.Stop(run)
		// Words in front of a stop are no reason to start a turn. They stay in the command's record.
		return result{reply: reply, run: run, hosted: true}, nil
	}
}

// runToStop gives the named run, or else the latest that is at work on this machine, or else the
// latest. It also names the others that are at work.
func (s *Server) runToStop(tx *state.Tx, typed string) (chosen *state.Run, others []string, err error) {
	recent, err := tx.Recent()
	if err != nil || len(recent) == 0 && typed == "" {
		return nil, nil, err
	}
	named, err := tx.Find(typed)
	if err != nil || typed != "" {
		return &named, nil, err
	}
	unfinished := map[state.ID]bool{}
	for _, id := range s.Home.Unfinished() {
		unfinished[id] = true
	}
	for _, id := range recent {
		if !unfinished[id] {
			continue
		}
		switch run, err := tx.Run(id); {
		case err != nil:
			return nil, nil, err
		case !run.Active() || run.Halt.Reason == state.StopRequested && !run.Busy():
		case chosen == nil:
			chosen = &run
		default:
			others = append(others, string(id))
		}
	}
	if chosen == nil {
		chosen = &named
	}
	return chosen, others, nil
}

func (s *Server) resume(ctx context.Context, request Request) (effect, error) {
	cfg, err := s.Config()
	if err != nil {
		return nil, err
	}
	var message effect
	if request.Text != "" && request.Run == "" && s.paused() {
		if message, err = s.converse(ctx, cfg, request); err != nil {
			return nil, err
		}
	}
	wake := func() { s.Home.WatcherSeat().Wake() }
	return func(tx *state.Tx) (result, error) {
		watcher, err := tx.Watcher(s.Home)
		if err != nil {
			return result{}, err
		}
		run, err := tx.Find(request.Run)
		if err != nil {
			return result{}, err
		}
		if watcher.Denials > 0 && (watcher.Paused() || request.File == "") {
			tx.PutWatcher(s.Home, state.Watcher{})
		}
		if message != nil {
			done, err := message(tx)
			done.reply, done.then = "The watcher goes on. "+done.reply, wake
			return done, err
		}
		// Lifting the pause is no request to try the denied instruction again.
		if watcher.Paused() && request.Run == "" && request.Options.Empty() {
			done := result{reply: "The watcher goes on.", then: wake}
			if _, known, _ := s.Home.Local(run); known && loop.Release(&run) {
				done.run, done.hosted = &run, true
			}
			return done, nil
		}
		done := result{reply: fmt.Sprintf("%s goes on.", run.ID), run: &run, hosted: true, then: wake}
		opts, err := s.reconfigure(tx, &done, request, cfg)
		if err != nil {
			return result{}, err
		}
		if request.Text != "" {
			err = loop.Send(&run, request.ID)
		}
		if err == nil {
			err = loop.Resume(tx, &run, opts, request.Options.Values.Rounds)
		}
		if err == nil && cfg.Mode == config.Lite && run.Loop.Active && run.Loop.Target != 1 {
			err = errLite
		}
		return done, err
	}, nil
}
