package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/state"
)

// opencode drives `opencode run --format json`.
type opencode struct {
	program string
	Options
}

func newOpenCode(program string, options Options) adapter { return opencode{program, options} }

func (opencode) Info() Info {
	return Info{Name: "opencode", Credential: providerCredential(), StateDirs: xdgDirs("opencode"),
		ReportsTokens: true, ReportsCost: true, Converses: true}
}

func xdgDirs(name string) []string {
	return []string{
		filepath.Join(homePath("XDG_DATA_HOME", ".local", "share"), name),
		filepath.Join(homePath("XDG_STATE_HOME", ".local", "state"), name),
		filepath.Join(homePath("XDG_CACHE_HOME", ".cache"), name),
		filepath.Join(homePath("XDG_CONFIG_HOME", ".config"), name),
	}
}

// providerCredential is for agents whose settings choose among many providers.
func providerCredential() string {
	if variable := firstSet("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY", "DEEPSEEK_API_KEY"); variable != "" {
		return "API key (" + variable + "), unless its settings choose another"
	}
	return "its own login or settings"
}

// permissions refuses the paths outside the workspace that OpenCode would otherwise ask about,
// since a question that nobody answers ends its turn.
func (o opencode) permissions() []string {
	if os.Getenv("OPENCODE_PERMISSION") != "" {
		return nil
	}
	outside := map[string]string{"*": "deny"} // sorts first, and the last rule that matches wins
	if o.Fenced {
		outside["*"] = "allow" // the fence refuses the writes, and reading a library's source is ordinary work
	}
	for _, dir := range o.Writable {
		outside[filepath.Join(dir, "*")] = "allow"
	}
	rules, _ := json.Marshal(map[string]map[string]string{"external_directory": outside}) // strings always encode
	return []string{"OPENCODE_PERMISSION=" + string(rules)}
}

func (o opencode) play(ctx context.Context, a *attempt) {
	conversation := option("--session", a.Conversation.ID)
	if conversation == nil {
		conversation = []string{"--title", "autosure"} // saves the model call that would invent one
	}
	argv := slices.Concat([]string{o.program, "run", "--pure", "--format", "json"}, conversation, option("--model", o.Model), o.Args)
	stream := &opencodeStream{attempt: a}
	end := a.run(ctx, launch{argv: argv, env: o.permissions(), stdout: events(stream.read)})
	a.unknownConversation = !a.out.SawOutput && strings.Contains(end.stderr, "Session not found")
	switch {
	case a.out.Cause != "", end.code == 0 && stream.reason == "stop":
	case end.code == 0 && stream.denial != "":
		a.fail(state.CausePermission, stream.denial)
	case end.code == 0 && stream.reason != "":
		a.fail(state.CauseAgent, "the model's answer ended early: "+stream.reason)
	default:
		a.died(end)
	}
}

type opencodeEvent struct {
	Type, SessionID string
	Part            struct {
		Text, Tool, CallID, Reason string
		Cost                       *float64
		Tokens                     struct {
			Total, Input, Output, Reasoning int64
			Cache                           struct{ Read, Write int64 }
		}
		State struct {
			Status, Output, Error string
			Input                 toolInput
			Metadata              struct{ Exit int }
		}
	}
	Error struct {
		Name string
		Data struct {
			Message, ResponseBody string
			StatusCode            int
			ResponseHeaders       map[string]string
		}
	}
}

// opencodeStream has no result event to wait for: a turn has succeeded if its last step says "stop".
type opencodeStream struct {
	*attempt
	reason string // why the last step ended
	denial string // why the last tool call was refused, if it was
}

func (s *opencodeStream) read(e opencodeEvent) {
	s.started(e.SessionID)
	switch part := e.Part; e.Type {
	case "step_start":
		s.out.SawOutput = true
	case "text":
		s.said(part.Text)
	case "tool_use":
		s.toolStarted(part.CallID, part.State.Input.call(part.Tool))
		s.denial = ""
		if refusal := part.State.Error; strings.HasPrefix(refusal, "The user rejected permission") || strings.HasPrefix(refusal, "The user has specified a rule") {
			s.denial, _, _ = strings.Cut(refusal, " Here are some")
			s.toolDenied(part.CallID, s.denial)
		}
		s.toolEnded(part.CallID, part.State.Status == "error" || part.State.Metadata.Exit != 0, cmp.Or(part.State.Error, part.State.Output))
	case "step_finish":
		t := part.Tokens
		step := state.Usage{Tokens: max(t.Total, t.Input+t.Output+t.Reasoning+t.Cache.Read+t.Cache.Write), Cost: priced(part.Cost)}
		s.spent(s.out.Usage.Plus(step))
		if s.reason = part.Reason; s.reason == "stop" {
			s.fail("", "") // it compacted its way past an overflow
		}
	case "error":
		s.failed(e)
	}
}

// priced treats a cost of zero as unknown: that is what a CLI reports for a model that it has no price for.
func priced(cost *float64) *float64 {
	if cost == nil || *cost <= 0 {
		return nil
	}
	return cost
}

func (s *opencodeStream) failed(e opencodeEvent) {
	data := e.Error.Data
	message := cmp.Or(data.Message, e.Error.Name)
	switch e.Error.Name {
	case "ContextOverflowError":
		s.fail(state.CauseContext, message)
	case "ProviderAuthError":
		s.fail(state.CauseAuth, message)
	default:
		s.fail(classifyStatus(data.StatusCode, message), message)
	}
	s.out.ResetAt = resetTime("retry after "+data.ResponseHeaders["retry-after"], time.Now())
}
