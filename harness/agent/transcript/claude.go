package transcript

import (
	"cmp"
	"strings"
)

type claudeLine struct {
	Type, UUID, Timestamp, Cwd, SessionID        string
	IsSidechain, IsMeta, IsCompactSummary        bool
	Origin                                       struct{ Kind string }
	Entrypoint, PromptSource, Version, Operation string
	Queued                                       content `json:"content"`
	Message                                      struct {
		Blocks     blocks  `json:"content"`
		Content    content `json:"-"`
		StopReason string  `json:"stop_reason"`
	}
	Attachment struct {
		Type, CommandMode string
		Prompt            content
		IsMeta            bool
		Origin            struct{ Kind string }
	}
	ToolUseResult struct {
		Interrupted      bool
		BackgroundTaskID string
		claudeAnswers
	}

	TotalCostUSD float64
	ModelUsage   map[string]struct{ InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64 }

	IsAPIErrorMessage bool
	APIError, Error   string
	APIErrorStatus    int
	QuotaLimits       struct{ ResetsAt int64 }
}

type claudeParser struct{ queue claudeQueue }

func (c *claudeParser) parse(data []byte, at *Cursor) ([]Entry, bool) {
	line, ok := decode[claudeLine](data)
	if !ok {
		return nil, false
	}
	at.Conversation, at.Dir = cmp.Or(line.SessionID, at.Conversation), cmp.Or(line.Cwd, at.Dir)
	var entries, delivered []Entry
	switch line.Type {
	case "user":
		line.Message.Content = line.Message.Blocks.orText(data)
		entries = unsignedIf(line.isUnsigned(*at), line.userEntries())
		c.queue.saved(line.Message.Content)
	case "assistant":
		line.Message.Content = line.Message.Blocks.orText(data)
		entries, delivered = line.assistantEntries(), unsignedIf(line.isUnsigned(*at), c.queue.delivered(line.Version))
	case "queue-operation":
		c.queue.apply(line)
		// Without a terminal, even the first prompt passes through the queue.
		at.Headless = at.Headless || at.Dir == ""
	case "file-history-snapshot":
		at.Headless = false // kept so that a person can rewind, in the terminal or an editor
	case "attachment":
		// A message typed while the agent works arrives in this form.
		a := line.Attachment
		line.IsMeta, line.Origin = line.IsMeta || a.IsMeta, cmp.Or(a.Origin, line.Origin)
		if a.Type == "queued_command" && cmp.Or(a.CommandMode, "prompt") == "prompt" && line.byPerson() {
			entries = unsignedIf(line.isUnsigned(*at), a.Prompt.personEntries())
		}
	case "cost-state":
		entries = []Entry{{Kind: Totals, Cost: line.TotalCostUSD}}
		for _, m := range line.ModelUsage {
			entries[0].Tokens += m.InputTokens + m.OutputTokens + m.CacheReadInputTokens + m.CacheCreationInputTokens
		}
	default:
		// Claude Code adds kinds of bookkeeping with most releases. Only a line with a message can hold a loss.
		return nil, line.Type != "" && line.Message.Blocks.orText(data) == nil
	}
	return append(delivered, stamp(entries, line.UUID, line.Timestamp)...), true
}

func (l claudeLine) userEntries() []Entry {
	var entries []Entry
	for _, b := range l.Message.Content {
		if b.Type == "tool_result" {
			entries = append(entries, l.result(b))
		}
	}
	if !l.byPerson() {
		return entries
	}
	text := l.Message.Content.text()
	switch {
	case strings.HasPrefix(text, "[Request interrupted"):
		return append(entries, Entry{Kind: TurnInterrupted})
	case len(entries) > 0:
		return entries
	case strings.HasPrefix(text, "<command-"):
		typed := strings.TrimSpace(element(text, "command-name") + " " + element(text, "command-args"))
		return content{{Text: typed}}.personEntries()
	case strings.HasPrefix(text, acceptedPlan):
		// The agent wrote the plan; the person only accepted it.
		return content{{Text: acceptedPlan}}.personEntries()
	}
	return l.Message.Content.personEntries(
		"This session is being continued", "Caveat:", "Stop hook feedback", "Operation stopped by hook")
}

const acceptedPlan = "Implement the following plan:" //fact:verbatim Claude Code's words

func (l claudeLine) result(b block) Entry {
	e := Entry{Kind: ToolResult, Call: b.ToolUseID, Running: l.ToolUseResult.BackgroundTaskID != ""}
	e.Text = strings.TrimSuffix(withoutElement(b.Content.text(), "system-reminder"), "(Bash completed with no output)")
	if l.byPerson() {
		e.Typed = l.ToolUseResult.typed()
	}
	if b.IsError || l.ToolUseResult.Interrupted {
		e.Exit = 1
		if l.byPerson() {
			e.Typed = refusal(e.Text)
		}
		first, rest, _ := strings.Cut(e.Text, "\n")
		code, ok := numberAfter(first, "Exit code ")
		if ok && code != 0 {
			e.Exit, e.Text = code, rest
		}
	}
	return e
}

func (l claudeLine) assistantEntries() []Entry {
	if l.IsAPIErrorMessage || l.APIError != "" {
		if l.IsSidechain {
			return nil
		}
		return []Entry{{Kind: TurnFailed, Text: l.Message.Content.text(), Code: cmp.Or(l.APIError, l.Error),
			Status: l.APIErrorStatus, ResetAt: resetTime(l.QuotaLimits.ResetsAt)}}
	}
	entries := l.Message.Content.agentEntries()
	// Each block of a message has a line of its own with the same stop reason, so thinking alone ends nothing.
	onlyThinking := len(entries) == 0 && len(l.Message.Content) > 0
	stop := l.Message.StopReason
	if (stop == "end_turn" || stop == "stop_sequence" || stop == "refusal") && !l.IsSidechain && !onlyThinking {
		entries = append(entries, Entry{Kind: TurnEnded})
	}
	return entries
}
