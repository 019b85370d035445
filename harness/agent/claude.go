package agent

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/agent/transcript"
	"github.com/autosure/autosure/state"
)

// claude drives Claude Code through `claude -p` and its stream of JSON events.
type claude struct {
	program string
	Options
}

func newClaude(program string, options Options) adapter { return claude{program, options} }

func claudeHome() string { return homePath("CLAUDE_CONFIG_DIR", ".claude") }

func (claude) Info() Info {
	dirs := []string{claudeHome(), homePath("", ".claude.json")}
	return Info{Name: "claude", Credential: claudeCredential(), StateDirs: dirs, ReportsTokens: true, ReportsCost: true, Converses: true}
}

// claudeCredential follows Claude Code's own order, in which a key in the environment outranks a login.
func claudeCredential() string {
	login := exists(filepath.Join(claudeHome(), ".credentials.json"))
	if variable := firstSet("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"); variable != "" {
		return "cloud account (" + variable + ")"
	}
	token := firstSet("CLAUDE_CODE_OAUTH_TOKEN")
	if variable := firstSet("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"); variable != "" {
		if login || token != "" {
			return "API key (" + variable + "), in place of your subscription"
		}
		return "API key (" + variable + ")"
	}
	switch {
	case token != "":
		return "subscription (" + token + ")"
	case login:
		return "subscription login"
	}
	return "its own login or settings"
}

func (c claude) argv(turn Turn) []string {
	sandbox := `{"sandbox":{"enabled":true,"autoAllowBashIfSandboxed":true,"allowUnsandboxedCommands":false,"failIfUnavailable":false}}`
	if c.Fenced {
		sandbox = `{"sandbox":{"enabled":false}}`
	}
	budget := ""
	if turn.MaxCost > 0 {
		budget = strconv.FormatFloat(turn.MaxCost, 'f', -1, 64)
	}
	return slices.Concat(
		[]string{c.program, "-p", "--allowedTools", "Bash"}, c.extraDirs("--add-dir"),
		[]string{"--output-format", "stream-json", "--verbose", "--permission-mode", "acceptEdits", "--settings", sandbox},
		option("--model", c.Model), option("--max-budget-usd", budget), option("--resume", turn.Conversation.ID), c.Args)
}

func (c claude) play(ctx context.Context, a *attempt) {
	stream, began := &claudeStream{attempt: a, shared: c.InPlace}, time.Now()
	end := a.run(ctx, launch{argv: c.argv(a.Turn), stdout: events(stream.read)})
	a.unknownConversation = !a.out.SawOutput &&
		(strings.Contains(end.stderr, "No conversation found") || strings.Contains(end.stderr, "--resume requires a valid session"))
	if !stream.finished {
		a.died(end)
		stream.salvage(context.WithoutCancel(ctx), began)
	}
}

// salvage finds the usage of a turn that ended without a result. The events give no cost and too
// few output tokens, but Claude Code saves its totals even when it is told to stop.
func (s *claudeStream) salvage(ctx context.Context, began time.Time) {
	var saved tail
	if s.out.Usage.Tokens == 0 || saved.attach(ctx, transcript.Claude, s.out.Conversation.ID) != nil {
		return
	}
	saved.at.Offset = 0
	var before, after transcript.Entry
	ours := false
	err := saved.read(ctx, func(entry transcript.Entry) {
		switch {
		case entry.Kind != transcript.Totals:
			ours = ours || entry.When.After(began)
		case ours:
			after = entry
		default:
			before = entry
		}
	})
	if tokens := after.Tokens - before.Tokens; err == nil && tokens >= s.out.Usage.Tokens {
		s.out.Conversation.Total = state.Usage{Tokens: after.Tokens, Cost: &after.Cost}
		s.spent(state.Usage{Tokens: tokens, Cost: priced(new(after.Cost - before.Cost))})
	}
}
