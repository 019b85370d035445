package loop

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

// advise says what the user must do about a check's failure on the base, and nothing if an agent could fix it.
func (s *slot) advise(ctx context.Context, c check, at place, result checked) string {
	if result.OK() {
		return ""
	}
	switch missing, denied := s.missing(result.both), s.fencedOff(result.both); {
	case result.End != process.Exited:
		return "Raise that limit, or give a quicker check."
	case s.meantFor(c) != "":
		return fmt.Sprintf("Checks run at the top of the repository, and this one needs %[1]s. Begin it with: cd %[1]s &&", text.ShellWord(s.meantFor(c)))
	case s.unknownBranch(c, result.both) != "":
		return fmt.Sprintf("The workspace has your commits and tags, but not your branches. Give it the hash that this prints: git rev-parse %s", s.unknownBranch(c, result.both))
	case len(missing) > 0 && s.wants(ctx, c, at, missing, result):
		return fmt.Sprintf("Your checkout has %s, which git ignores, so the workspace lacks it. Install it with --setup CMD, or bring it along with --copy %s.",
			strings.Join(missing, ", "), missing[0])
	case result.ExitCode == 127:
		return "A program that it starts was not found. Correct the command, install the program, or have --setup install it. " +
			"What an earlier check builds is kept only if git ignores it."
	case result.ExitCode == 126:
		return "A program that it starts is not executable. Set that with chmod +x, or start it with sh."
	case result.ExitCode == 2 && !parses(ctx, s.lab, c):
		return "The shell cannot read it. Correct its quoting."
	case below(denied, s.repo.Root):
		return "It writes to your checkout, which the fence forbids. Give it paths relative to the repository."
	case denied != "":
		return fmt.Sprintf("It writes to %s, which the fence forbids. Open that, or the folder that it belongs in, with --allow-write.", state.Brief(denied, 200))
	}
	return ""
}

// fencedOff gives a path in the checkout or the home folder to which, by output, the fence denied a write.
func (s *slot) fencedOff(output string) string {
	open := append([]string{s.lab.Dir, s.host.Home.Root}, s.opts.AllowWrite...)
	for line := range strings.Lines(output) {
		if lower := strings.ToLower(line); s.opts.NoSandbox || !strings.Contains(lower, "permission denied") && !strings.Contains(lower, "operation not permitted") {
			continue
		}
		if strings.Contains(line, s.repo.Root+"/") && !below(s.lab.Dir, s.repo.Root) {
			return s.repo.Root
		}
		var path string // the last one, since a script's own name may come first
		for _, word := range wordsIn(line) {
			if filepath.IsAbs(word) {
				path = word
			}
		}
		if below(path, os.Getenv("HOME")) && !slices.ContainsFunc(open, func(dir string) bool { return below(path, dir) }) {
			return path
		}
	}
	return ""
}

func below(path, dir string) bool {
	inside, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsAbs(path) && filepath.IsLocal(inside)
}

// parses asks the shell itself whether it can read a command.
func parses(ctx context.Context, b *bench, c check) bool {
	result, err := b.supervisor.Run(ctx, process.Spec{Argv: []string{"sh", "-n", "-c", c.command}, Dir: b.Dir, Timeout: b.runner.opts.CheckTimeout.D()})
	return err != nil || result.OK()
}
