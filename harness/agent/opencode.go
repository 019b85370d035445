package agent

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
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
	key := firstSet("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY", "DEEPSEEK_API_KEY")
	if key != "" {
		return "API key (" + key + "), unless its settings choose another"
	}
	return "its own login or settings"
}

// opencodeUnknownModel is in its log alone. The event speaks of an unexpected error.
var opencodeUnknownModel = text.LazyRegexp(`ProviderModelNotFoundError[^"\\\n]*`)

func (o opencode) play(ctx context.Context, a *attempt) {
	plugin, remove, err := a.tempFile("autosure-defaults-*.js", o.defaultsPlugin(a.tempDir()))
	defer remove()
	if err != nil {
		a.failFor(state.CauseAgent, cannotPrepare(err))
		return
	}
	config, err := withPlugin(plugin)
	if err != nil {
		a.failFor(state.CauseSetup, fact.OfError(err))
		return
	}
	conversation := option("--session", a.Conversation.ID)
	if conversation == nil {
		conversation = o.unlessGiven("--title", "autosure") // saves the model call that would invent one
	}
	argv := slices.Concat([]string{o.program, "run", "--print-logs"}, o.unlessGiven("--log-level", "ERROR"),
		o.unlessGiven("--format", "json"), conversation, o.unlessGiven("--model", o.Model, "-m"), o.Args)
	stream := &opencodeStream{attempt: a}
	end := a.run(ctx, launch{argv: argv, env: []string{config}, stdout: events(stream.read)})
	a.unknownConversation = !a.out.SawOutput && strings.Contains(end.stderr, "Session not found")
	unknownModel := opencodeUnknownModel().FindString(end.stderr)
	switch {
	case a.out.Cause == state.CauseAgent && unknownModel != "":
		a.fail(state.CauseSetup, unknownModel)
	case a.out.Cause != "", end.code == 0 && stream.reason == "stop":
	case end.code == 0 && stream.denial != "":
		a.fail(state.CausePermission, stream.denial)
	case end.code == 0 && stream.reason != "":
		a.failFor(state.CauseAgent, fact.Of("the model's answer ended early: {1}", stream.reason))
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
		refusal := part.State.Error
		if strings.HasPrefix(refusal, "The user rejected permission") ||
			strings.HasPrefix(refusal, "The user has specified a rule") {
			s.denial, _, _ = strings.Cut(refusal, " Here are some")
			s.toolDenied(part.CallID, s.denial)
		}
		failed := part.State.Status == "error" || part.State.Metadata.Exit != 0
		s.toolEnded(part.CallID, failed, cmp.Or(part.State.Error, part.State.Output))
	case "step_finish":
		t := part.Tokens
		tokens := max(t.Total, t.Input+t.Output+t.Reasoning+t.Cache.Read+t.Cache.Write)
		s.spent(s.out.Usage.Plus(state.Usage{Tokens: tokens, Cost: priced(part.Cost)}))
		s.reason = part.Reason
		if s.reason == "stop" {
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
