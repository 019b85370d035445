package agent

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/agent/transcript"
	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state"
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
	Changes                               []struct{ Path string }
}

type codexStream struct {
	*attempt
	tail            tail
	searches        int // for a new conversation's transcript
	total           int64
	began, finished bool
	waiting         string // the error that Codex is sleeping on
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
		s.fail(Classify(e.Error.Message), e.Error.Message)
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
		if s.offline++; s.offline > 4 { // these retries have no limit, and they defeat stall detection
			s.cutOff(state.CauseOverload, message)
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
	case item.Status == "declined":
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

// logged finds refused edits, which Codex reports on stderr alone.
func (s *codexStream) logged(line []byte) {
	if _, reason, found := strings.Cut(string(line), "codex_core::tools::router: error="); found && strings.HasPrefix(reason, "patch rejected") {
		s.toolStarted("patch", Event{Tool: "edit", Edits: true})
		s.toolDenied("patch", reason)
	}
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
			s.out.ResetAt = entry.ResetAt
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
