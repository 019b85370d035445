package transcript

import (
	"cmp"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/text"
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
		"A subagent task \"", "GatewayRestart:", "Wake up, my friend!", announceStep,
		"Continue where you left off. The previous model attempt", "OpenClaw runtime context (internal):",
		"SECURITY NOTICE: The following content",
	}
}

// openClawHints open a line that OpenClaw adds before a message.
func openClawHints() []string {
	return []string{
		"[media attached", "To send an image back", "Note: The previous agent run", "Delivery: Final assistant text",
		unanswered, "[message_id:",
	}
}

const (
	queueHeader      = "[Queued messages while agent was busy]"
	unanswered       = "[Queued user message"
	conversationInfo = "Conversation info (untrusted metadata):" //fact:verbatim OpenClaw's words
	currentMessage   = "[Current message - respond to this]"
	contextBegin     = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>"
	contextEnd       = "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>"
	// contextMark ends the heading of a block of context in newer versions.
	contextMark = "⟦openclaw:ctx⟧"
	// qqInput ends the instructions that the QQ channel puts before each message.
	qqInput    = "以下是用户输入】"
	mediaTitle = `\[(?:Audio|Image|Video)(?: \d+/\d+)?\]`
)

var (
	// stampPattern matches "[Mon 2026-01-05 09:00 UTC]" and "[Telegram Name id:7 +2m 2026-01-05 09:00 UTC]".
	stampPattern = text.LazyRegexp(`^\[([^\]\n]*?)(?: \+\d+\w)?(?: ?\b[A-Z][a-z]{2})? ?` +
		`\d{4,}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]*\]`)
	// openingPattern matches where OpenClaw's own envelope starts, behind text that a plugin put before it.
	openingPattern = text.LazyRegexp(
		`\n\n(?:(?:Conversation info|Sender)(?: \(untrusted metadata\):|:? ` + contextMark +
			`)\n|\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d [^\]\n]+\] )`)
	// clockPattern matches the line that OpenClaw adds to every prompt of a timer or hook, whatever its wording.
	clockPattern = text.LazyRegexp(`(?m)\nCurrent time: .*\d:\d\d.* \([\w/+-]+\)(?: / .* UTC)?$`)
	// speakerPattern matches the name that Feishu puts between a message's id and its text.
	speakerPattern = text.LazyRegexp(`^([^\n:]{1,64}): `)
	queuedPattern  = text.LazyRegexp(`\n---\nQueued #\d+.*\n`)
	// trailerPattern matches what follows a message: context, attached files, and other people's messages.
	trailerPattern = text.LazyRegexp(`(?ms)^\[(?:message_id:|System: )[^\n]*$|\[slack message id: [^\]\n]*]|` +
		`^\[Quoted message begins].*?^\[Quoted message ends]|` +
		`(?:^(?:Untrusted context \(metadata|Context: ⟦|\[Bootstrap )|` +
		`\[(?:Replying to|Quoting|Forwarded from|Forwarded message)\b|<file name=").*`)
	// mediaPattern opens a message whose attachment a model has transcribed or described.
	mediaPattern = text.LazyRegexp(`^(?:` + mediaTitle + `|User text:)`)
	// describedPattern matches the label of a transcript, which is the sender's words, and a description, which is not.
	describedPattern = text.LazyRegexp(`(?s)(?:` + mediaTitle + `\s+)?\b(?:Transcript:\s|Description:\s.*)`)
)

// Sender is who wrote an OpenClaw message, as far as its envelope says.
type Sender struct {
	Channel, ID string
	InGroup     bool
}

// Owner is the ID, on no Channel, of a sender whom OpenClaw calls its owner, or who writes in its own web or
// terminal chat.
const Owner = "(owner)"

// isOwnChat reports a client of OpenClaw's gateway, which older versions leave unnamed.
func (s Sender) isOwnChat() bool {
	clients := []string{"", "cli", "gateway-client", "webchat", "webchat-ui"}
	return s.Channel == "" && !s.InGroup && (slices.Contains(clients, s.ID) || strings.HasPrefix(s.ID, "openclaw-"))
}

