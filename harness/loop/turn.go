package loop

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/state"
)

const maxTools = 20

// turns plays a round's first turn and its resumes, and leaves in a.action what is to follow.
func (s *slot) turns(ctx context.Context, a *attempt) (err error) {
	monitor := recovery.NewMonitor(s.desk.Dir, s.desk.Tmp)
	event := recovery.Event{Kind: recovery.NewRound}
	if a.message != nil && a.message.Resume != "" {
		event.Kind = recovery.WaitEnded // the person's turn began the round, and this is its first resume
	}
	for {
		if a.action, err = s.step(event, a); err != nil {
			return err
		}
		switch a.action.Kind {
		case recovery.Wait:
			event = recovery.Event{Kind: recovery.WaitEnded}
			if s.wait(ctx, a) {
				continue
			}
		case recovery.Launch:
			launched, err := s.launch(ctx, a, monitor)
			if err != nil {
				return err
			}
			if a.lost {
				a.action = recovery.Action{Kind: recovery.FailRound}
				a.finding.Cause, a.finding.Error = state.Cause(state.WorkspaceGone), workspace.ErrGone.Error()
				return s.withdraw()
			}
			if cause := a.finding.Cause; launched && cause != state.CauseCanceled {
				streams := s.agentOf(a).Info().Name != "command"
				event = recovery.Event{Kind: recovery.TurnEnded, Cause: cause, ResetAt: a.outcome.ResetAt, Silent: streams && !a.outcome.SawOutput}
				continue
			}
		default:
			return nil
		}
		a.action = recovery.Action{Kind: recovery.Halt}
		return s.withdraw()
	}
}

// withdraw tells recovery that the slot has no turn in flight or waiting.
func (s *slot) withdraw() error {
	if slots := s.current().Recovery.Slots; s.n >= len(slots) || !slots[s.n].Probe && slots[s.n].Resume == "" {
		return nil
	}
	return s.note(state.EventProgress, "a turn was called off", func(run *state.Run) {
		if s.n < len(run.Recovery.Slots) {
			run.Recovery.Slots[s.n].Probe, run.Recovery.Slots[s.n].Resume = false, ""
		}
	})
}

// wait sleeps until the action's time or any change, and reports whether the ticket still holds.
func (s *slot) wait(ctx context.Context, a *attempt) bool {
	changed := s.next()
	if waits := s.current().Recovery; s.valid(a.ticket, !a.round.Started.IsZero()) && !reflect.DeepEqual(waits, state.Recovery{}) {
		s.board.set(s.place(a), "waiting until "+state.Clock(a.action.Until, time.Now())+" ("+string(a.action.Reason)+")")
		sleep, wake := context.WithCancel(ctx)
		defer wake()
		go func() {
			select {
			case <-changed:
				wake()
			case <-sleep.Done():
			}
		}()
		_ = recovery.SleepUntil(sleep, a.action.Until)
	}
	return ctx.Err() == nil && s.valid(a.ticket, !a.round.Started.IsZero())
}

func (s *slot) agentIndex(a *attempt) int {
	if a.action.Fallback {
		return 1
	}
	return 0
}

func (s *slot) agentOf(a *attempt) agent.Agent { return s.agents[s.agentIndex(a)] }

// launch runs one turn, unless a person has overruled it in the meantime, and takes the snapshot.
func (s *slot) launch(ctx context.Context, a *attempt, monitor *recovery.Monitor) (launched bool, err error) {
	if s.host.Pool.agents.enter(ctx) != nil {
		return false, nil
	}
	defer s.host.Pool.agents.leave()
	begun := !a.round.Started.IsZero()
	if !begun {
		if err := s.lay(ctx, a); err != nil {
			return false, err
		}
	}
	s.host.Yield(ctx)
	if err := cmp.Or(s.poll(ctx), s.refresh()); err != nil || ctx.Err() != nil || !s.valid(a.ticket, begun) {
		return false, err
	}
	if !begun {
		if err := s.open(a); err != nil {
			return false, err
		}
	}
	turn, err := s.turnFor(a)
	if err != nil {
		return false, err
	}
	s.converse(ctx, a, monitor, turn)
	if cause := a.outcome.Cause; cause != "" && cause != state.CauseCanceled {
		if err := s.desk.CheckRoom(); err != nil {
			return true, err
		}
	}
	snapshot, err := s.desk.Snapshot(context.WithoutCancel(ctx))
	if errors.Is(err, workspace.ErrGone) {
		// The next round builds it again. Whatever this one did is gone with it.
		snapshot.Tree, s.desk.installed, a.lost = a.start, "", true
	} else if err != nil {
		return true, err
	}
	a.undone = append(a.undone, snapshot.Undone...)
	a.tree, a.ignored = snapshot.Tree, append(a.ignored, snapshot.Ignored...)
	a.finding = monitor.Conclude(a.outcome, a.tree != a.start, s.cfg.Recovery.ResumeNonAction)
	a.digest()
	return true, nil
}

// open numbers the round, and marks the workspace as holding work that is not saved yet.
func (s *slot) open(a *attempt) error {
	a.round.Started = time.Now().UTC()
	if a.message != nil && a.message.Demo > 0 {
		return nil
	}
	a.round.N = s.number()
	if a.item != nil && a.item.N != s.lastItem {
		// Each task starts with a clear head.
		s.conversations, s.lastItem = [2]state.Conversation{}, a.item.N
	}
	return s.desk.Mark(mark{s.current().Key(), a.round.N, a.round.From}.String())
}
