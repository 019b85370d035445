//go:build outside

package agent_test

import (
	"os"
	"testing"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/internal/scripted"
	"github.com/autosure/autosure/state"
)

func TestOutsideClaude(t *testing.T) {
	l := newLive(t, "claude", agent.Options{Name: "claude"})
	conversation := l.works()
	l.resumes(state.Conversation{ID: conversation.ID}) // as if it had begun before autosure came
	l.isFollowed(conversation)
	l.restarts()
	l.keepsNotes()
	stopped := l.stops()
	if stopped.Usage.Tokens != scripted.CallTokens || stopped.Usage.Cost == nil {
		t.Fatalf("usage of a stopped turn: %+v", stopped.Usage)
	}
	again := l.play(agent.Turn{Prompt: "Go on.", Conversation: stopped.Conversation}, scripted.Text("Done."))
	if !costs(again.Usage.Cost, *stopped.Usage.Cost) {
		t.Errorf("the stopped turn's one model call and the next turn's differ in cost: %+v", again)
	}
	l.fails(scripted.RateLimit, scripted.Billing, scripted.Overloaded, scripted.ContextOverflow)
	out := l.play(agent.Turn{Prompt: "Spend.", MaxCost: 0.0001}, scripted.Shell("true"))
	if out.Cause != state.CauseBudget {
		t.Errorf("over budget: %+v", out)
	}
	os.Unsetenv("ANTHROPIC_API_KEY")
	t.Setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy") // only a subscription is told when its limit ends
	l.fails(scripted.UsageLimit)
}

func TestOutsideCodex(t *testing.T) {
	l := newLive(t, "codex", agent.Options{Name: "codex"})
	conversation := l.works()
	l.resumes(state.Conversation{ID: conversation.ID}) // as if it had begun before autosure came
	l.isFollowed(conversation)
	l.restarts()
	l.keepsNotes()
	l.resumes(l.stops().Conversation)
	l.fails(scripted.RateLimit, scripted.UsageLimit, scripted.Billing, scripted.Overloaded)
	out := l.play(agent.Turn{Prompt: "Go on.", Conversation: state.Conversation{ID: "a-name"}}, scripted.Text("Done."))
	if !out.Restarted {
		t.Errorf("a conversation that is no id: %+v", out)
	}
	out = l.play(agent.Turn{Prompt: "Overflow."}, scripted.Shell("true"), scripted.Fail(scripted.ContextOverflow))
	if out.Cause != state.CauseContext || out.Usage.Tokens != scripted.CallTokens {
		t.Errorf("a turn that fails after one model call: %+v", out)
	}
}
