package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/harness/process/observe"
	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/harness/workspace/mirror"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fspath"
)

// observation is a command's run in which stand-ins served what the fence denies.
type observation struct {
	check.Output
	denials []observe.Finding
	// absent is what it looked for in the workspace, and only the checkout has.
	absent []string
}

// observe runs a command once more, with no more access than it had.
func (f failure) observe(ctx context.Context) (observation, error) {
	redirection := f.box.redirection
	tmp := fspath.Real(f.box.Tmp)
	setup := observe.Setup{
		Workspace: redirection.Workspace, Originals: redirection.Checkouts, Scratch: filepath.Join(tmp, "observed"),
	}
	argv, err := setup.Command(process.Shell(f.cmd.Line))
	if err != nil {
		return observation{}, err
	}
	defer mirror.RemoveIn(tmp, "observed")                //nolint:errcheck // it goes with the rest of TMPDIR
	output, err := f.runAs(ctx, "exec "+shell.Join(argv)) //fact:verbatim code
	if err != nil {
		return observation{}, err
	}
	findings, err := setup.Findings()
	seen := observation{Output: output}
	for _, finding := range findings {
		inner, inWorkspace := fspath.Rel(finding.Path, setup.Workspace)
		switch {
		case inWorkspace && finding.Kind == observe.Absent:
			seen.absent = append(seen.absent, inner)
		case !fspath.Inside(finding.Path, redirection.Hooks): // Python would like to cache its bytecode there
			seen.denials = append(seen.denials, finding)
		}
	}
	if len(seen.denials) > 0 && f.differs(output) {
		f.Reset() // nothing that was built from stand-ins may count
	}
	return seen, err
}

// differs reports whether another run ended otherwise, or got further.
// One that merely lacks a warning has nothing new to say.
func (f failure) differs(other check.Output) bool {
	return f.endsOtherwise(other) || saysMore(other.Both, f.failed.Both)
}

func (f failure) endsOtherwise(other check.Output) bool {
	return other.End == process.Exited && other.ExitCode != f.failed.ExitCode
}

// cause gives the denial because of which the command had failed, if the observation shows one.
func (f failure) cause(seen observation) (cause observe.Finding, found bool) {
	differs := f.differs(seen.Output)
	for _, denial := range seen.denials {
		if isNamed(denial, f.failed.Both) && (differs || !denial.StoodIn) {
			return denial, true
		}
	}
	for _, denial := range seen.denials {
		if denial.Kind == observe.Read && differs {
			return denial, true
		}
	}
	// Tools try to write caches and statistics all the time, so it takes more to blame a write that was not named.
	served := !slices.ContainsFunc(seen.denials, func(denial observe.Finding) bool { return !denial.StoodIn })
	if len(seen.denials) > 0 && (seen.OK() || served && f.endsOtherwise(seen.Output)) {
		return seen.denials[len(seen.denials)-1], true
	}
	return cause, false
}

// isNamed reports whether output has the path's last name as a whole word. It may have been given as a relative one.
func isNamed(denial observe.Finding, output string) bool {
	return strings.Contains(output, denial.Path) ||
		slices.ContainsFunc(wordsIn(output), func(word string) bool {
			return filepath.Clean(word) == filepath.Base(denial.Path)
		})
}

// saysMore reports whether output has a word that earlier lacks. Times, addresses and paths vary anyway.
func saysMore(output, earlier string) bool {
	known := map[string]bool{}
	for _, word := range wordsIn(earlier) {
		known[word] = true
	}
	return slices.ContainsFunc(wordsIn(output), func(word string) bool {
		return !known[word] && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
	})
}

// wordsIn splits a command's output wherever a path is likely to end.
func wordsIn(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune(" \t\r\n:;,=()'\"`‘’", r) })
}

// blameFence tries the command with stand-ins for what the fence denies.
func (f failure) blameFence(ctx context.Context) (*fact.Fact, error) {
	seen, err := f.observe(ctx)
	if errors.Is(err, observe.ErrUnsupported) {
		return f.reportedDenial(f.failed.Both), nil
	}
	if err != nil {
		return nil, err
	}
	cause, found := f.cause(seen)
	if !found {
		f.mentionReads(seen.denials)
		return f.blameIgnored(ctx, seen.absent)
	}
	if !isNamed(cause, f.failed.Both) {
		// The two runs may have differed by chance.
		again, err := f.Run(ctx, f.commit, f.cmd)
		if err != nil || f.endsOtherwise(again) {
			return nil, err
		}
	}
	return f.remedy(cause), nil
}

// reportedDenial serves where no command can be observed. It takes the command's word.
func (c *Checks) reportedDenial(output string) *fact.Fact {
	if c.provider.Options.NoSandbox {
		return nil
	}
	closed := append([]string{os.Getenv("HOME")}, c.box.redirection.Checkouts...)
	for line := range strings.Lines(output) {
		lower := strings.ToLower(line)
		if !strings.Contains(lower, syscall.EACCES.Error()) && !strings.Contains(lower, syscall.EPERM.Error()) {
			continue
		}
		for _, path := range wordsIn(line) {
			inside := func(folder string) bool { return fspath.Inside(path, folder) }
			if slices.ContainsFunc(closed, inside) && !inside(c.box.Dir) && !inside(c.box.Tmp) {
				return fact.Of("It says that it was denied {1}. Checks can neither read nor write your checkout, "+
					"so give it relative paths. Open any other folder with --allow-write.", state.Brief(path, 200))
			}
		}
	}
	return nil
}
