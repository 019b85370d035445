package agent

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// gemini drives Gemini CLI's stream of JSON events.
type gemini struct {
	program string
	Options
}

func newGemini(program string, options Options) adapter { return gemini{program, options} }

func (g gemini) Info() Info {
	owner := readGeminiOwner(g.Options)
	info := Info{
		Name: "gemini", Credential: geminiCredential(owner), StateDirs: append([]string{geminiHome()}, keychains()...),
		ReportsTokens: true, Converses: true,
		Limits: []string{"Unattended, Gemini CLI refuses its own edit tools on build files such as package.json, " +
			"go.mod and Makefile, and has no setting for that. Commands such as `npm install` can change them."},
	}
	if !owner.trusted {
		info.Refusal = fact.Of("Gemini CLI does not trust this checkout, and works unattended only in a trusted one: " +
			"start gemini here once and trust the folder, or pass --agent-arg=--skip-trust")
	}
	return info
}

func geminiCredential(owner geminiOwner) string {
	const unless = "), unless its settings choose another"
	dotenv := owner.dotenv()
	for _, variable := range []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"} {
		if dotenv[variable] != "" {
			return "API key (" + variable + " in .env" + unless
		}
		if os.Getenv(variable) != "" {
			return "API key (" + variable + unless
		}
	}
	if exists(filepath.Join(geminiHome(), "oauth_creds.json")) {
		return "Google login"
	}
	return "its own login or settings"
}

// autosure's policies have the lowest priority and come last, so that any rule of the user's outranks them.
const (
	// geminiShell adds the shell to auto_edit. Without it, an unattended Gemini CLI has none.
	geminiShell = `[[rule]]
toolName = "run_shell_command"
decision = "allow"
priority = 0
allowRedirection = true
allowCommandSubstitution = true
`
	// geminiOutsideTools takes from yolo the tools that act beyond the fence.
	geminiOutsideTools = `[[rule]]
toolName = "*"
mcpName = "*"
decision = "ask_user"
priority = 0
`
)

// Gemini CLI's own exit codes. After an API error it exits with the HTTP status modulo 256.
const (
	geminiExitAuth      = 41
	geminiExitInput     = 42
	geminiExitConfig    = 52
	geminiExitUntrusted = 55
)

// approval gives the mode, and the policy that goes with it. Every mode but yolo refuses ordinary
// commands such as `rm -rf build` and `find -exec`, whatever a policy allows.
func (g gemini) approval(owner geminiOwner) (mode, policy string) {
	switch {
	case g.gives("--approval-mode", "--yolo", "-y"):
		return "", geminiShell
	case g.Fenced && !owner.Security.DisableYoloMode && !owner.Admin.SecureModeEnabled:
		return "yolo", geminiOutsideTools
	}
	return "auto_edit", geminiShell
}

func (g gemini) launch(a *attempt, owner geminiOwner, mode, policy string) launch {
	policies := []string{policy}
	if !g.gives("--policy") {
		policies = append(owner.policies(), policy)
	}
	reachable := slices.Concat(g.Writable, process.DependencySources(), []string{a.tempDir()})
	l := launch{argv: slices.Concat(
		[]string{g.program}, g.unlessGiven("--output-format", "stream-json", "-o"), option("--approval-mode", mode),
		repeated("--policy", policies),
		repeated("--include-directories", folders(reachable)),
		g.unlessGiven("--model", g.Model, "-m"), g.unlessGiven("--resume", a.Conversation.ID, "-r"), g.Args)}
	for name, value := range owner.dotenv() {
		l.env = append(l.env, name+"="+value)
	}
	// --skip-trust would come too late for the project's settings to be read.
	l.env = append(l.env, "GEMINI_CLI_TRUST_WORKSPACE="+strconv.FormatBool(owner.trusted))
	if g.Fenced {
		l.env = append(l.env, "GEMINI_SANDBOX=false")
	}
	return l
}

