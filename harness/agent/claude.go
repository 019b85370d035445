package agent

import (
	"context"
	"encoding/json"
	"maps"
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

func (c claude) Info() Info {
	info := Info{
		Name: "claude", Credential: claudeCredential(), ReportsTokens: true, ReportsCost: true, Converses: true,
		StateDirs: append([]string{claudeHome(), homePath("", ".claude.json")}, keychains()...),
	}
	if c.Fenced && readClaudeOwner(c.Checkout).effective.Sandbox.Enabled {
		info.Limits = []string{"Claude Code's own sandbox cannot start inside the fence, so its limits on reading " +
			"and on the network do not hold. To use it in place of the fence, pass --no-sandbox."}
	}
	return info
}

// claudeCredential follows Claude Code's own order, in which a key in the environment outranks a login.
func claudeCredential() string {
	login := exists(filepath.Join(claudeHome(), ".credentials.json"))
	cloud := firstSet("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
	if cloud != "" {
		return "cloud account (" + cloud + ")"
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

// claudeUnattended tells the model of the one way in which a turn differs from its owner's.
const claudeUnattended = "Your final message ends this turn, and stops every command that still runs in the " +
	"background. Wait for any whose result you need before you send it."

func (c claude) argv(turn Turn, owner claudeOwner, servers string) []string {
	budget := ""
	if turn.MaxCost > 0 {
		budget = strconv.FormatFloat(turn.MaxCost, 'f', -1, 64)
	}
	// The shell reaches the network anyway. The tools that wait for a person are offered only
	// because autosure answers requests.
	allowed := append([]string{"Bash", "WebFetch", "WebSearch"}, owner.allowed()...)
	denied := append([]string{"AskUserQuestion", "EnterPlanMode", "ExitPlanMode"}, owner.denied(turn.Dir)...)
	return slices.Concat(
		[]string{c.program, "-p"}, repeated("--allowedTools", allowed), repeated("--disallowedTools", denied),
		repeated("--add-dir", append(c.extraDirs(), folders(owner.extraDirs())...)), option("--mcp-config", servers),
		[]string{"--input-format", "stream-json", "--output-format", "stream-json", "--verbose"},
		c.unlessGiven("--permission-prompt-tool", "stdio"), c.unlessGiven("--permission-mode", owner.mode()),
		c.unlessGiven("--append-system-prompt", claudeUnattended, "--append-system-prompt-file"),
		c.unlessGiven("--settings", owner.overrides(c.Fenced)), c.unlessGiven("--model", c.Model),
		option("--max-budget-usd", budget), option("--resume", turn.Conversation.ID), c.Args)
}

// serversFile lists the MCP servers that the user has added for the checkout alone. They are not given
// on the command line, because their settings often hold keys.
func (c claude) serversFile(a *attempt, owner claudeOwner) (path string, remove func(), err error) {
	servers := maps.Clone(owner.project.McpServers)
	for _, name := range owner.project.DisabledMcpServers {
		delete(servers, name)
	}
	if len(servers) == 0 || c.InPlace || c.gives("--strict-mcp-config") {
		return "", func() {}, nil
	}
	data, _ := json.Marshal(servers) // it was read as JSON
	return a.tempFile("autosure-mcp-*.json", `{"mcpServers":`+string(data)+"}")
}

func (c claude) play(ctx context.Context, a *attempt) {
	owner := readClaudeOwner(c.Checkout)
	servers, remove, err := c.serversFile(a, owner)
	defer remove()
	if err != nil {
		a.failFor(state.CauseAgent, cannotPrepare(err))
		return
	}
	began := time.Now()
	stream := &claudeStream{attempt: a, options: c.Options, stdin: newFeed(), tasks: map[string]string{}}
	defer stream.stdin.close()
	stream.send(claudeInput{Type: "user", Message: &claudePrompt{Role: "user", Content: a.Prompt}})
	end := a.run(ctx, launch{argv: c.argv(a.Turn, owner, servers), stdin: stream.stdin, stdout: events(stream.read)})
	a.unknownConversation = !a.out.SawOutput &&
		(strings.Contains(end.stderr, "No conversation found") ||
			strings.Contains(end.stderr, "--resume requires a valid session"))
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
