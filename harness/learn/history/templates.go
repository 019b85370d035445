package history

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/agent/transcript"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/text"
)

// template is a saved prompt. Codex expands one before it records the message, and leaves no mark of that.
type template struct {
	name  string
	lines []string
}

// loadTemplates reads the user's saved prompts and the repository's.
func loadTemplates(root string) []template {
	var templates []template
	for _, folder := range []string{transcript.CodexHome(), filepath.Join(root, ".codex")} {
		entries, _ := os.ReadDir(filepath.Join(folder, "prompts")) // most people have none
		for _, entry := range entries {
			name, isPrompt := strings.CutSuffix(entry.Name(), ".md")
			data, err := config.ReadFile(filepath.Join(folder, "prompts", entry.Name()))
			if !isPrompt || err != nil {
				continue
			}
			_, body := text.FrontMatter(text.Decode(data))
			templates = append(templates, template{name, filledLines(body)})
		}
	}
	return templates
}

// unexpanded gives a message as it was typed: the template's name, and the lines that took its arguments.
// A template may have been edited since, so most of its lines are enough.
func unexpanded(message string, templates []template) string {
	lines := filledLines(message)
	for _, t := range templates {
		own := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(t.lines, line) })
		fixed := slices.DeleteFunc(slices.Clone(t.lines), func(line string) bool { return strings.Contains(line, "$") })
		shared := len(lines) - len(own)
		if shared > 0 && shared*4 >= len(fixed)*3 {
			return strings.TrimSpace("/" + t.name + " " + strings.Join(own, "\n"))
		}
	}
	return message
}

func filledLines(s string) []string {
	var lines []string
	for line := range strings.Lines(s) {
		trimmed := strings.TrimSpace(line)
		if trimmed != "" {
			lines = append(lines, trimmed)
		}
	}
	return lines
}
