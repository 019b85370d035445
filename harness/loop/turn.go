package loop

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"strings"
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

func (s *slot) turnFor(a *attempt) (turn agent.Turn, err error) {
	which := s.agentIndex(a)
	if a.action.Fresh {
		s.conversations[which] = state.Conversation{}
	}
	turn = agent.Turn{
		Supervisor: s.desk.supervisor, Dir: s.desk.Dir, Env: s.desk.environ(s.place(a)),
		PromptFile: s.desk.promptFile, Conversation: s.conversations[which],
		Timeout: s.opts.RoundTimeout.D(), Stall: s.opts.StallTimeout.D(),
	}
	if s.follower != nil && which == 0 {
		turn.Follower = s.follower.Follower
	}
	if s.opts.MaxCost > 0 {
		turn.MaxCost = s.opts.MaxCost - *cmp.Or(s.current().Usage.Cost, new(0.0))
	}
	if turn.FreshPrompt, err = s.prompt(a, true); err != nil || turn.Conversation.ID == "" {
		turn.Prompt = turn.FreshPrompt
		return turn, err
	}
	turn.Prompt, err = s.prompt(a, false)
	return turn, err
}

// converse runs the agent, and books what it spends as soon as it says.
func (s *slot) converse(ctx context.Context, a *attempt, monitor *recovery.Monitor, turn agent.Turn) {
	ctx, cutOff := context.WithCancel(ctx)
	defer cutOff()
	at, which := s.place(a), s.agentIndex(a)
	var booked state.Usage
	book := func(sofar state.Usage) {
		s.spend(minus(sofar, booked))
		booked = sofar
	}
	remember := func(conversation state.Conversation) {
		if s.conversations[which] = conversation; s.n == 0 && which == 0 {
			s.noteConversation(conversation)
		}
	}
	log := s.openLog(at, "agent", turnLogLimit)
	defer log.close()
	turn.Log = log
	turn.OnEvent = func(e agent.Event) {
		switch e.Kind {
		case agent.Started:
			remember(e.Conversation)
		case agent.Usage:
			book(e.Usage)
		case agent.Text, agent.Retry:
			s.board.set(at, e.Text)
			s.intend(a.ticket, e.Text)
		default:
			s.board.set(at, e.Operation())
			// A turn is cut only when it goes on. One that ends as it passes the budget is paid for, and is judged.
			if overBudget(s.current().Usage, 0, s.opts) != "" {
				cutOff()
			}
		}
	}
	s.board.set(at, "agent")
	a.outcome = monitor.Turn(ctx, s.agentOf(a), turn)
	book(a.outcome.Usage)
	remember(a.outcome.Conversation)
	if a.outcome.Restarted {
		s.host.Say("The agent no longer knows the conversation, so this turn began a new one.")
	}
}

func (r *runner) intend(t *ticket, said string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t.intent = said
}

// digest adds what the journal keeps of the turn that has just ended.
func (a *attempt) digest() {
	round := &a.round
	a.heard = a.heard || a.outcome.SawOutput
	round.Usage = round.Usage.Plus(a.outcome.Usage)
	if summary := strings.TrimSpace(a.outcome.Summary); summary != "" {
		round.Summary = state.Opening(summary, digestLimit)
	}
	for _, tool := range a.outcome.Tools[max(0, len(a.outcome.Tools)-maxTools):] {
		round.Tools = append(round.Tools, state.Brief(tool, 200))
	}
	round.Tools = round.Tools[max(0, len(round.Tools)-maxTools):]
	for _, denial := range a.finding.Noted[:min(len(a.finding.Noted), 5)] {
		round.Denied = append(round.Denied, state.Brief(denial.Operation, 200))
	}
}
