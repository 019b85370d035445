package sandbox

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/harness/workspace/mirror"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fspath"
	"github.com/autosure/autosure/state/text"
)

// blameIgnored takes the paths that the command looked for and that only the checkout has. It tries the command with
// stand-ins for those that it may need, and blames them if it then gets further. The others are only named.
func (f failure) blameIgnored(ctx context.Context, absent []string) (*fact.Fact, error) {
	root := f.provider.Project.Repo.Root
	ignored, err := f.provider.Project.Repo.Ignored(ctx)
	if err != nil {
		return nil, err
	}
	var lacking, suspects []string
	for _, top := range ignored {
		top = filepath.Clean(top)
		original := filepath.Join(root, top)
		wanted := slices.DeleteFunc(slices.Clone(absent), func(path string) bool { return !fspath.Inside(path, top) })
		switch {
		case len(wanted) == 0 && path.Ext(top) != ".go", exists(f.box.Dir, top): // the command went on to make it
		case len(wanted) == 0: // go finds its sources by listing their folder
			if isGeneratedGo(original) {
				suspects = append(suspects, top)
			}
		case workspace.IsInstalled(original):
			lacking, suspects = append(lacking, top), append(suspects, top)
		case workspace.IsCache(original):
		case slices.ContainsFunc(wanted, f.complainsOf):
			lacking, suspects = append(lacking, top), append(suspects, top)
		default:
			lacking = append(lacking, top)
		}
	}
	needed, err := f.needs(ctx, suspects)
	switch {
	case err != nil:
	case needed:
		return fact.Of("It needs {1}", howToBring(suspects)), nil
	case len(lacking) > 0:
		f.provider.Say(fact.Of("Warning: --{1} may fail because it looked for {2}",
			f.cmd.Name, howToBring(lacking)).String())
	}
	return nil, err
}

func howToBring(paths []string) *fact.Fact {
	return fact.Of("{1}, which git ignores, so only your checkout has it. Install it with --setup CMD, "+
		"or bring it along with --copy {2}.", paths, text.ShellWord(paths[0]))
}

// complainsOf reports whether the output names a file of the checkout, as a path or a module, or a setting in it.
func (f failure) complainsOf(file string) bool {
	name := path.Base(file)
	module, _, _ := strings.Cut(name, ".")
	return slices.ContainsFunc(wordsIn(f.failed.Both), func(word string) bool {
		last := path.Base(strings.TrimRight(word, "."))
		return last == name || module != "" && strings.HasSuffix("."+last, "."+module)
	}) || f.namedSettings(filepath.Join(f.provider.Project.Repo.Root, file)) != ""
}

// needs reports whether the command gets further with stand-ins for some ignored paths.
func (f failure) needs(ctx context.Context, paths []string) (bool, error) {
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
	if err != nil || !f.differs(with) {
		return false, err
	}
	// The two runs may have differed by chance.
	without, err := f.Run(ctx, f.commit, f.cmd)
	return err == nil && !f.differs(without), err
}
