package mine

import (
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/history/shell"
)

const (
	interpreters = " python python3 sh bash zsh node deno ruby perl php Rscript npx tsx java "
	// plainTools take data, never a subcommand, as their first argument.
	plainTools = " cp mv rm mkdir rmdir touch ln chmod cat echo printf tee sed awk jq yq sort uniq cut tr paste " +
		"head tail wc grep rg tar zip unzip gzip gunzip xz sha256sum shasum md5sum base64 diff cmp find ls pytest " +
		"gofmt black mypy eslint prettier cd "
	// groups are subcommands that take a subcommand in turn.
	groups = " run run-script exec compose mod stash submodule tool workspace pr issue release "
)

// fixedWords marks the words that make a step the step it is. The others may differ from one time to the next.
func fixedWords(step shell.Step) []bool {
	fixed := make([]bool, len(step.Words))
	naming := false // the next argument says what the program is to do
	program := ""
	for i, w := range step.Words {
		switch {
		case w.Role == shell.Program:
			fixed[i], program = true, path.Base(w.Text)
			naming = !strings.Contains(w.Text, "/") && !shell.Among(program, plainTools) ||
				shell.Among(program, interpreters)
		case w.Role == shell.Operator:
			fixed[i], naming = true, false
		case !w.Literal || isOption(w):
			fixed[i] = !w.Literal || !strings.Contains(w.Text, "=")
			naming = naming &&
				(shell.Among(program, interpreters) || program == "make" || strings.Contains(w.Text, "=") || !w.Literal)
		case namesProgram(program, step.Words[i-1].Text):
			fixed[i] = true
		case naming && (shell.Among(program, interpreters) || isName(w.Text) ||
			step.Words[i-1].Text == "run" && program != "git"):
			fixed[i] = true
			naming = shell.Among(w.Text, groups) || shell.Among(w.Text, interpreters)
			if shell.Among(w.Text, interpreters) {
				program = w.Text
			}
		default:
			naming = false
		}
	}
	return fixed
}

// namesProgram reports whether an option's value is the program that really runs.
func namesProgram(program, option string) bool {
	return option == "--bin" || option == "-f" && shell.Among(program, " awk sed jq ")
}

func isOption(w shell.Word) bool {
	name, _, _ := strings.Cut(w.Text, "=")
	return len(name) > 1 && name[0] == '-' && !strings.ContainsAny(name, " /") &&
		strings.Trim(name, "-0123456789.") != ""
}

// isName reports whether a word could be a subcommand or a target of make.
func isName(word string) bool {
	return word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz-_:") == ""
}

// shapeOf gives a step with what may differ blanked out. Steps of one shape have their words in the same places.
func shapeOf(step shell.Step, fixed []bool) string {
	parts := make([]string, len(step.Words))
	for i, w := range step.Words {
		if fixed[i] {
			parts[i] = w.String()
		} else if isOption(w) {
			parts[i], _, _ = strings.Cut(w.Text, "=")
		}
	}
	return strings.Join(parts, "\x00")
}

// headOf gives the words that name a step, such as "git commit" or "python3 report.py".
func headOf(step shell.Step) []string {
	var head []string
	fixed := fixedWords(step)
	for i, w := range step.Words[step.Main:] {
		if w.Role == shell.Operator && len(head) > 0 {
			break
		}
		if w.Literal && fixed[step.Main+i] && !isOption(w) && !strings.ContainsAny(w.Text, " \n") {
			head = append(head, w.Text)
		}
	}
	if len(head) == 0 && len(step.Calls) > 0 {
		return step.Calls[len(step.Calls)-1][:1]
	}
	return head
}

// scriptVerb gives the place of a script's first argument if that could be a subcommand, or -1.
// Only its use can tell: "build" in "./tool build" is one, and "staging" in "./deploy staging" is not.
func scriptVerb(step shell.Step, fixed []bool) int {
	i := step.Main + slices.Index(fixed[step.Main:], false)
	if i <= step.Main || !isName(step.Words[i].Text) || isOption(step.Words[i]) {
		return -1
	}
	before := step.Words[i-1]
	if isOption(before) || !strings.ContainsAny(before.Text, "/.") {
		return -1
	}
	return i
}

// isRoutine reports whether a step is so ordinary that no agent needs to be taught it.
func isRoutine(step shell.Step) bool {
	head := strings.Join(headOf(step), "-")
	return shell.Among(head,
		" mkdir touch rm chmod echo git-add git-commit git-checkout git-switch git-stash git-stash-pop git-restore ")
}
