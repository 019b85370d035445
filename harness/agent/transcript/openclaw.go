package transcript

import (
	"cmp"
	"strings"
)

type openClawLine struct {
	Type, ID, Timestamp, Cwd, CustomType string
	Content                              content
	Message                              openClawMessage
}

type openClawMessage struct {
	Role, StopReason, ErrorMessage, ToolCallID string
	Blocks                                     blocks  `json:"content"`
	Content                                    content `json:"-"`
	IsError                                    bool
	Details                                    struct {
		Status, Reply string
		ExitCode      int
	}
	Usage struct {
		TotalTokens int64
		Cost        struct{ Total float64 }
	}
	Provenance struct{ Kind string }
	Own        struct {
		SenderIsOwner *bool
		// Transport is set for a message from a channel or chat, and not for one from `openclaw agent`.
		Transport *struct{}
	} `json:"__openclaw"`
}

// announceStep is the prompt that ends an exchange between two agents.
const announceStep = "Agent-to-agent announce step." //fact:verbatim OpenClaw's words

type openClawParser struct {
	// reply is the latest that another agent gave to sessions_send. OpenClaw repeats it in the user's role.
	reply string
	// opening holds from a session's header to its first message.
	opening bool
}

func (o *openClawParser) parse(data []byte, at *Cursor) ([]Entry, bool) {
	line, ok := decode[openClawLine](data)
	if !ok {
		return nil, false
	}
	switch line.Type {
	case "session":
		at.Conversation, at.Dir, o.opening = line.ID, line.Cwd, true
	case "message":
		line.Message.Content = line.Message.Blocks.orText(data)
		// A session that opens with no prompt, as after /new, has the gateway's own folder in its header.
		at.DirUnsure, o.opening = at.DirUnsure || o.opening && line.Message.Role != "user", false
		return stamp(o.entries(line.Message), line.ID, line.Timestamp), true
	case "custom_message":
		sender := unwrap(line.Content.text()).sender
		if line.CustomType == "openclaw.runtime-context" && sender != (Sender{}) {
			return stamp([]Entry{{Kind: Envelope, Sender: sender}}, line.ID, line.Timestamp), true
		}
	case "model_change",
		"thinking_level_change",
		"custom",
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

// userEntries sorts out the user's role, in which other members of a group, other sessions and timers all speak.
func (o *openClawParser) userEntries(m openClawMessage) []Entry {
	owner := m.Own.SenderIsOwner
	if owner != nil && !*owner || cmp.Or(m.Provenance.Kind, "external_user") != "external_user" {
		return nil
	}
	text := m.Content.text()
	message := unwrap(text)
	if !message.signed && message.text != "" && (message.text == announceStep || message.text == o.reply) {
		return []Entry{{Kind: Peer}}
	}
	entries := OpenClawMessages(text, owner != nil)
	if owner != nil && m.Own.Transport != nil {
		return unsignedIf(false, entries)
	}
	return entries
}

func (o *openClawParser) entries(m openClawMessage) []Entry {
	switch m.Role {
	case "user":
		return o.userEntries(m)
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
		o.reply = cmp.Or(strings.TrimSpace(m.Details.Reply), o.reply)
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
