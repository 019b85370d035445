package sandbox

import (
	"context"
	"fmt"
	"path"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// Explain says what a person must do about a command that has just failed, and nothing if an agent could fix it.
func (c *Checks) Explain(ctx context.Context, commit git.Hash, cmd check.Command, failed check.Output) (string, error) {
	if failed.End != process.Exited {
		return "Raise that limit, or give a quicker check.", nil
	}
	if folder, err := c.passesIn(ctx, commit, cmd); err != nil || folder != "" {
		return fmt.Sprintf("Checks run at the top of the repository, and this one passes in %[1]s. Begin it with: cd %[1]s &&",
			text.ShellWord(folder)), err
	}
	switch failed.ExitCode {
	case 127:
		return "A program that it starts was not found. Correct the command, install the program, or have --setup install it. " +
			"Checks start at the top of the repository, and get no file that git ignores unless --copy names it.", nil
	case 126:
		return "A program that it starts is not executable. Set that with chmod +x, or start it with sh.", nil
	case 2:
		parse := process.Spec{Argv: []string{"sh", "-n", "-c", cmd.Line}, Dir: c.box.Dir, Timeout: c.provider.Options.CheckTimeout.D()}
		if result, err := c.box.supervisor.Run(ctx, parse); err != nil || !result.OK() {
			return "The shell cannot read it. Correct its quoting.", err
		}
	}
	return "", nil
}

// passesIn tries a command in the folder where the person stood, and in those above it. It gives the first in which it passes.
func (c *Checks) passesIn(ctx context.Context, commit git.Hash, cmd check.Command) (string, error) {
	line := cmd.Line
	for folder := path.Clean(c.provider.Folder); folder != "."; folder = path.Dir(folder) {
		cmd.Line = "cd " + shell.Quote("./"+folder) + " || exit\n" + line
		if output, err := c.Run(ctx, commit, cmd); err != nil || output.OK() {
			return folder, err
		}
	}
	return "", nil
}
