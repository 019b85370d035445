package sandbox

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fspath"
	"github.com/autosure/autosure/state/text"
)

// blameIgnored takes the paths that the command looked for and that only the checkout has. It tries the command with
// the installed dependencies among them, which any check may read. The others are only named: a .env file may lead
// to a real database.
func (f failure) blameIgnored(ctx context.Context, absent []string) (*fact.Fact, error) {
	lacking, err := f.lacking(ctx, absent)
	if err != nil || len(lacking) == 0 {
		return nil, err
	}
	installed := slices.DeleteFunc(slices.Clone(lacking), func(path string) bool {
		return !workspace.IsInstalled(path)
	})
	if len(installed) > 0 && !f.provider.Options.NoSandbox {
		links := ""
		for _, path := range installed {
			original := filepath.Join(f.provider.Project.Repo.Root, path)
			links += shell.Join([]string{"ln", "-s", original, "./" + path}) + "\n"
		}
		output, err := f.runAs(ctx, links+f.cmd.Line)
		f.Reset()
		if err != nil {
			return nil, err
		}
		if f.differs(output) {
			return fact.Of("It needs {1}", howToBring(installed)), nil
		}
	}
	f.provider.Say(fact.Of("Warning: --{1} may fail because it looked for {2}",
		f.cmd.Name, howToBring(lacking)).String())
	return nil, nil
}

func howToBring(paths []string) *fact.Fact {
	return fact.Of("{1}, which git ignores, so only your checkout has it. Install it with --setup CMD, "+
		"or bring it along with --copy {2}.", paths, text.ShellWord(paths[0]))
}

// lacking gives the topmost ignored paths that hold the absent ones, less caches and what the command went on to make.
func (c *Checks) lacking(ctx context.Context, absent []string) ([]string, error) {
	if len(absent) == 0 {
		return nil, nil
	}
	repo := c.provider.Project.Repo
	ignored, err := repo.Ignored(ctx)
	var lacking []string
	for _, top := range ignored {
		top = filepath.Clean(top)
		wanted := slices.ContainsFunc(absent, func(path string) bool { return fspath.Inside(path, top) })
		isCache := workspace.IsCache(filepath.Join(repo.Root, top)) && !workspace.IsInstalled(top)
		if wanted && !isCache && !exists(c.box.Dir, top) {
			lacking = append(lacking, top)
		}
	}
	return lacking, err
}
