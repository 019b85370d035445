package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/agent/transcript"
)

// A message does not always say whose it is. Then the messages around it decide, each time that history is loaded.

// peerWrote is the kind of a record that stands for a transcript.Peer. Load gives none out.
const peerWrote Kind = "peer"

// senderKey names a sender within a channel.
func senderKey(workspace string, sender transcript.Sender) string {
	switch {
	case sender.ID == "":
		return ""
	case sender == transcript.Sender{ID: transcript.Owner}:
		return knownOwner
	case strings.HasPrefix(sender.ID, "ou_"): // Feishu gives a person another id with each bot, and so each agent
		return Digest(workspace, sender.Channel) + "/" + Digest(sender.ID)
	}
	return Digest(sender.Channel) + "/" + Digest(sender.ID)
}

// knownOwner is the key of transcript.Owner.
const knownOwner = "owner/"

func channelOf(sender string) string {
	channel, _, _ := strings.Cut(sender, "/")
	return channel
}

// withoutOthers drops the messages that are not the owner's, and marks the work that follows them as unasked.
// The records are in the order of Log.Records.
func withoutOthers(records []Record) []Record {
	records = withoutOutdated(records)
	owners, programs := findOwners(records), findPrograms(records)
	kept := records[:0]
	var unasked string // the conversation, while it is in a turn that somebody else began
	for _, r := range records {
		switch {
		case r.Kind == peerWrote, r.Kind == Said && (!owners[r.Sender] || programs.wrote(r)):
			unasked = r.Conversation
			continue
		case r.Kind == Said, r.Kind == Noted:
			unasked = ""
		case unasked != "" && r.Conversation == unasked:
			r.Unasked = true
		}
		kept = append(kept, r)
	}
	return kept
}

// minAlone is how many messages show that the only writer in a group is no passer-by.
const minAlone = 10

// findOwners gives the senders who count as the owner, for versions of OpenClaw that do not say who that is.
func findOwners(records []Record) map[string]bool {
	// Both count by sender and by channel.
	direct, all, total := map[string]int{}, map[string]int{}, 0
	for _, r := range records {
		if r.Kind != Said || r.Source != OpenClaw && r.Source != Markdown {
			continue
		}
		total++
		for _, key := range []string{r.Sender, channelOf(r.Sender)} {
			all[key]++
			if !r.InGroup {
				direct[key]++
			}
		}
	}
	owners := map[string]bool{"": true, knownOwner: true}
	most := map[string]int{} // by channel, the messages of the most active of those who write directly
	for sender, count := range all {
		if sender != channelOf(sender) && direct[sender] > 0 {
			most[channelOf(sender)] = max(most[channelOf(sender)], count)
		}
	}
	for sender, count := range all {
		channel := channelOf(sender)
		mainContact := 2*direct[sender] > direct[channel] && count == most[channel]
		// Some people talk to their agent only in groups.
		alone := count == all[channel] && 2*count > total && count >= minAlone
		if mainContact || alone {
			owners[sender] = true
		}
	}
	return owners
}

type span struct{ first, last time.Time }

// programs tells which unsigned messages a script or an agent sent.
type programs struct {
	// dialogues are the conversations with two different messages. A script gives its prompt and takes the result,
	// where a person behind the same interface answers what the agent says.
	dialogues map[string]bool
	// exchanges are the occasions on which OpenClaw left another agent's message unmarked.
	exchanges map[string]bool
	// signed spans, by conversation, the messages that OpenClaw signed as the owner's. Some versions sign none.
	signed map[string]span
}

func findPrograms(records []Record) programs {
	p := programs{dialogues: map[string]bool{}, exchanges: map[string]bool{}, signed: map[string]span{}}
	first := map[string]string{}
	for _, r := range records {
		if r.Kind == peerWrote {
			p.exchanges[r.Occasion()] = true
		}
		if r.Sender == knownOwner && !r.Unsigned {
			p.signed[r.Conversation] = span{cmp.Or(p.signed[r.Conversation].first, r.When), r.When}
		}
		if r.Kind != Said {
			continue
		}
		if text, seen := first[r.Conversation]; !seen {
			first[r.Conversation] = r.Text
		} else if text != r.Text {
			p.dialogues[r.Conversation] = true
		}
	}
	return p
}

func (p programs) wrote(r Record) bool {
	signed := p.signed[r.Conversation]
	amongSigned := r.When.After(signed.first) && r.When.Before(signed.last)
	// Where OpenClaw does not say who the owner is, its web chat is unsigned too, and people ask it single things.
	lone := !p.dialogues[r.Conversation] && (r.Source != OpenClaw || r.Sender == knownOwner)
	return r.Unsigned && (lone || p.exchanges[r.Occasion()] || amongSigned)
}

// withoutOutdated drops what an earlier import stored knowing less. Importing its file again has added the same
// message as unsigned, or without OpenClaw's own words around it. An unsigned one takes over the earlier id, which
// the model's findings and the proposals name.
func withoutOutdated(records []Record) []Record {
	type message struct {
		conversation, text string
		place              int64
	}
	unsigned, earlier := map[message]bool{}, map[message]string{}
	for _, r := range records {
		if r.Unsigned {
			unsigned[message{r.Conversation, r.Text, r.Place}] = true
		} else if r.Kind == Said {
			earlier[message{r.Conversation, r.Text, r.Place}] = r.ID
		}
	}
	for i, r := range records {
		if r.Unsigned {
			records[i].ID = cmp.Or(earlier[message{r.Conversation, r.Text, r.Place}], r.ID)
		}
	}
	return slices.DeleteFunc(records, func(r Record) bool {
		return r.Kind == Said && !r.Unsigned && unsigned[message{r.Conversation, r.Text, r.Place}] || stillWrapped(r)
	})
}

func stillWrapped(r Record) bool {
	switch {
	case r.Kind == Noted:
		_, _, isTurn := cutSpeaker(r.Text)
		return isTurn
	case r.Kind == Said && !r.Bare && (r.Source == OpenClaw || r.Source == Markdown):
		messages := transcript.OpenClawMessages(r.Text, true)
		return len(messages) != 1 || messages[0].Text != strings.TrimSpace(r.Text)
	}
	return false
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
