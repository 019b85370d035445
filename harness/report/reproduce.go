package report

import (
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/text"
)

const maxCommand = 4000

// reproduce gives the command that starts a run again from its base, with the options that differ
// from the defaults. A long goal is read from the journal.
func reproduce(run state.Run, goal string, options config.Options) string {
	folder := "autosure/state:" + state.Folder + run.ID.Dir()
	command := "autosure run " + quote(goal)
	if len(goal) > 300 || strings.HasPrefix(goal, "-") || strings.Contains(goal, "\n") {
		command = "git show " + quote(folder+"/goal.md") + " | autosure run -"
	}
	// A fetched journal may not suggest trust settings.
	options = config.Public{Options: options}.Restore(config.Options{})
	options.Name, options.Issue, options.From = "", "", run.Base.Short() // the goal holds the issue
	for _, arg := range options.Args() {
		command += " " + quote(arg)
	}
	if len(command) > maxCommand {
		return "git show " + quote(folder+"/options.toml") + " # the options are too long to repeat here"
	}
	return command
}

// quote gives one shell word. Where a code host would act on the text, it closes the quotes and
// opens them again: the shell reads the same word, and the host finds nothing.
func quote(s string) string {
	safe := func(r rune) bool {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' ||
			slices.Contains([]rune("-_./:+,"), r)
	}
	if s != "" && !strings.ContainsFunc(s, func(r rune) bool { return !safe(r) }) && text.Defuse(s, " ") == s {
		return s
	}
	quoted := text.Defuse(shell.SingleQuoted(text.Plain(s)), "''")
	return strings.NewReplacer("``", "`''`''", "\n/", "\n''/").Replace(quoted)
}
