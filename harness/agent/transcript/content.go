package transcript

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// content is a message's body. All three formats write it as a string or as a list of blocks.
type content []block

type block struct {
	Type, Text, ID, Name string
	Input, Arguments     arguments
	ToolUseID            string  `json:"tool_use_id"`
	IsError              bool    `json:"is_error"`
	Content              content `json:"content"`
}

// maxBlockDepth keeps a line of deeply nested lists from being decoded once for each level.
const maxBlockDepth = 16

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		// Go's quoting reads nearly every JSON string, without checking it over again first.
		text, err := strconv.Unquote(string(data))
		if err != nil {
			text, _ = decode[string](data)
		}
		*c = content{{Type: "text", Text: text}}
	} else if !nestedDeeper(data, maxBlockDepth) {
		*c, _ = decode[[]block](data)
	}
	return nil
}

// nestedDeeper reports whether valid JSON has lists more than limit deep.
func nestedDeeper(data []byte, limit int) bool {
	depth, inString := 0, false
	for i := 0; i < len(data) && depth <= limit; i++ {
		c := data[i]
		switch {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case c == '[' && !inString:
			depth++
		case c == ']' && !inString:
			depth--
		}
	}
	return depth > limit
}

// blocks is content that is nearly always a list. It is decoded in the same pass as its line,
// which halves the time that a long tool result takes.
type blocks []block

// orText gives the blocks of a line's message, or its text if it is a string after all.
func (b blocks) orText(line []byte) content {
	if b != nil {
		return content(b)
	}
	again, _ := decode[struct{ Message struct{ Content content } }](line)
	return again.Message.Content
}

func (c content) text() string {
	var parts []string
	for _, b := range c {
		if b.Text != "" {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "\n")
}

// arguments are those of the shell and file tools of Claude Code and OpenClaw.
type arguments struct {
	Command, Description, Workdir, Path, Content, Skill string
	FilePath                                            string `json:"file_path"`
}

func (a arguments) tool(name string) Tool {
	tool, path := Tool{Name: name}, cmp.Or(a.FilePath, a.Path)
	switch strings.ToLower(name) {
	case "bash", "exec":
		tool.Command, tool.Dir = a.Command, a.Workdir
	case "skill":
		tool.Skill = a.Skill
	case "read":
		if filepath.Base(path) == "SKILL.md" {
			tool.Skill = filepath.Base(filepath.Dir(path))
		}
	case "write":
		tool.Edits = []Edit{{Path: path, Content: a.Content, Whole: true}}
	case "edit", "multiedit":
		tool.Edits = []Edit{{Path: path}}
	}
	return tool
}

// agentEntries gives the text and tool calls of an agent's message.
func (c content) agentEntries() []Entry {
	var entries []Entry
	for _, b := range c {
		switch {
		case b.Type == "tool_use" || b.Type == "toolCall":
			args := cmp.Or(b.Input, b.Arguments)
			entries = append(entries,
				Entry{Kind: ToolCall, Call: b.ID, Tool: args.tool(b.Name), Text: args.Description})
		case b.Text != "":
			entries = append(entries, Entry{Kind: AgentText, Text: b.Text})
		}
	}
	return entries
}

// personEntries gives what a person typed in a message. CLIs put their own additions in the same
// role: as a block that opens with a tag or one of the given prefixes, or as a reminder inside the text.
func (c content) personEntries(added ...string) []Entry {
	var typed content
	for _, b := range c {
		text := strings.TrimSpace(withoutElement(b.Text, "system-reminder"))
		if !opensWithTag(text) && !hasAnyPrefix(text, added) {
			typed = append(typed, block{Text: text})
		}
	}
	text := typed.text()
	if text != "" {
		return []Entry{{Kind: Person, Text: text}}
	}
	return nil
}

func unsignedIf(unsigned bool, entries []Entry) []Entry {
	for i := range entries {
		entries[i].Unsigned = unsigned && entries[i].Kind == Person
	}
	return entries
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// opensWithTag recognises tags such as <environment_context> and <task-notification>, but not HTML.
func opensWithTag(text string) bool {
	end := strings.IndexAny(text, "> ")
	return end > 0 && text[0] == '<' && (strings.ContainsAny(text[:end], "-_") || text[1:end] == "skill") ||
		strings.HasPrefix(text, `<context ref="`) // a file that an editor attaches
}

// element gives the text inside the first <name> element.
func element(text, name string) string {
	_, rest, _ := strings.Cut(text, "<"+name+">")
	inside, _, _ := strings.Cut(rest, "</"+name+">")
	return inside
}

func withoutElement(text, name string) string {
	var kept strings.Builder
	for text != "" {
		before, rest, _ := strings.Cut(text, "<"+name+">")
		kept.WriteString(before)
		_, text, _ = strings.Cut(rest, "</"+name+">")
	}
	return kept.String()
}

// numberAfter reads the whole number that follows a label in text.
func numberAfter(text, label string) (int, bool) {
	_, rest, found := strings.Cut(text, label)
	digits := rest[:len(rest)-len(strings.TrimLeft(rest, "-0123456789"))]
	n, err := strconv.Atoi(digits)
	return n, found && err == nil
}
