package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/agent/transcript"
	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

type codexEvent struct {
	Type, Message string
	ThreadID      string `json:"thread_id"`
	Error         struct{ Message string }
	Item          codexItem
	Usage         struct {
		Input  int64 `json:"input_tokens"` // cached ones included
		Output int64 `json:"output_tokens"`
	}
}

type codexItem struct {
	ID, Type, Text, Command, Status, Tool string
	Output                                string `json:"aggregated_output"`
	Exit                                  *int   `json:"exit_code"` // nil for a command that never started
	Changes                               []struct{ Path string }
}

type codexStream struct {
	*attempt
	tail            tail
	searches        int // for a new conversation's transcript
	total           int64
	began, finished bool
	waiting         string // the error that Codex is sleeping on
	errorCode       string // the transcript's name for why the turn failed
	offline         int    // retries in a row that found no network
}

func (s *codexStream) read(e codexEvent) {
	switch e.Type {
	case "thread.started":
		s.began = true
		s.started(e.ThreadID)
	case "item.started", "item.completed":
		s.waiting, s.offline = "", 0
		s.item(e.Item, e.Type == "item.completed")
	case "error": // also seen in turns that go on to succeed
		s.retry(e.Message)
	case "turn.failed":
		s.finished = true
		s.fail(codexCause("", e.Error.Message), e.Error.Message)
	case "turn.completed":
		s.finished = true
		s.total = e.Usage.Input + e.Usage.Output
	}
}

func (s *codexStream) retry(message string) {
	if !strings.HasPrefix(message, "Reconnecting") {
		return
	}
	s.waiting = message
	s.retrying(Classify(message), message, max(0, time.Until(resetTime(message, time.Now()))))
	if strings.Contains(message, "waiting for network") {
		s.offline++
		if s.offline > 4 { // these retries have no limit, and they defeat stall detection
			s.cutOff(state.CauseOverload, fact.Verbatim(message))
		}
	}
}

func (s *codexStream) item(item codexItem, completed bool) {
	var call Event
	switch item.Type {
	case "agent_message":
		s.said(item.Text)
		return
	case "reasoning":
		s.out.SawOutput = true
		return
	case "command_execution":
		call = Event{Tool: "shell", Command: unwrapShell(item.Command)}
	case "file_change":
		call = Event{Tool: "edit", Edits: true}
		if len(item.Changes) > 0 {
			call.Path = item.Changes[0].Path
		}
	case "mcp_tool_call", "web_search":
		call = Event{Tool: cmp.Or(item.Tool, item.Type)}
	default:
		return
	}
	s.toolStarted(item.ID, call)
	switch {
	case !completed:
	case item.Status == "declined",
		item.Status == "failed" && item.Command != "" && item.Exit == nil && item.Output == "":
		s.toolDenied(item.ID, cmp.Or(item.Output, "declined by Codex's approval policy"))
	default:
		s.toolEnded(item.ID, item.Status == "failed", item.Output)
	}
}

// unwrapShell gives the model's own command from `bash -lc 'COMMAND'`.
func unwrapShell(command string) string {
	if len(command) > 16*maxTail {
		return command
	}
	return shell.Inner(command)
}

// codexRejection matches a refused command in Codex's log, which quotes it as Rust source, once or twice.
var codexRejection = text.LazyRegexp("Rejected\\(\\\\?\"(?:`(.*)` rejected: )?(.*?)(?:\\\\?\"\\).*)?$")

// logged finds the calls that a rule or a hook refused, which Codex reports on stderr alone.
func (s *codexStream) logged(line []byte) {
	_, problem, _ := strings.Cut(text.Plain(string(line)), "codex_core::tools::router: error=")
	var call Event
	switch match := codexRejection().FindStringSubmatch(problem); {
	case strings.HasPrefix(problem, "patch rejected"):
		call.Edits = true
	case strings.Contains(problem, "blocked by PreToolUse hook"):
		_, call.Command, _ = strings.Cut(problem, ". Command: ")
	case match != nil && match[2] != "approval request failed": // that one is an event too
		unescaped := strings.NewReplacer(`\\\\`, `\`, `\\\"`, `"`, `\\n`, "\n").Replace(match[1])
		call.Command, problem = shell.Inner(unescaped), match[2]
	default:
		return
	}
	s.toolStarted("refused", call)
	s.toolDenied("refused", problem)
}

// codexCause also knows that Codex passes on the body of a 400 as it is, without the status.
func codexCause(code, message string) state.Cause {
	status := statusIn(message)
	if status == 0 && json.Valid([]byte(message)) {
		status = http.StatusBadRequest
	}
	if cause := Classify(message); cause != state.CauseAgent {
		return cause
	}
	return classifyCode(code, status, message)
}

// audit reads what only the transcript has: tokens per model call, also in a turn that fails, and
// the exact end of a usage limit. Without a transcript the events have to do, so errors are dropped.
func (s *codexStream) audit(ctx context.Context) {
	if !s.tail.attached() && s.Conversation.ID == "" && s.searches < 3 {
		s.searches++
		_ = s.tail.attach(ctx, transcript.Codex, s.out.Conversation.ID)
		s.tail.at.Offset = 0
	}
	_ = s.tail.read(ctx, func(entry transcript.Entry) {
		if entry.Kind == transcript.TurnFailed {
			s.out.ResetAt, s.errorCode = entry.ResetAt, entry.Code
		}
	})
	if s.tail.spent.Tokens > s.out.Usage.Tokens {
		s.spent(s.tail.spent)
	}
}

// settle falls back on the count that ends a turn. It covers the whole conversation, except that it
// starts again after a context overflow.
func (s *codexStream) settle() {
	if s.total == 0 {
		return
	}
	turn := s.total
	if before := s.out.Conversation.Total.Tokens; turn > before {
		turn -= before
	}
	s.out.Conversation.Total.Tokens = s.total
	if s.out.Usage.Tokens == 0 {
		s.spent(state.Usage{Tokens: turn})
	}
}
