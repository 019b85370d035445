package agent_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/internal/scripted"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
)

// replayer stands in for a CLI. It plays the next of $SCENARIOS among lines that no adapter knows,
// and where the capture was cut off from outside (124) it sleeps as the real one did.
const replayer = `#!/bin/sh
cd "$CAPTURES"
printf '%s\n' "$*" >args
case $0 in */claude) head -n 1 >stdin ;; *) cat >stdin ;; esac
echo >>starts
name=$(echo $SCENARIOS | cut -d ' ' -f $(($(wc -l <starts))))
echo 'not JSON'; echo '{"type":"from_a_later_version","message":[1],"usage":"none"}'
cat "$name"; [ ! -f "$name.stderr" ] || cat "$name.stderr" >&2
code=$(cat "$name.exit" 2>/dev/null || echo 0)
[ "$code" != 124 ] || exec sleep 600
exit "$code"
`

// replay puts the replayer on an otherwise empty PATH and HOME under the name of a CLI.
func replay(t *testing.T, options agent.Options) (*rig, func(agent.Turn, ...string) agent.Outcome) {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", options.Name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	testrepo.Write(t, dir, testrepo.Files{options.Name: replayer})
	scripted.Enter(t, []string{
		"PATH=" + dir + ":/usr/bin:/bin", "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "CAPTURES=" + dir,
	})
	b := newRig(t, options)
	return b, func(turn agent.Turn, scenarios ...string) agent.Outcome {
		os.Remove(filepath.Join(dir, "starts"))
		turn.Env = append(os.Environ(), "SCENARIOS="+strings.Join(scenarios, " "))
		return b.run(turn)
	}
}

// received gives the "args" or "stdin" of the replayer's last start.
func received(t *testing.T, what string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(os.Getenv("CAPTURES"), what))
	if err != nil {
		t.Fatal(err)
	}
	var prompt struct{ Message struct{ Content string } }
	if json.Unmarshal(data, &prompt) == nil { // as Claude Code gets it
		return prompt.Message.Content
	}
	return string(data)
}

func TestCapturedCauses(t *testing.T) {
	for cli, causes := range map[string]map[state.Cause]string{
		"claude": {
			"":                   "success 429-recover denied empty-reply shell-eacces sigterm-resume",
			state.CauseAuth:      "401 401-default-retries no-key",
			state.CauseRateLimit: "429 429usage-oauth", state.CauseOverload: "500 529 conn-refused",
			state.CauseBilling: "billing",
			state.CauseContext: "context context-resumed", state.CauseTimeout: "hang-idle-timeout",
			state.CauseBudget: "max-budget",
			state.CauseAgent:  "max-turns root-bypass sigint sigterm",
		},
		"codex": {
			"": "success 429-recover denied long-tool shell-eacces", state.CauseAuth: "401 no-key",
			state.CauseBilling:   "billing",
			state.CauseRateLimit: "429 429usage stream-429", state.CauseOverload: "500 529 stream-cut",
			state.CauseContext: "context",
			state.CauseTimeout: "hang-idle-timeout", state.CauseAgent: "max-tokens sigterm",
		},
		"opencode": {
			"": "success outside shell-eacces", state.CauseAuth: "401", state.CauseRateLimit: "429",
			state.CauseContext:  "context",
			state.CauseOverload: "500-retry-after 529-retry-after", state.CausePermission: "denied",
			state.CauseAgent: "sigterm",
		},
		"gemini": {
			"": "success denied outside shell-eacces", state.CauseAuth: "401 no-key",
			state.CauseRateLimit: "429 429long 429usage",
			state.CauseOverload:  "500 529", state.CauseContext: "context", state.CauseAgent: "empty-reply sigterm",
		},
		"openclaw": {
			"": "exec-success gateway-success", state.CauseAuth: "exec-401 gateway-401 gateway-after-401",
			state.CauseTimeout:   "exec-hang",
			state.CauseRateLimit: "429 exec-429usage", state.CauseOverload: "500 529 gateway-down",
			state.CauseContext: "exec-context gateway-context", state.CauseAgent: "gateway-sigterm",
		},
	} {
		t.Run(cli, func(t *testing.T) {
			_, play := replay(t, agent.Options{Name: cli})
			for cause, scenarios := range causes {
				for scenario := range strings.FieldsSeq(scenarios) {
					out := play(agent.Turn{Timeout: time.Minute}, scenario)
					if out.Cause != cause || (out.Error == "") != (cause == "") {
						t.Errorf("%s: cause %q with error %q, want %q", scenario, out.Cause, out.Error, cause)
					}
				}
			}
		})
	}
}

