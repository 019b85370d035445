package agent

import (
	"cmp"
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
)

// gemini drives Gemini CLI's stream of JSON events.
type gemini struct {
	program string
	Options
}

func newGemini(program string, options Options) adapter { return gemini{program, options} }

func (gemini) Info() Info {
	home, credential := filepath.Join(homePath("GEMINI_CLI_HOME"), ".gemini"), "its own login or settings"
	if variable := firstSet("GEMINI_API_KEY", "GOOGLE_API_KEY"); variable != "" {
		credential = "API key (" + variable + "), unless its settings choose another"
	} else if exists(filepath.Join(home, "oauth_creds.json")) {
		credential = "Google login"
	}
	return Info{Name: "gemini", Credential: credential, StateDirs: []string{home}, ReportsTokens: true, Converses: true}
}

// geminiPolicy adds the shell to what auto_edit allows. Without it a headless Gemini CLI has none.
const geminiPolicy = `[[rule]]
toolName = "run_shell_command"
decision = "allow"
priority = 100
allowRedirection = true
`

// Gemini CLI's own exit codes. After an API error it exits with the HTTP status modulo 256.
const (
	geminiExitAuth  = 41
	geminiExitInput = 42
)

func (g gemini) play(ctx context.Context, a *attempt) {
	policy, remove, err := a.tempFile("autosure-policy-*.toml", geminiPolicy)
	defer remove()
	if err != nil {
		a.fail(state.CauseAgent, "write Gemini CLI's policy: "+err.Error())
		return
	}
	l := launch{argv: slices.Concat(
		[]string{g.program, "--output-format", "stream-json", "--skip-trust", "--approval-mode", "auto_edit", "--policy", policy},
		g.extraDirs("--include-directories"), option("--model", g.Model), option("--resume", a.Conversation.ID), g.Args)}
	if g.Fenced {
		l.env = []string{"GEMINI_SANDBOX=false"}
	}
	stream := &geminiStream{attempt: a}
	l.stdout, l.stderr = events(stream.read), process.Lines(maxTail, stream.logged)
	end := a.run(ctx, l)
	a.flush()
	a.unknownConversation = end.code == geminiExitInput && strings.Contains(end.stderr, "Error resuming session")
	switch {
	case stream.status == "success":
	case stream.status != "":
		a.fail(geminiCause(end.code, stream.problem), cmp.Or(stream.problem, "Gemini CLI reported an error without a message"))
	case end.code == geminiExitAuth:
		a.fail(state.CauseAuth, lastLines(end.stderr, 3))
	default:
		a.died(end)
	}
}

func geminiCause(exitCode int, message string) state.Cause {
	status := exitCode + 256
	switch {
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
	if withheld || e.Error.Type == "policy_violation" || e.Error.Type == "path_not_in_workspace" || strings.HasPrefix(e.Error.Message, "Path not in workspace") {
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
	if message := string(line); strings.HasPrefix(message, "Attempt ") && strings.Contains(message, " failed") {
		s.retrying(Classify(message), message, 0)
	}
}