func (g gemini) play(ctx context.Context, a *attempt) {
	owner := readGeminiOwner(g.Options)
	mode, rules := g.approval(owner)
	policy, remove, err := a.tempFile("autosure-policy-*.toml", rules+owner.excludedCommands())
	defer remove()
	if err != nil {
		a.failFor(state.CauseAgent, cannotPrepare(err))
		return
	}
	l := g.launch(a, owner, mode, policy)
	stream := &geminiStream{attempt: a}
	l.stdout, l.stderr = events(stream.read), process.Lines(maxTail, stream.logged)
	end := a.run(ctx, l)
	a.flush()
	a.unknownConversation = end.code == geminiExitInput && strings.Contains(end.stderr, "Error resuming session")
	switch {
	case stream.status == "success":
	case stream.status != "":
		why := cmp.Or(fact.Verbatim(stream.problem), fact.Of("Gemini CLI reported an error without a message"))
		a.failFor(geminiCause(end, stream.problem), why)
	case end.code == geminiExitConfig, end.code == geminiExitUntrusted:
		a.fail(state.CauseSetup, lastLines(end.stderr, 3))
	case end.code == geminiExitAuth:
		a.fail(state.CauseAuth, lastLines(end.stderr, 3))
	default:
		a.died(end)
	}
}

func geminiCause(end exit, message string) state.Cause {
	status := end.code + 256
	switch {
	case strings.Contains(end.stderr, "\n  code: 404\n"): // the one status that its exit code leaves out
		return state.CauseSetup
	case status == http.StatusTooManyRequests: // whatever it says about billing
		return state.CauseRateLimit
	case status < http.StatusBadRequest:
		return Classify(message)
	}
	return classifyStatus(status, message)
}

type geminiEvent struct {
	Type, Role, Content, Status, Output, Message, Severity string

	SessionID  string `json:"session_id"`
	Tool       string `json:"tool_name"`
	ToolID     string `json:"tool_id"`
	Parameters toolInput
	Error      struct{ Type, Message string }
	Stats      struct {
		Tokens int64 `json:"total_tokens"`
	}
}

type geminiStream struct {
	*attempt
	status, problem string
}

func (s *geminiStream) read(e geminiEvent) {
	switch e.Type {
	case "init":
		s.started(e.SessionID)
	case "message":
		if e.Role == "assistant" { // the other role is the prompt, repeated
			s.saying(e.Content)
		}
	case "tool_use":
		s.toolStarted(e.ToolID, e.Parameters.call(e.Tool))
	case "tool_result":
		s.toolResult(e)
	case "error":
		if e.Severity == "error" {
			s.problem = e.Message
		}
	case "result":
		s.status, s.problem = e.Status, cmp.Or(e.Error.Message, s.problem)
		s.spent(state.Usage{Tokens: e.Stats.Tokens})
	}
}

func (s *geminiStream) toolResult(e geminiEvent) {
	call := s.calls[e.ToolID]
	// A tool that policy forbids is simply not registered, but so is one that the model made up.
	withheld := e.Error.Type == "tool_not_registered" && (call.Edits || call.Command != "")
	outside := e.Error.Type == "path_not_in_workspace" || strings.HasPrefix(e.Error.Message, "Path not in workspace")
	if withheld || outside || e.Error.Type == "policy_violation" {
		s.toolDenied(e.ToolID, e.Error.Message)
		return
	}
	if e.Status == "error" {
		s.toolEnded(e.ToolID, true, cmp.Or(e.Output, e.Error.Message))
	} else {
		s.toolReturned(e.ToolID, e.Output)
	}
}

// logged finds retries, which show on stderr alone.
func (s *geminiStream) logged(line []byte) {
	message := string(line)
	if strings.HasPrefix(message, "Attempt ") && strings.Contains(message, " failed") {
		s.retrying(Classify(message), message, 0)
	}
}
