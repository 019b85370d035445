package harness

import (
	"cmp"
	"context"
	"strings"

	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/loop"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
)

// converse plans what goes on in the latest conversation: a message, more rounds, or both.
func (s *Server) converse(ctx context.Context, cfg config.Config, request Request) (effect, error) {
	if cfg.Mode == config.Lite && (request.Verb == inbox.Continue || request.Verb == inbox.Demo) {
		return nil, errLite
	}
	var events []run.Event
	if request.Text != "" {
		events = append(events, run.Message{Command: request.ID})
	}
	switch request.Verb {
	case inbox.Demo:
		events = append(events, run.Demonstrate{})
	case inbox.Continue:
		rounds := config.Rounds(cmp.Or(request.Rounds, inbox.Unlimited))
		events = append(events, run.Continue{Rounds: rounds, Command: request.line()})
	default:
	}
	id, opts, err := s.conversationFor(cfg, request)
	if err != nil {
		return nil, err
	}
	if id != "" {
		return func(tx *state.Tx) (result, error) {
			record, err := tx.Run(id)
			if err != nil {
				return result{}, err
			}
			return s.goOn(tx, cfg, record, request, events...)
		}, nil
	}
	goal := strings.TrimSpace(request.Text)
	draft, err := loop.Prepare(ctx, s.Project, cmp.Or(goal, state.DefaultGoal("").String()), opts)
	if err != nil {
		return nil, err
	}
	return s.open(draft, cfg, append([]run.Event{run.Start{Chat: true, NoGoal: goal == ""}}, events...)...), nil
}

// conversationFor gives the run that a command continues, or else the options of the one that it starts.
func (s *Server) conversationFor(cfg config.Config, request Request) (state.ID, config.Options, error) {
	opts := s.optionsFor(cfg.Run, request)
	view, err := s.Journal.View()
	if err != nil {
		return "", opts, err
	}
	recent, err := view.Recent()
	if err != nil {
		return "", opts, err
	}
	refusal := fault.Usage("there is no run to continue; send a message first, or start one with: /autosure 5 GOAL")
	named := request.Run != ""
	if len(recent) > 0 || named {
		record, err := view.Find(request.Run)
		if err != nil {
			return "", opts, err
		}
		local, known, err := s.Home.Local(record)
		if err != nil {
			return "", opts, err
		}
		here, ended := known && local.Checkout == s.Repo.Root, !record.Active()
		denied := ended && record.Reason == state.Reason(state.CausePermission)
		switch {
		case !here:
			refusal = fault.Usage("{1} began in another checkout; look at it, then take it up here with: "+
				"autosure resume {2}", record.ID, record.ID)
		case denied && (record.Chat || request.Text == ""):
			// The next instruction must not inherit the one that was denied, so it begins a run with the same checks.
			refusal = fault.Usage("{1} is blocked by a denial; grant what it needs, then: autosure resume {2}",
				record.ID, record.ID)
			opts = opts.WithChecksOf(s.optionsFor(local.Options, request))
		case record.NoGoal && local.Options.Session == "" && request.Verb != inbox.Demo: // only a demonstration has run
		case request.Verb == inbox.Continue && local.Options.Batch() && record.Batch.Total > 0 &&
			record.Batch.Pending() == 0:
			refusal = fault.Usage("{1} has no task left to do; try any that failed or were skipped again with: "+
				"autosure resume {2}", record.ID, record.ID)
		case opts.Session != "" && opts.Session != local.Options.Session:
		case request.Text != "" && ended && !record.Rehearsed:
			refusal = fault.Usage("{1} ended before its first round, so it has no conversation; "+
				"start a new run", record.ID)
		case request.Text != "" && ended && local.Options.Batch() && request.Run == "" &&
			record.Status != state.Blocked:
		default:
			return record.ID, opts, nil
		}
		// A message for the latest run begins a new one where that cannot take it, whether it is named or not.
		named = named && (!here || request.Verb != inbox.Message || record.ID != recent[0])
	}
	if named || request.Text == "" && request.Verb != inbox.Demo && opts.Session == "" {
		return "", opts, refusal
	}
	return "", opts, nil
}

// usage words a refusal that names a run.
