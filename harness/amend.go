package harness

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/autosure/autosure/harness/checkout"
	"github.com/autosure/autosure/harness/inbox"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// amend plans accept, drop and rebase.
func (s *Server) amend(cfg config.Config, request Request) (effect, error) {
	view, record, err := s.Find(request.Run)
	if err != nil {
		return nil, err
	}
	local, known, err := s.Home.Local(record)
	switch {
	case err != nil:
		return nil, err
	case !known || local.Checkout != s.Repo.Root:
		return nil, fault.Usage("{1} began in another checkout, so its commands do not run here unasked; "+
			"build on its result with: autosure run GOAL --from autosure/run/{2}", record.ID, record.ID)
	case record.Phase == state.Looping && !s.Home.RunLock(record.ID).Held():
		return nil, fault.Usage("{1} was interrupted; first end it with autosure stop {2}, "+
			"or go on with autosure resume {3}", record.ID, record.ID, record.ID)
	}
	event := run.Amend{Command: request.ID}
	if request.Verb == inbox.Rebase {
		event.Amendment.Onto, err = s.Repo.Resolve(cmp.Or(request.Onto, "HEAD"))
		if err != nil {
			return nil, err
		}
		holdsWork, err := s.Repo.IsAncestor(record.Head, event.Amendment.Onto)
		if err != nil {
			return nil, err
		}
		if record.Head != record.Base && (holdsWork || event.Amendment.Onto == record.Base) {
			reply := fact.Of("The work of {1} is on {2} already.", record.ID, cmp.Or(request.Onto, "HEAD"))
			return func(*state.Tx) (result, error) { return result{reply: reply}, nil }, nil
		}
		if request.Onto == "" {
			if err := s.refuseUncommitted(record, event.Amendment.Onto); err != nil {
				return nil, err
			}
		}
	} else {
		event, err = s.overrule(view, record, request)
		if err != nil {
			return nil, err
		}
	}
	return func(tx *state.Tx) (result, error) {
		record, err := tx.Run(record.ID)
		if err != nil {
			return result{}, err
		}
		return s.apply(tx, run.State{Run: record, Settings: run.SettingsOf(cfg, local.Options)}, event)
	}, nil
}

// refuseUncommitted keeps a rebase from making a person's uncommitted changes part of the run's work.
func (s *Server) refuseUncommitted(record state.Run, onto git.Hash) error {
	files, err := checkout.StillUncommitted(context.Background(), s.Repo, record.Base, record.Head, onto)
	if err != nil || len(files) == 0 {
		return err
	}
	return fault.Usage("the work builds on your uncommitted changes to {1}; commit them first. "+
		"If you have discarded them: autosure rebase {2} --onto HEAD", files, record.ID)
}

// overrule gives the event that accepts or drops the round which a request names.
func (s *Server) overrule(view state.View, record state.Run, request Request) (run.Amend, error) {
	round, err := view.Round(record.ID, request.Round)
	if errors.Is(err, fs.ErrNotExist) {
		err = fault.Usage("{1} has no round {2}; list them with: autosure log {3}", record.ID, request.Round, record.ID)
	}
	if err != nil {
		return run.Amend{}, err
	}
	// Once a round has been accepted, the round that did so stands for it.
	later, err := view.Rounds(record.ID, round.N+1, record.Last)
	if err != nil {
		return run.Amend{}, err
	}
	for _, other := range later {
		if other.Amendment.Accept == round.N && other.Verdict == state.Kept {
			round = other
		}
	}
	event := run.Amend{Command: request.ID, Round: round, Amendment: state.Amendment{Accept: round.N}}
	needed := round.Attempt
	if request.Verb == inbox.Drop {
		event.Amendment, needed = state.Amendment{Drop: round.N}, round.Commit
	}
	if needed != "" && !s.Repo.HasCommit(needed) {
		return event, fault.Usage("this clone lacks the commit of round {1}; do this in the clone that made it",
			round.N)
	}
	return event, nil
}
