package sandbox

import (
	"context"
	"path"
	"strings"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// The exit codes that a shell has for its own failures.
const (
	unreadable    = 2
	notExecutable = 126
	notFound      = 127
)

// Explain says what a person must do about a command that has just failed, and nothing if an agent could fix it.
// It finds out by running the command again with one thing changed.
func (c *Checks) Explain(
	ctx context.Context, commit git.Hash, cmd check.Command, failed check.Output,
) (*fact.Fact, error) {
	if failed.End != process.Exited {
		return fact.Of("Raise that limit, or give a quicker check."), nil
	}
	f := failure{Checks: c, commit: commit, cmd: cmd, failed: failed}
	for _, blame := range []func(context.Context) (*fact.Fact, error){
		f.blameQuoting, f.blameProgram, f.blameFence, f.blameFolder, f.blameBranch,
	} {
		advice, err := blame(ctx)
		if advice != nil || err != nil {
			return advice, err
		}
	}
	switch {
	case failed.ExitCode == notFound, lacksRunner(failed.Both):
		return fact.Of("A program that it starts was not found. Correct the command, install the program, " +
			"or have --setup install it. Checks start at the top of the repository, " +
			"and get no file that git ignores unless --copy names it."), nil
	case failed.ExitCode == notExecutable:
		return fact.Of("A program that it starts is not executable. Set that with chmod +x, or start it with sh."), nil
	}
	return nil, nil
}

// failure is a command that has failed on a commit. Each of its blame methods tries one cause, and gives its fix.
type failure struct {
	*Checks
	commit git.Hash
	cmd    check.Command
	failed check.Output
}

// runAs runs another line in the command's place.
func (f failure) runAs(ctx context.Context, line string) (check.Output, error) {
	cmd := f.cmd
	cmd.Line = line
	return f.Run(ctx, f.commit, cmd)
}

func (f failure) blameQuoting(ctx context.Context) (*fact.Fact, error) {
	if f.failed.ExitCode != unreadable {
		return nil, nil
	}
	parsed, err := f.box.supervisor.Run(ctx, process.Spec{
		Argv: []string{"sh", "-n"}, Stdin: strings.NewReader(f.cmd.Line), Dir: f.box.Dir,
		Timeout: f.provider.Options.CheckTimeout.D(),
	})
	if err != nil || parsed.ExitCode != unreadable {
		return nil, err
	}
	return fact.Of("The shell cannot parse it. Correct its quoting."), nil
}

// blameFolder tries the command in the folder where the person stood, and in those above it.
//
//fact:verbatim its only plain text is a command
func (f failure) blameFolder(ctx context.Context) (*fact.Fact, error) {
	for folder := path.Clean(f.provider.Folder); folder != "."; folder = path.Dir(folder) {
		there, err := f.runAs(ctx, "cd "+shell.Quote("./"+folder)+" || exit\n"+f.cmd.Line)
		if err != nil {
			return nil, err
		}
		if there.OK() {
			return fact.Of("Checks run at the top of the repository, and this one passes in {1}. Begin it with: "+
				"cd {1} &&", text.ShellWord(folder)), nil
		}
	}
	return nil, nil
}

// blameBranch tries the command with a commit in place of a branch that both it and its output name.
func (f failure) blameBranch(ctx context.Context) (*fact.Fact, error) {
	const gitFatal = 128
	if f.failed.ExitCode != gitFatal {
		return nil, nil
	}
	for _, word := range shell.Mentions(f.cmd.Line) {
		name, _, _ := strings.Cut(word, "..")
		name, _, _ = strings.Cut(name, ":")
		commit := f.branch(name)
		if commit == "" || !strings.Contains(f.failed.Both, name) {
			continue
		}
		output, err := f.runAs(ctx, strings.ReplaceAll(f.cmd.Line, word, string(commit)+word[len(name):]))
		if err != nil {
			return nil, err
		}
		if output.ExitCode != gitFatal {
			return fact.Of("The workspace has your commits and tags, but not your branches. "+
				"Give it the hash that this prints: git rev-parse {1}", text.ShellWord(name)), nil
		}
	}
	return nil, nil
}

func (f failure) branch(name string) git.Hash {
	for _, prefix := range []string{"refs/heads/", "refs/remotes/"} {
		commit, _ := f.provider.Project.Repo.Ref(prefix + name) // most words are no valid names
		if commit != "" {
			return commit
		}
	}
	return ""
}