func TestCapturedSuccess(t *testing.T) {
	for _, c := range []struct {
		cli, scenario, id string
		cost              float64
	}{
		{"claude", "success", "66f4aa28-096b-4fb2-b377-3dd7c1ace466", 0.0024},
		{"codex", "success", "01a2d4f4-0355-7262-894c-351b5d5558ad", 0},
		{"opencode", "success", "ses_d2b0a48a1ffecpbIo0fdR7YaI7", 0.0018},
		{"gemini", "success", "af087dcf-2a4b-4cc0-a898-53e49d5592be", 0},
		{"openclaw", "exec-success", "", 0.0018},
		{"openclaw", "gateway-success", "aaaaaaaa-0000-4000-8000-000000000001", 0.0018},
	} {
		t.Run(c.cli+"/"+c.scenario, func(t *testing.T) {
			b, play := replay(t, agent.Options{Name: c.cli})
			goal := strings.Repeat("a long goal ", 25_000)
			out := play(agent.Turn{Prompt: goal}, c.scenario)
			if out.Summary != "Done." || out.Claim != "" || out.Question || !out.SawOutput ||
				out.Conversation.ID != c.id {
				t.Errorf("outcome %+v", out)
			}
			if out.Usage.Tokens != 360 || c.cost == 0 && out.Usage.Cost != nil ||
				c.cost != 0 && !costs(out.Usage.Cost, c.cost) {
				t.Errorf("usage %+v, want 360 tokens and cost %v", out.Usage, c.cost)
			}
			if strings.Contains(received(t, "args"), "a long goal") {
				t.Error("the prompt was an argument")
			}
			if c.cli == "openclaw" { // its prompt is a file, and its tool calls are in its transcript
				return
			}
			if received(t, "stdin") != goal {
				t.Error("stdin is not the prompt")
			}
			ends := b.seen(agent.ToolEnd)
			if len(b.seen(agent.Started)) != 1 || len(b.seen(agent.ToolStart)) != 2 || len(ends) != 2 ||
				len(out.Tools) != 2 ||
				ends[0].Path != "/project/hello.txt" || !ends[0].Edits || ends[1].Command != "sh noexec.sh > cmd.txt" ||
				ends[1].Failed {
				t.Errorf("events %+v", b.events)
			}
		})
	}
}

func TestCapturedRefusals(t *testing.T) {
	for cli, denials := range map[string]int{"claude": 2, "codex": 1, "opencode": 1, "gemini": 2} {
		t.Run(cli, func(t *testing.T) {
			b, play := replay(t, agent.Options{Name: cli})
			play(agent.Turn{}, "denied")
			if len(b.seen(agent.Denied)) != denials || len(b.seen(agent.ToolEnd)) != 0 {
				t.Errorf("want %d denials and no other end of a tool: %+v", denials, b.events)
			}
			play(agent.Turn{}, "shell-eacces")
			ends := b.seen(agent.ToolEnd)
			if len(ends) != 1 || !ends[0].Failed || ends[0].Command != "./noexec.sh" ||
				!strings.Contains(ends[0].Text, "Permission denied") {
				t.Errorf("want one failed command: %+v", b.events)
			}
		})
	}
}

func TestCapturedResetTimes(t *testing.T) {
	for cli, scenario := range map[string]string{"gemini": "429long", "openclaw": "exec-429usage"} {
		t.Run(cli, func(t *testing.T) {
			_, play := replay(t, agent.Options{Name: cli})
			earliest := time.Now().Add(time.Hour)
			if at := play(agent.Turn{}, scenario).ResetAt; at.Before(earliest) || at.After(time.Now().Add(time.Hour)) {
				t.Errorf("resets at %v, want in an hour", at)
			}
		})
	}
	_, play := replay(t, agent.Options{Name: "claude"})
	if at := play(agent.Turn{}, "429usage-oauth").ResetAt; at.Unix() != 1798872667 {
		t.Errorf("a subscription's limit resets at %v", at)
	}
	if at := play(agent.Turn{}, "429").ResetAt; !at.IsZero() {
		t.Errorf("a limit without a time resets at %v", at)
	}
}

func TestCodexSleepingOnALimitIsNoStall(t *testing.T) {
	_, play := replay(t, agent.Options{Name: "codex"})
	if out := play(agent.Turn{Stall: 2 * time.Second}, "429long"); out.Cause != state.CauseRateLimit {
		t.Errorf("outcome %+v", out)
	}
}

