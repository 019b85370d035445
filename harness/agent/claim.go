package agent

import (
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

// lastLine matches the line with which an agent or a reviewer ends, in any letter case and through Markdown.
var lastLine = text.LazyRegexp(`(?i)^[\s*_\x60]*autosure[*_\x60]*\s*[:：][\s*_\x60]*` +
	`(?:(done|more|step|pass|veto)[\s*_\x60.。]*|(blocked)(?:[\s*_\x60.。]*|[\s*_\x60]*[:：—-][\s*_]*(.*?)[\s*_]*))$`)

// fencedLine matches a message that ends with a code block of one line.
var fencedLine = text.LazyRegexp(`(?s)^(|.*\n)[ \t]*\x60{3,}\w*\s*\n([^\n]+)\n[ \t]*\x60{3,}$`)

// splitClaim takes the last line off a message, and gives what it claims, and for "blocked" why. A line that
// follows the same line as it does in the prompt is an echo of the prompt, and claims nothing.
func splitClaim(message, prompt string) (summary string, claim state.Claim, why string) {
	message = strings.TrimSpace(message)
	if fenced := fencedLine().FindStringSubmatch(message); fenced != nil && lastLine().MatchString(fenced[2]) {
		message = fenced[1] + fenced[2]
	}
	start := strings.LastIndexByte(message, '\n') + 1
	last := strings.TrimSpace(message[start:])
	match := lastLine().FindStringSubmatch(last)
	if match == nil {
		return message, "", ""
	}
	summary = strings.TrimSpace(message[:start])
	before, previous := lastLines(summary, 1), ""
	for line := range strings.Lines(text.Plain(prompt)) {
		line = strings.TrimSpace(line)
		if line == last && sameLine(previous, before) {
			return summary, "", ""
		}
		if line != "" {
			previous = line
		}
	}
	why = match[3]
	if strings.Count(why, "`")%2 == 1 { // it closes the span that the line began
		why = strings.TrimSuffix(strings.TrimSuffix(why, "."), "`")
	}
	return summary, state.Claim(strings.ToLower(match[1] + match[2])), why
}

// sameLine allows for a label that the program put before the echo, and for a line so long that
// only its end was kept.
func sameLine(prompted, printed string) bool {
	if prompted == "" || printed == "" {
		return prompted == printed
	}
	return strings.HasSuffix(printed, prompted) || len(printed) > maxMessage/2 && strings.HasSuffix(prompted, printed)
}

var choiceLine = text.LazyRegexp(`^(?:[-*•]\s|\(?(?:\d+|[A-Za-z])[.)]\s|\d+、)`)

// asks reports whether a message ends on a question of its own, perhaps with a list of choices.
func asks(message, prompt string) bool {
	lines := strings.Split(message, "\n")
	for i := len(lines) - 1; i >= 0; i-- {
		line := strings.TrimSpace(lines[i])
		bare := strings.TrimRight(line, "*_\"')”）")
		if strings.HasSuffix(bare, "?") || strings.HasSuffix(bare, "？") {
			return !strings.Contains(prompt, line)
		}
		if line != "" && !choiceLine().MatchString(line) {
			return false
		}
	}
	return false
}

// lastLines gives the last n lines of s, without blank ones at either end.
func lastLines(s string, n int) string {
	lines := strings.Split(strings.TrimSpace(s), "\n")
	return strings.TrimSpace(strings.Join(lines[max(0, len(lines)-n):], "\n"))
}
