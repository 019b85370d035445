package harness

import (
	"strings"

	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

func (s *Server) stop(request Request) effect {
	return func(tx *state.Tx) (result, error) {
		record, others, err := s.runToStop(tx, request.Run)
		if err != nil || record == nil {
			return result{reply: fact.Of("Nothing is running.")}, err
		}
		// Words in front of a stop are no reason to start a turn. They stay in the command's record.
		done, err := s.apply(tx, run.State{Run: *record}, run.Stop{})
		if len(others) > 0 {
			done.aside = fact.Of("Still running: {1}.", strings.Join(others, ", "))
		}
		return done, err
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
		record, err := tx.Run(id)
		switch {
		case err != nil:
			return nil, nil, err
		case !record.Active() || record.Outcome.Reason == state.StopRequested && !record.Busy():
		case chosen == nil:
			chosen = &record
		default:
			others = append(others, string(id))
		}
	}
	if chosen == nil {
		chosen = &named
	}
	return chosen, others, nil
}
