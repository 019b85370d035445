package agent_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/state"
)

const fakeACPVariable = "FAKE_ACP_AGENT"

// serveFakeACP is a small ACP agent that does what its prompt names. It knows one session.
func serveFakeACP() {
	input := json.NewDecoder(os.Stdin)
	send := func(fields string) { fmt.Fprintf(os.Stdout, `{"jsonrpc":"2.0",%s}`+"\n", fields) }
	update := func(kind, fields string) {
		send(`"method":"session/update","params":{"sessionId":"s1","update":{"sessionUpdate":"` + kind + `",` + fields +
			`}}`)
	}
	say := func(text string) { update("agent_message_chunk", `"content":{"type":"text","text":"`+text+`"}`) }
	total := "0.25"
	for {
		var request struct {
			ID     json.RawMessage
			Method string
			Params struct {
				SessionID string
				Prompt    []struct{ Text string }
			}
		}
		if input.Decode(&request) != nil {
			return
		}
		answer := `"result":{"protocolVersion":1,"agentCapabilities":{"loadSession":true},` +
			`"sessionId":"s1","stopReason":"end_turn"}`
		switch prompt := fmt.Sprint(request.Params.Prompt); {
		case request.Method == "session/load" && request.Params.SessionID != "s1":
			answer = `"error":{"code":-32002,"message":"no such session"}`
		case request.Method == "session/load":
			total = "0.75"
			for range 5000 {
				say("from the past ")
			}
		case strings.Contains(prompt, "crash"):
			fmt.Fprintln(os.Stderr, "the model is overloaded")
			os.Exit(1)
		case strings.Contains(prompt, "limit"):
			answer = `"error":{"code":-32603,"message":"Internal error","data":{"details":"rate limit, retry in 5m"}}`
		case request.Method == "session/prompt":
			send(`"id":"p","method":"session/request_permission","params":{"sessionId":"s1",` +
				`"toolCall":{"toolCallId":"t","kind":"edit","locations":[{"path":"` + request.Params.Prompt[0].Text +
				`"}]},` +
				`"options":[{"optionId":"always","kind":"allow_always"},` +
				`{"optionId":"yes","kind":"allow_once"},{"optionId":"no","kind":"reject_once"}]}`)
			var reply struct {
				Result struct{ Outcome struct{ OptionID string } }
			}
			_ = input.Decode(&reply) // the test sees an empty choice
			update("tool_call_update", `"toolCallId":"t","status":"completed"`)
			update("from_a_later_version", `"content":7`)
			update("usage_update", `"cost":{"amount":`+total+`,"currency":"USD"}`)
			say("You said ")
			say(reply.Result.Outcome.OptionID + `.\nAUTOSURE: done`)
		}
		send(`"id":` + string(request.ID) + "," + answer)
	}
}

func TestACP(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	b := newRig(t, agent.Options{Name: "acp:" + fakeACPVariable + "=1 '" + self + "'"})
	first := b.run(agent.Turn{Prompt: "inside.txt"})
	if first.Summary != "You said yes." || first.Claim != state.ClaimDone || first.Conversation.ID != "s1" ||
		!costs(first.Usage.Cost, 0.25) || len(b.seen(agent.ToolEnd)) != 1 {
		t.Errorf("first turn: %+v", first)
	}
	out := b.run(agent.Turn{Prompt: "/outside.txt", Conversation: first.Conversation})
	if out.Summary != "You said no." || out.Restarted || !costs(out.Usage.Cost, 0.5) ||
		len(b.seen(agent.Denied)) != 1 || len(b.seen(agent.Text)) != 1 {
		t.Errorf("second turn: %+v", out)
	}
	out = b.run(agent.Turn{Prompt: "crash", FreshPrompt: "a.txt", Conversation: state.Conversation{ID: "gone"}})
	if !out.Restarted || out.Claim != state.ClaimDone {
		t.Errorf("unknown conversation: %+v", out)
	}
	if out := b.run(agent.Turn{Prompt: "limit"}); out.Cause != state.CauseRateLimit || out.ResetAt.IsZero() {
		t.Errorf("rate limit: %+v", out)
	}
	if out := b.run(agent.Turn{Prompt: "crash"}); out.Cause != state.CauseOverload {
		t.Errorf("crash: %+v", out)
	}
	out = newRig(t, agent.Options{Name: "acp:./no-such-program"}).run(agent.Turn{})
	if out.Cause != state.CauseMissing {
		t.Errorf("missing program: %+v", out)
	}
}
