package transcript

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"
)

// What Claude Code says of who wrote a prompt, and where else it keeps a person's words.

func (l claudeLine) byPerson() bool {
	return !l.IsSidechain && !l.IsMeta && !l.IsCompactSummary && cmp.Or(l.Origin.Kind, "human") == "human" &&
		l.PromptSource != "system"
}

// isUnsigned reports a prompt that came by `claude -p`, the Agent SDK or the like, unless the program there says
// that a person typed it. Claude Code's own editor extension and desktop app have entry points of their own.
func (l claudeLine) isUnsigned(at Cursor) bool {
	switch {
	case l.Origin.Kind == "human", l.PromptSource == "typed":
		return false
	case l.Entrypoint == "", l.Entrypoint == "cli": // older versions name none, or inherit that of their caller
		return at.Headless
	}
	return hasAnyPrefix(l.Entrypoint, []string{"sdk-", "mcp", "claude-code-github-action"})
}

// refusal gives what a person typed while refusing a call. Claude Code reports it as the call's error.
// A command's own failure starts with its exit code, so its output cannot pass for a refusal.
func refusal(message string) string {
	first, typed, _ := strings.Cut(message, "\n")
	if !strings.HasPrefix(first, "The ") || !strings.HasSuffix(first, "To tell you how to proceed, the user said:") ||
		strings.HasPrefix(typed, "The user wants to clarify") {
		return ""
	}
	return strings.TrimSpace(typed)
}

// claudeAnswers is the result of the tool by which the agent asks a person to choose.
type claudeAnswers struct {
	Questions []struct {
		Question string
		Options  []struct{ Label string }
	}
	Answers     map[string]string
	Annotations map[string]struct{ Notes string }
}

// typed gives what the person wrote in place of a choice, or beside one. The agent wrote the choices.
func (a claudeAnswers) typed() string {
	var typed content
	for _, q := range a.Questions {
		answer, notes := a.Answers[q.Question], a.Annotations[q.Question].Notes
		for range q.Options { // several choices are joined by commas, in any order
			for _, option := range q.Options {
				answer = strings.TrimPrefix(answer, option.Label+", ")
				if answer == option.Label {
					answer = ""
				}
			}
		}
		typed = append(typed, block{Text: answer})
		if notes != answer {
			typed = append(typed, block{Text: notes})
		}
	}
	return typed.text()
}

// claudeQueue follows the messages that are typed while the agent works. One that is given to the agent in the
// middle of its turn is removed from the queue, and older versions keep no other record of it.
type claudeQueue struct{ waiting, removed []Entry }

const (
	// maxQueued bounds a queue whose lines are out of step, as after a crash.
	maxQueued = 64
	// savesQueued is the first version that is known to save such a message as an attachment.
	savesQueued = "v2.1.98"
)

func (q *claudeQueue) apply(line claudeLine) {
	switch {
	case line.Operation == "enqueue":
		message := stamp([]Entry{{Text: line.Queued.text()}}, "", line.Timestamp)
		q.waiting = append(q.waiting[max(0, len(q.waiting)-maxQueued):], message...)
	case line.Operation == "popAll": // taken back to be edited
		q.waiting = nil
	case len(q.waiting) > 0:
		if line.Operation == "remove" && len(q.removed) < maxQueued {
			q.removed = append(q.removed, q.waiting[0])
		}
		q.waiting = q.waiting[1:]
	}
}

// saved notes that a message has a line of its own after all. A removal does not say which message it took.
func (q *claudeQueue) saved(message content) {
	q.removed = slices.DeleteFunc(q.removed, func(e Entry) bool { return e.Text == message.text() })
}

// delivered gives, once the agent answers, the removed messages that have no line of their own.
func (q *claudeQueue) delivered(version string) []Entry {
	removed := q.removed
	q.removed = nil
	if len(removed) == 0 || semver.Compare("v"+version, savesQueued) >= 0 {
		return nil
	}
	var entries []Entry
	for _, message := range removed {
		task, _ := decode[struct {
			ID string `json:"task_id"`
		}]([]byte(message.Text))
		if task.ID != "" { // the news that a background task has started
			continue
		}
		for _, e := range (content{{Text: message.Text}}).personEntries() {
			e.When = message.When
			entries = append(entries, e)
		}
	}
	return entries
}
