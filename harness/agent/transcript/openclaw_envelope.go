package transcript

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// OpenClaw puts three things in the user's role: prompts of its own, context that it adds around a
// message, and the message. The markers below are those of its source, versions 2026.2 to 2026.9.

// openClawPrompts open a text that OpenClaw, a timer or another agent wrote.
func openClawPrompts() []string {
	return []string{
		"Read HEARTBEAT.md", "Follow the heartbeat monitor", "[OpenClaw ", "[cron:", "[System Message]", "[Subagent",
		"[Inter-session message]", "[Queued announce", "[Startup context", "Pre-compaction memory flush",
		"A new session was started", "A scheduled reminder has been", "A scheduled cron event", "An async command",
		"You are running a boot check", "Based on this conversation, generate", "A background task \"",
		"A subagent task \"", "GatewayRestart:", "Wake up, my friend!", "Agent-to-agent announce step.",
		"Continue where you left off. The previous model attempt",
	}
}

// openClawHints open a line that OpenClaw adds before a message.
func openClawHints() []string {
	return []string{
		"[media attached", "To send an image back", "Note: The previous agent run", "Delivery: Final assistant text",
		"[Queued user message", "[message_id:",
	}
}

const (
	queueHeader    = "[Queued messages while agent was busy]"
	currentMessage = "[Current message - respond to this]"
	contextBegin   = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>"
	contextEnd     = "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>"
	// contextMark ends the heading of a block of context in newer versions.
	contextMark = "⟦openclaw:ctx⟧"
	mediaTitle  = `\[(?:Audio|Image|Video)(?: \d+/\d+)?\]`
)

var (
	// stampPattern matches "[Mon 2026-01-05 09:00 UTC]" and "[Telegram Name id:7 +2m 2026-01-05 09:00 UTC]".
	stampPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\[([^\]\n]*?)(?: \+\d+\w)?(?: ?\b[A-Z][a-z]{2})? ?` +
			`\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]*\]`)
	})
	queuedPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\n---\nQueued #\d+.*\n`) })
	// trailerPattern matches what follows a message: context, attached files, and other people's messages.
	trailerPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?ms)^\[message_id:[^\n]*$|` +
			`(?:^(?:Untrusted context \(metadata|Context: ⟦|\[Bootstrap )|` +
			`\[(?:Replying to|Quoting|Forwarded from|Forwarded message)\b|<file name=").*`)
	})
	// mediaPattern opens a message whose attachment a model has transcribed or described.
	mediaPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:` + mediaTitle + `|User text:)`)
	})
	// describedPattern matches the label of a transcript, which is the sender's words, and a description, which is not.
	describedPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)(?:` + mediaTitle + `\s+)?\b(?:Transcript:\s|Description:\s.*)`)
	})
)

// Sender is who wrote an OpenClaw message, as far as its envelope says.
type Sender struct{ Channel, ID string }

// OpenClawMessages gives what people wrote in a text that OpenClaw put in the user's role, as
// entries of the kind Person. A message in a group chat counts only if fromOwner vouches for it.
func OpenClawMessages(text string, fromOwner bool) []Entry {
	parts := []string{text}
	before, queue, found := strings.Cut(text, queueHeader)
	if found && unwrap(before).text == "" {
		parts = queuedPattern().Split(queue, -1)[1:]
	}
	var entries []Entry
	for _, part := range parts {
		message := unwrap(part)
		if message.inGroup && !fromOwner {
			continue
		}
		for _, entry := range (content{{Text: message.text}}).personEntries(openClawPrompts()...) {
			if !fromOwner {
				entry.Sender = message.sender
			}
			entries = append(entries, entry)
		}
	}
	return entries
}

// IsOpenClawPrompt reports whether a text is one of OpenClaw's own prompts.
func IsOpenClawPrompt(text string) bool { return hasAnyPrefix(text, openClawPrompts()) }

// envelope is a message and what OpenClaw said around it.
type envelope struct {
	text              string
	sender            Sender
	inGroup, hasMedia bool
}

func unwrap(text string) envelope {
	message := envelope{text: text}
	if _, current, found := strings.Cut(text, currentMessage); found {
		message.text, message.inGroup = current, true
	}
	for message.peel() {
	}
	if message.hasMedia {
		message.text = describedPattern().ReplaceAllString(message.text, "")
	}
	message.text = strings.TrimSpace(trailerPattern().ReplaceAllString(message.text, ""))
	if message.sender.ID != "" { // some channels name the sender once more
		message.text = strings.TrimPrefix(message.text, message.sender.ID+": ")
	}
	return message
}

// peel removes one layer from the front of the text, and reports whether there was one.
func (e *envelope) peel() bool {
	e.text = strings.TrimSpace(e.text)
	line, rest, _ := strings.Cut(e.text, "\n")
	stamp := stampPattern().FindStringSubmatch(line)
	media := mediaPattern().FindString(line)
	switch {
	case IsOpenClawPrompt(line):
		return false
	case hasAnyPrefix(line, []string{"Forwarded message context", "[Forwarded "}): // somebody else's words follow
		e.text = ""
	case media != "":
		e.text, e.hasMedia = e.text[len(media):], true
	case line == contextBegin:
		_, e.text, _ = strings.Cut(rest, contextEnd)
	case strings.HasPrefix(line, "System:"), strings.HasPrefix(line, "System (untrusted):"):
		// An event can quote several lines of a command's output. An empty line ends the events,
		// unless a prompt of OpenClaw's own follows: then they reach up to that.
		_, e.text, _ = strings.Cut(e.text, "\n\n")
		if slices.ContainsFunc(strings.Split(e.text, "\n"), IsOpenClawPrompt) {
			e.text = ""
		}
	case strings.HasPrefix(line, "<media:"): // stands for an attachment
		_, e.text, _ = strings.Cut(e.text, ">")
	case hasAnyPrefix(line, openClawHints()):
		e.text = rest
	case strings.HasSuffix(line, contextMark), strings.Contains(line, " (untrusted") && strings.HasSuffix(line, "):"):
		e.peelContext(rest)
	case stamp != nil:
		if channel, from, named := strings.Cut(stamp[1], " "); named {
			e.sender = Sender{channel, from}
		}
		e.text = e.text[len(stamp[0]):]
	default:
		return false
	}
	return true
}

// peelContext removes the block below a heading of context, and notes what it says of the sender.
func (e *envelope) peelContext(block string) {
	fenced, isJSON := strings.CutPrefix(block, "```json\n")
	if !isJSON {
		_, e.text, _ = strings.Cut(block, "\n\n")
		return
	}
	fenced, e.text, _ = strings.Cut(fenced, "\n```")
	info, _ := decode[struct {
		Channel  string
		SenderID string `json:"sender_id"`
		IsGroup  bool   `json:"is_group_chat"`
		Subject  string `json:"group_subject"`
	}]([]byte(fenced))
	e.inGroup = e.inGroup || info.IsGroup || info.Subject != ""
	e.sender = cmp.Or(e.sender, Sender{info.Channel, info.SenderID})
}