// OpenClawMessages gives what people wrote in a text that OpenClaw put in the user's role, as
// entries of the kind Person. fromOwner says that OpenClaw calls the sender its owner.
func OpenClawMessages(text string, fromOwner bool) []Entry {
	parts := []string{text}
	before, queue, found := strings.Cut(text, queueHeader)
	if found && unwrap(before).text == "" {
		parts = queuedPattern().Split(queue, -1)[1:]
	}
	// A message that went unanswered is repeated before the next one, each in its own envelope.
	next := strings.LastIndex(text, "\n\n"+conversationInfo)
	if strings.HasPrefix(text, unanswered) && next > 0 {
		parts = []string{text[:next], text[next:]}
	}
	// Only the first envelope is surely OpenClaw's. Its sender could have typed those that follow.
	first := unwrap(text).sender
	var entries []Entry
	for _, part := range parts {
		message := unwrap(part)
		unknown := message.sender.InGroup && message.sender.ID == ""
		if !fromOwner && (unknown || first != Sender{} && message.sender != first) {
			continue
		}
		for _, entry := range (content{{Text: message.text}}).personEntries(openClawPrompts()...) {
			entry.Sender, entry.Unsigned = message.sender, !message.signed
			if fromOwner {
				entry.Sender = Sender{ID: Owner}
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
	text   string
	sender Sender
	// name is how the channel calls the sender.
	name string
	// signed says that a channel or chat has added to the message. What a script or agent sends has only a time stamp.
	signed, stamped, hasMedia bool
}

func unwrap(text string) envelope {
	message := envelope{text: text}
	_, current, afterHistory := strings.Cut(text, currentMessage)
	if afterHistory {
		message.text = current
	}
	for message.peel() {
	}
	if afterHistory { // anybody in the group could have typed the marker, and the envelope behind it
		message.sender = Sender{InGroup: true}
	}
	message.signed = message.signed || strings.Contains(text, "[message_id:")
	if message.signed && message.stamped && message.sender.isOwnChat() {
		message.sender = Sender{ID: Owner}
	}
	if _, input, found := strings.Cut(message.text, qqInput); found {
		message.text = input
	}
	if clockPattern().MatchString(message.text) {
		message.text = ""
	}
	if message.hasMedia {
		message.text = describedPattern().ReplaceAllString(message.text, "")
	}
	message.text = strings.TrimSpace(trailerPattern().ReplaceAllString(message.text, ""))
	for _, name := range []string{message.sender.ID, message.name} {
		if name != "" { // some channels name the sender once more
			message.text = strings.TrimSpace(strings.TrimPrefix(message.text, name+": "))
		}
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
	case hasAnyPrefix(line, []string{"Forwarded message context", "[Forwarded ", "[Merged and Forwarded"}):
		e.text = "" // somebody else's words follow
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
	case strings.HasPrefix(line, "[message_id: om_") && speakerPattern().MatchString(rest):
		speaker := speakerPattern().FindStringSubmatch(rest)
		e.text, e.sender.ID, e.name = rest[len(speaker[0]):], cmp.Or(e.sender.ID, speaker[1]), ""
	case hasAnyPrefix(line, openClawHints()):
		e.text = rest
	case strings.HasSuffix(line, contextMark), strings.Contains(line, " (untrusted") && strings.HasSuffix(line, "):"):
		e.peelContext(rest)
	case stamp != nil:
		channel, from, named := strings.Cut(stamp[1], " ")
		if named && e.sender.ID == "" {
			// In a group the stamp names the group.
			e.signed, e.sender.Channel = true, channel
			if !e.sender.InGroup {
				e.sender.ID = from
			}
		}
		e.text, e.stamped = e.text[len(stamp[0]):], true
	default:
		return !e.signed && !e.stamped && e.peelAddition()
	}
	return true
}

// peelAddition removes what a plugin or hook has put before the envelope, or before a prompt of OpenClaw's own.
func (e *envelope) peelAddition() bool {
	opening := openingPattern().FindStringIndex(e.text)
	if opening != nil {
		e.text = e.text[opening[0]:]
	} else if slices.ContainsFunc(strings.Split(e.text, "\n\n"), IsOpenClawPrompt) {
		e.text = ""
	}
	return opening != nil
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
		Channel, Sender, Label, ID string
		SenderID                   string `json:"sender_id"`
		IsGroup                    bool   `json:"is_group_chat"`
		Subject                    string `json:"group_subject"`
	}]([]byte(fenced))
	if info.Label == "" { // only the block about the sender has a label, and there the id is theirs
		info.ID = ""
	}
	e.signed, e.name = true, cmp.Or(e.name, info.Sender)
	e.sender = Sender{
		Channel: cmp.Or(e.sender.Channel, info.Channel),
		ID:      cmp.Or(e.sender.ID, info.SenderID, info.Sender, info.ID),
		InGroup: e.sender.InGroup || info.IsGroup || info.Subject != "",
	}
}