func TestUnknownConversationStartsAfresh(t *testing.T) {
	const gone = "11111111-2222-4333-8444-555555555555"
	for _, cli := range []string{"claude", "codex", "opencode", "gemini"} {
		t.Run(cli, func(t *testing.T) {
			_, play := replay(t, agent.Options{Name: cli})
			turn := agent.Turn{Prompt: "go on", FreshPrompt: "the goal",
				Conversation: state.Conversation{Agent: cli, ID: gone}}
			out := play(turn, "resume-unknown", "success")
			if !out.Restarted || out.Cause != "" || out.Conversation.ID == gone || out.Usage.Tokens != 360 {
				t.Errorf("outcome %+v", out)
			}
			if received(t, "stdin") != "the goal" || strings.Contains(received(t, "args"), gone) {
				t.Errorf("second start: %s with %q", received(t, "args"), received(t, "stdin"))
			}
			turn.Conversation.Agent = "another"
			play(turn, "success")
			if received(t, "stdin") != "the goal" || strings.Contains(received(t, "args"), gone) {
				t.Error("another agent's conversation was continued")
			}
		})
	}
}

func TestClaudeUsageIsPerTurn(t *testing.T) {
	b, play := replay(t, agent.Options{Name: "claude"})
	first := play(agent.Turn{}, "success")
	if early := b.seen(agent.Usage); len(early) != 4 || early[0].Usage.Tokens != 101 {
		t.Errorf("want usage after each model call: %+v", early)
	}
	for name, conversation := range map[string]state.Conversation{"ours": first.Conversation,
		"joined late": {ID: first.Conversation.ID}} {
		got := play(agent.Turn{Conversation: conversation}, "resume").Usage
		if got.Tokens != 120 || !costs(got.Cost, 0.0008) {
			t.Errorf("%s: usage %+v", name, got)
		}
	}
	if got := play(agent.Turn{}, "sigterm").Usage; got.Tokens != 101 || got.Cost != nil {
		t.Errorf("a turn that was cut off: usage %+v", got)
	}
}

func TestCacheTokensCount(t *testing.T) {
	for cli, capture := range map[string]string{
		"claude": `{"type":"result","usage":{"input_tokens":1,"output_tokens":20,` +
			`"cache_read_input_tokens":300,"cache_creation_input_tokens":4000}}`,
		"codex": `{"type":"turn.completed",` +
			`"usage":{"input_tokens":4301,"cached_input_tokens":300,"output_tokens":20}}`,
		"opencode": `{"type":"step_finish","part":{"reason":"stop","cost":0,` +
			`"tokens":{"input":1,"output":15,"reasoning":5,"cache":{"read":300,"write":4000}}}}`,
		"openclaw": `{"status":"ok","usage":{"input":1,"output":20,"cacheRead":300,"cacheWrite":4000}}`,
	} {
		t.Run(cli, func(t *testing.T) {
			_, play := replay(t, agent.Options{Name: cli})
			testrepo.Write(t, os.Getenv("CAPTURES"), testrepo.Files{"cached": capture})
			if got := play(agent.Turn{}, "cached").Usage; got.Tokens != 4321 || got.Cost != nil {
				t.Errorf("usage %+v, want 4321 tokens at an unknown cost", got)
			}
		})
	}
}

func TestCodexTotalsWithoutATranscript(t *testing.T) {
	_, play := replay(t, agent.Options{Name: "codex"})
	first := play(agent.Turn{}, "success")
	if got := play(agent.Turn{Conversation: first.Conversation}, "resume").Usage.Tokens; got != 120 {
		t.Errorf("a resume used %d tokens, want 120", got)
	}
	overflowed := state.Conversation{ID: "01a2d4f6-40c3-78c1-b6fa-139921abf159", Total: state.Usage{Tokens: 360}}
	if got := play(agent.Turn{Conversation: overflowed}, "context-then-resume").Usage.Tokens; got != 240 {
		t.Errorf("after the count restarted a turn used %d tokens, want 240", got)
	}
}

func TestExactlyOneSandbox(t *testing.T) {
	for cli, flags := range map[string][2]string{
		"claude": {`"enabled":true`, `"enabled":false`},
		"codex":  {"--sandbox workspace-write", "--sandbox danger-full-access"},
	} {
		t.Run(cli, func(t *testing.T) {
			b, play := replay(t, agent.Options{Name: cli})
			for i, fenced := range []bool{false, true} {
				var err error
				b.agent, err = agent.New(agent.Options{Name: cli, Fenced: fenced, Model: "m1",
					Args: []string{"--extra"}})
				if err != nil {
					t.Fatal(err)
				}
				play(agent.Turn{}, "success")
				args := received(t, "args")
				if !strings.Contains(args, flags[i]) || !strings.Contains(args, "--model m1 --extra") {
					t.Errorf("fenced %v: %s", fenced, args)
				}
			}
		})
	}
}
