package history

import (
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/agent/transcript"
)

// Older versions of OpenClaw name a message's sender, and do not say whether that is their owner.
// Whoever writes over half of a channel's messages is taken for the owner there, and other people are not heard.

func senderKey(sender transcript.Sender) string {
	if sender.ID == "" {
		return ""
	}
	return Digest(sender.Channel) + "/" + Digest(sender.ID)
}

// withoutOthers drops the messages that are not the owner's.
func withoutOthers(records []Record) []Record {
	bySender, byChannel := map[string]int{}, map[string]int{}
	for _, r := range records {
		bySender[r.Sender]++
		byChannel[channelOf(r.Sender)]++
	}
	return slices.DeleteFunc(records, func(r Record) bool {
		return 2*bySender[r.Sender] <= byChannel[channelOf(r.Sender)] || stillWrapped(r)
	})
}

func channelOf(sender string) string {
	channel, _, _ := strings.Cut(sender, "/")
	return channel
}

// stillWrapped reports a record that an earlier import stored with OpenClaw's own words in it.
// Importing its file again has added what the owner said.
func stillWrapped(r Record) bool {
	switch {
	case r.Kind == Noted:
		_, _, isTurn := cutSpeaker(r.Text)
		return isTurn
	case r.Kind == Said && r.Source == OpenClaw:
		messages := transcript.OpenClawMessages(r.Text, true)
		return len(messages) != 1 || messages[0].Text != strings.TrimSpace(r.Text)
	}
	return false
}

// cutSpeaker splits a line that opens a turn in the notes that OpenClaw saves when a session ends.
func cutSpeaker(line string) (kind Kind, words string, isTurn bool) {
	if words, ok := strings.CutPrefix(line, "user: "); ok {
		return Said, words, true
	}
	words, isTurn = strings.CutPrefix(line, "assistant: ")
	return Replied, words, isTurn
}

// turn records the turn that starts at the first line, and gives how many lines it has.
func (n *notes) turn(lines []string) int {
	length := 1
	if _, first, _ := cutSpeaker(lines[0]); n.isSession && strings.HasPrefix(first, fence) {
		length += closingFence(lines[1:])
	}
	for n.isSession && length < len(lines) {
		// The agent may add notes of its own to the file later, under a heading with the date.
		added := strings.HasPrefix(lines[length], "## ") && !dateIn(lines[length]).IsZero()
		_, _, next := cutSpeaker(lines[length])
		if next || added {
			break
		}
		if strings.HasPrefix(lines[length], fence) {
			length += closingFence(lines[length+1:])
		}
		length++
	}
	n.pastHeader = true
	kind, words, _ := cutSpeaker(strings.Join(lines[:length], "\n"))
	if kind == Replied {
		if n.answering {
			n.add(Record{Kind: Replied, Text: cleanReply(words)})
		}
		return length
	}
	messages := transcript.OpenClawMessages(words, false)
	for _, message := range messages {
		n.add(Record{Kind: Said, Text: cleanMessage(message.Text), Sender: senderKey(message.Sender)})
	}
	n.answering = len(messages) > 0
	return length
}

const fence = "```"

// closingFence counts the lines up to the end of a code block, in which "user: " opens no turn. It gives 0 if the
// block was cut off.
func closingFence(lines []string) int {
	i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, fence) })
	if i < 0 || strings.Trim(lines[i], "` \t") != "" {
		return 0
	}
	return i + 1
}

// Typed gives a person's message without its code blocks and block quotes, which are someone else's words.
func Typed(message string) string {
	var typed strings.Builder
	fenced := false
	for line := range strings.Lines(message) {
		trimmed := strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(trimmed, fence), strings.HasPrefix(trimmed, "~~~"), strings.HasPrefix(trimmed, `"""`):
			fenced = fenced != (strings.Count(trimmed, trimmed[:3]) == 1)
		case !fenced && !strings.HasPrefix(trimmed, ">"):
			typed.WriteString(line)
		}
	}
	return typed.String()
}
