package history

import (
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/agent/transcript"
)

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
		n.add(Record{
			Kind: Said, Text: cleanMessage(message.Text), Bare: true,
			Sender: senderKey("", message.Sender), InGroup: message.Sender.InGroup,
		})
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
