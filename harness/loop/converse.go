package loop

import (
	"cmp"
	"context"
	"strings"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
)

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
