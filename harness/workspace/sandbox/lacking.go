package sandbox

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/check/testnames"
	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/harness/workspace/mirror"
	"github.com/autosure/autosure/harness/workspace/redirect"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fspath"
	"github.com/autosure/autosure/state/text"
)

// lackingPrograms gives the checkout's ignored programs in whose place a check would start others, such as the system's
// compiler for a pinned one, or an installed release for the project's own build.
func (s *sandbox) lackingPrograms(ctx context.Context) []redirect.Program {
	programs := s.redirection.Displaced(os.Getenv("PATH"))
	if len(programs) == 0 {
		return nil
	}
	var paths []string
	for _, program := range programs {
		paths = append(paths, "./"+program.Path)
	}
	ignored, err := s.provider.Project.Repo.WouldIgnore(ctx, paths...)
	if err != nil {
		return programs // git does not answer for a path in a submodule
	}
	return slices.DeleteFunc(programs, func(p redirect.Program) bool { return !slices.Contains(ignored, "./"+p.Path) })
}

// blameProgram finds a lacking program that the command tried to start.
func (f failure) blameProgram(context.Context) (*fact.Fact, error) {
	for _, program := range f.box.redirection.Lacking {
		if strings.Contains(f.failed.Both, program.Complaint()) {
			return fact.Of("Your PATH leads it to {1}, which git ignores, so only your checkout has it. "+
				"If that is a tool, bring its folder along with --copy. If it is built from this project, "+
				"have the check build it first.", text.ShellWord(program.Path)), nil
		}
	}
	return nil, nil
}

// blameIgnored takes the paths that the command looked for and that only the checkout has. It tries the command with
// stand-ins for those that it may need, and blames them if it then gets further. The others are only named.
func (f failure) blameIgnored(ctx context.Context, absent []string) (*fact.Fact, error) {
	root := f.provider.Project.Repo.Root
	ignored, err := f.provider.Project.Repo.Ignored(ctx)
	if err != nil {
		return nil, err
	}
	// Dependencies and generated Go are tried as they are. The other suspects are tried with their contents left out.
	var lacking, whole, emptied, complaints []string
	for _, top := range ignored {
		top = filepath.Clean(top)
		original := filepath.Join(root, top)
		wanted := slices.DeleteFunc(slices.Clone(absent), func(path string) bool { return !fspath.Inside(path, top) })
		switch {
		case len(wanted) == 0 && path.Ext(top) != ".go", exists(f.box.Dir, top): // the command went on to make it
		case len(wanted) == 0: // go finds its sources by listing their folder
			if isGeneratedGo(original) {
				whole = append(whole, top)
			}
		case workspace.IsInstalled(original):
			lacking, whole = append(lacking, top), append(whole, top)
		case !workspace.IsCache(original):
			lacking = append(lacking, top)
			if lines := f.linesAbout(wanted); len(lines) > 0 {
				emptied, complaints = append(emptied, top), append(complaints, lines...)
			}
		}
	}
	needed, err := f.needs(ctx, whole, f.differs)
	if needed {
		return fact.Of("It needs {1}", howToBring(whole)), nil
	}
	if err == nil {
		needed, err = f.needs(ctx, emptied, func(with check.Output) bool { return f.getsPast(complaints, with) })
	}
	if needed {
		return fact.Of("It needs {1} If the agent is to make it, move yours away.", howToBring(emptied)), nil
	}
	if err == nil && len(lacking) > 0 {
		f.provider.Say(fact.Of("Warning: --{1} may fail because it looked for {2}",
			f.cmd.Name, howToBring(lacking)).String())
	}
	return nil, err
}

func howToBring(paths []string) *fact.Fact {
	return fact.Of("{1}, which git ignores, so only your checkout has it. Install it with --setup CMD, "+
		"or bring it along with --copy {2}.", paths, text.ShellWord(paths[0]))
}

// quoted matches a name in quotation marks, as messages give that of a module.
var quoted = text.LazyRegexp("['\"`‘]([^\\s'\"`’]+)")

// linesAbout gives the lines of the output that name a file of the checkout, as a path or a module, or a setting in it.
func (f failure) linesAbout(files []string) (lines []string) {
	names, modules := map[string]bool{}, map[string]bool{}
	for _, file := range files {
		name := path.Base(file)
		module, _, _ := strings.Cut(name, ".")
		names[name], modules[module] = true, module != ""
		for _, match := range f.namedSettings(filepath.Join(f.provider.Project.Repo.Root, file)) {
			names[match[1]] = true
		}
	}
	isNamed := func(word string) bool { return names[path.Base(strings.TrimRight(word, "."))] }
	isModule := func(match []string) bool { return modules[match[1][strings.LastIndexAny(match[1], "./")+1:]] }
	for line := range strings.Lines(f.failed.Both) {
		if slices.ContainsFunc(wordsIn(line), isNamed) ||
			slices.ContainsFunc(quoted().FindAllStringSubmatch(line, -1), isModule) {
			lines = append(lines, line)
		}
	}
	return lines
}

// getsPast reports whether a run with emptied files got further. Such a file may just as well break a command
// that could do without it, so a complaint must be gone, and no fewer tests may pass.
func (f failure) getsPast(complaints []string, with check.Output) bool {
	isGone := func(line string) bool { return !strings.Contains(with.Both, line) }
	return with.OK() ||
		f.differs(with) && slices.ContainsFunc(complaints, isGone) && passes(with.Both) >= passes(f.failed.Both)
}

func passes(output string) int {
	return max(0, testnames.CountIn(output).Ran-len(testnames.FromOutput(output).Failed))
}

// needs reports whether the command gets further with stand-ins for some ignored paths.
func (f failure) needs(ctx context.Context, paths []string, getsFurther func(check.Output) bool) (bool, error) {
	if len(paths) == 0 {
		return false, nil
	}
	const folder = "stand-ins"
	defer mirror.RemoveIn(f.box.private, folder) //nolint:errcheck // it holds nothing private
	standIns := filepath.Join(f.box.private, folder)
	for _, name := range paths {
		if err := f.writeStandIn(filepath.Join(standIns, name), name); err != nil {
			return false, err
		}
	}
	with, err := f.runAs(ctx, shell.Join([]string{"cp", "-RPp", standIns + "/.", "."})+"\n"+f.cmd.Line)
	f.Reset()
	if err != nil || !getsFurther(with) {
		return false, err
	}
	// The two runs may have differed by chance.
	without, err := f.Run(ctx, f.commit, f.cmd)
	return err == nil && !f.differs(without), err
}
