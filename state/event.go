package state

import (
	"strconv"
	"strings"

	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// EventKind is the value of a journal commit's Autosure-Event trailer.
type EventKind string

// The kinds of event.
const (
	EventCommand   EventKind = "command"
	EventStart     EventKind = "start"
	EventRehearsal EventKind = "rehearsal"
	EventProgress  EventKind = "progress"
	EventRound     EventKind = "round"
	EventRevert    EventKind = "revert"
	EventRecovery  EventKind = "recovery"
	EventFinish    EventKind = "finish"
	EventApply     EventKind = "apply"
	EventProposal  EventKind = "proposal"
	EventApproval  EventKind = "approval"
	EventRejection EventKind = "rejection"
	EventRollback  EventKind = "rollback"
	EventSync      EventKind = "sync"
)

// Event describes a commit that autosure makes. Empty fields give no trailer.
type Event struct {
	Kind          EventKind
	Subject, Body string
	Run           ID
	Round         int
	Verdict       Verdict
	Evidence      Evidence
	Attempt       git.Hash
}

// OfProposal reports whether a journal's event is about a proposal. Others are about a run, or about one clone.
func (e Event) OfProposal() bool { return e.Run == "" && e.Kind != EventCommand && e.Kind != EventSync }

const trailerPrefix = "Autosure-"

// Message gives the commit message. Foreign text in the subject or body cannot pose as a trailer.
func (e Event) Message() string {
	var message strings.Builder
	message.WriteString(inert(Brief(e.Subject, 100)) + "\n\n")
	if body := Digest(e.Body, 4096); body != "" {
		for line := range strings.SplitSeq(body, "\n") {
			message.WriteString(inert(line) + "\n")
		}
		message.WriteString("\n")
	}
	round := ""
	if e.Round > 0 {
		round = strconv.Itoa(e.Round)
	}
	for _, trailer := range [][2]string{
		{"Event", string(e.Kind)}, {"Run", string(e.Run)}, {"Round", round}, {"Verdict", string(e.Verdict)},
		{"Evidence", string(e.Evidence)}, {"Attempt", string(e.Attempt)},
	} {
		if trailer[1] != "" {
			message.WriteString(trailerPrefix + trailer[0] + ": " + trailer[1] + "\n")
		}
	}
	return message.String()
}

// inert disarms what git or a code host would act on: a trailer, the end of the message, a mention.
func inert(line string) string {
	key, _, found := strings.Cut(strings.ToLower(strings.TrimSpace(line)), ":")
	key = strings.TrimSpace(key)
	trailer := found && !strings.Contains(key, " ") &&
		(strings.HasPrefix(key, "autosure-") || strings.HasSuffix(key, "-by"))
	if trailer || strings.HasPrefix(line, "---") || strings.HasPrefix(line, "diff -") ||
		strings.Contains(line, " >8 ") {
		line = "> " + line
	}
	return text.Defuse(line, text.Joiner)
}

// ParseEvent reads the subject and trailers of a commit message that Message wrote.
func ParseEvent(message string) Event {
	message = strings.TrimSpace(message)
	var event Event
	event.Subject, _, _ = strings.Cut(message, "\n")
	for line := range strings.SplitSeq(message[strings.LastIndex(message, "\n\n")+1:], "\n") {
		switch key, value, _ := strings.Cut(line, ": "); key {
		case trailerPrefix + "Event":
			event.Kind = EventKind(value)
		case trailerPrefix + "Run":
			event.Run = ID(value)
		case trailerPrefix + "Round":
			event.Round, _ = strconv.Atoi(value)
		case trailerPrefix + "Verdict":
			event.Verdict = Verdict(value)
		case trailerPrefix + "Evidence":
			event.Evidence = Evidence(value)
		case trailerPrefix + "Attempt":
			event.Attempt = git.Hash(value)
		}
	}
	return event
}
