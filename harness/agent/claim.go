package agent

import (
	"regexp"
	"strings"
	"sync"

	"github.com/autosure/autosure/state/text"
)

// DoneMarker, as the last line of a message, claims that the goal is reached.
const DoneMarker = "AUTOSURE: done"

// splitClaim takes the claim of completion off the end of a message. A marker that follows the
// same line as it does in the prompt is an echo of the prompt, and claims nothing.
func splitClaim(message, prompt string) (summary string, claimed bool) {
	message = strings.TrimRight(message, " \t\n")
	rest, found := strings.CutSuffix(message, DoneMarker)
	if !found || rest != "" && !strings.HasSuffix(rest, "\n") {
		return strings.TrimSpace(message), false
	}
	summary = strings.TrimSpace(rest)
	before, previous := lastLines(summary, 1), ""
	for line := range strings.Lines(text.Plain(prompt)) {
		line = strings.TrimSpace(line)
		if line == DoneMarker && sameLine(previous, before) {
			return summary, false
		}
		if line != "" {
			previous = line
		}
	}
	return summary, true
}

// sameLine allows for a label that the program put before the echo, and for a line so long that
// only its end was kept.
func sameLine(prompted, printed string) bool {
	if prompted == "" || printed == "" {
		return prompted == printed
	}
	return strings.HasSuffix(printed, prompted) || len(printed) > maxMessage/2 && strings.HasSuffix(prompted, printed)
}

var choiceLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[-*•]\s|\(?(?:\d+|[A-Za-z])[.)]\s|\d+、)`)
})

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
