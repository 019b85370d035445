package transcript

import (
	"cmp"
	"strings"
)

type openClawLine struct {
	Type, ID, Timestamp, Cwd string
	Message                  openClawMessage
}

type openClawMessage struct {
	Role, StopReason, ErrorMessage, ToolCallID string
	Blocks                                     blocks  `json:"content"`
	Content                                    content `json:"-"`
	IsError                                    bool
	Details                                    struct {
		Status   string
		ExitCode int
	}
	Usage struct {
		TotalTokens int64
		Cost        struct{ Total float64 }
	}
	Provenance struct{ Kind string }
	Own        struct{ SenderIsOwner *bool } `json:"__openclaw"`
}

func parseOpenClaw(data []byte, at *Cursor) ([]Entry, bool) {
	line, ok := decode[openClawLine](data)
	if !ok {
		return nil, false
	}
	switch line.Type {
	case "session":
		at.Conversation, at.Dir = line.ID, line.Cwd
	case "message":
		line.Message.Content = line.Message.Blocks.orText(data)
		return stamp(line.Message.entries(), line.ID, line.Timestamp), true
	case "model_change",
		"thinking_level_change",
		"custom",
		"custom_message",
		"compaction",
		"branch_summary",
		"label",
		"session_info",
		"reset",
		"leaf":
	default:
		return nil, false
	}
	return nil, true
}

func (m openClawMessage) entries() []Entry {
	switch m.Role {
	case "user":
		// Other members of a group chat, other sessions and timers all speak in the user's role.
		owner := m.Own.SenderIsOwner
		if owner != nil && !*owner || cmp.Or(m.Provenance.Kind, "external_user") != "external_user" {
			return nil
		}
		return OpenClawMessages(m.Content.text(), owner != nil)
	case "assistant":
		entries := append(m.Content.agentEntries(),
			Entry{Kind: spent, Tokens: m.Usage.TotalTokens, Cost: m.Usage.Cost.Total})
		switch m.StopReason {
		case "stop", "length":
			return append(entries, Entry{Kind: TurnEnded})
		case "error":
			return append(entries, Entry{Kind: TurnFailed, Text: m.ErrorMessage})
		case "aborted":
			return append(entries, Entry{Kind: TurnInterrupted, Text: m.ErrorMessage})
		}
		return entries
	case "toolResult":
		e := Entry{
			Kind: ToolResult,
			Call: m.ToolCallID,
			Exit: m.Details.ExitCode,
			Text: strings.TrimSuffix(m.Content.text(), "(no output)"),
		}
		e.Running = m.Details.Status == "running" || m.Details.Status == "approval-pending"
		if e.Exit == 0 && (m.IsError || m.Details.Status == "failed" || m.Details.Status == "error") {
			e.Exit = 1
		}
		return []Entry{e}
	}
	return nil
}
