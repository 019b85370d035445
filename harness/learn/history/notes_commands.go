package history

import (
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/history/shell"
	"github.com/autosure/autosure/state/text"
)

var (
	failurePattern = text.LazyRegexp(
		`(?i)\b(?:failed|fails|crashed|broke|error|did ?n.t work|never|don't|do not)\b|失败|报错|出错|不要|❌`,
	)
	// commandPattern tells a command in running text from a name, a path or a piece of code.
	commandPattern = text.LazyRegexp(`^(?:\./\S+|[a-z][\w./-]* +[^=\s].*)$`)
)

// inlineCommands records the commands that a line mentions in backticks. Their output is not known.
func (n *notes) inlineCommands(line string) {
	parts := strings.Split(line, "`")
	var prose strings.Builder
	for i := 0; i < len(parts); i += 2 {
		prose.WriteString(parts[i] + " ")
	}
	exit := 0
	if len(parts) > 2 && failurePattern().MatchString(prose.String()) {
		exit = 1
	}
	for i := 1; i+1 < len(parts); i += 2 {
		command := strings.TrimPrefix(parts[i], "$ ")
		if commandPattern().MatchString(command) {
			n.command(Record{Text: command, Exit: exit, Cut: true})
		}
	}
}

// codeBlock records a terminal session, where output follows each "$ " line, or a shell script.
func (n *notes) codeBlock(language string, lines []string) {
	isPrompt := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "$ ") }
	if !slices.ContainsFunc(lines, isPrompt) {
		if shell.Among(language, " sh bash shell zsh console ") ||
			language == "" && len(lines) > 0 && commandPattern().MatchString(strings.TrimSpace(lines[0])) {
			n.command(Record{Text: strings.TrimSpace(strings.Join(lines, "\n")), Cut: true})
		}
		return
	}
	for i := slices.IndexFunc(lines, isPrompt); i < len(lines); {
		indent, command, _ := strings.Cut(lines[i], "$ ")
		var output strings.Builder
		for i++; i < len(lines) && !isPrompt(lines[i]); i++ {
			if strings.HasSuffix(command, `\`) && len(command) < maxCommand {
				command += "\n" + lines[i]
			} else if line := strings.TrimRight(strings.TrimPrefix(lines[i], indent), " \t"); line != "" {
				output.WriteString(line + "\n")
			}
		}
		// Whoever took the note may have left lines out.
		n.command(Record{Text: strings.TrimSpace(command), Body: text.Head(output.String(), maxOutput), Cut: true})
	}
}

func (n *notes) command(r Record) {
	if isWork(r.Text) {
		r.Kind = Ran
		n.add(r)
	}
}

// isWork reports whether a command does more than look around.
func isWork(command string) bool {
	return len(command) <= maxCommand &&
		slices.ContainsFunc(shell.Parse(command, ""), func(s shell.Step) bool { return !s.Looks() })
}
