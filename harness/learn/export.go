package learn

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/fspath"
	"github.com/autosure/autosure/state/git"
)

// checkExports refuses a folder for copies in which a pending skill would be found by an agent, or pass for approved.
func (o Options) checkExports(root string, skillsDirs []string) error {
	for _, folder := range []string{o.Staging, o.RegistryDir} {
		absolute, err := filepath.Abs(folder)
		if err != nil {
			return err
		}
		for _, live := range slices.Concat(skillsDirs, usualSkillsDirs(), []string{registry.Dir}) {
			if folder != "" && fspath.Inside(fspath.Real(absolute), fspath.Real(filepath.Join(root, live))) {
				return fault.Usage("{1} lies in {2}, which is only for what a person has approved; "+
					"give --staging and --registry-dir other folders", folder, live)
			}
		}
	}
	return nil
}

// export copies the pending proposals for programs that read files rather than branches: each package to
// Staging/ID/NAME, and each registry entry to RegistryDir under the name that it would have in the registry.
func (p *proposer) export() error {
	for _, proposal := range p.result.Proposals {
		commit, err := p.Repo.ReadCommit(git.Hash(proposal.Commit))
		if err != nil {
			continue // it was proposed in another clone
		}
		entry := state.StatementFile(proposal.ID)
		if !proposal.AddsLine() {
			entry = registry.EntryPath(proposal.Name)
			if err := p.stagePackage(proposal); err != nil {
				return err
			}
		}
		data, err := p.Repo.ReadFile(commit.Tree, entry)
		if err != nil {
			return err
		}
		edit := git.Edit{Path: strings.TrimPrefix(entry, registry.Dir+"/"), Data: data}
		if err := writeCopies(p.options.RegistryDir, edit); err != nil {
			return err
		}
	}
	return nil
}

func (p *proposer) stagePackage(proposal state.Proposal) error {
	if p.options.Staging == "" {
		return nil
	}
	pkg, err := registry.Tested(p.Repo, proposal)
	if err != nil {
		return err
	}
	return writeCopies(p.options.Staging, pkg.Edits(path.Join(proposal.ID, proposal.Name))...)
}

// writeCopies writes files below a folder, and nowhere else. With no folder it writes nothing.
func writeCopies(folder string, files ...git.Edit) error {
	if folder == "" {
		return nil
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		mode := os.FileMode(0o644)
		if file.Mode == git.ModeExecutable {
			mode = 0o755
		}
		if err := errors.Join(
			root.MkdirAll(path.Dir(file.Path), 0o755), root.WriteFile(file.Path, file.Data, mode),
		); err != nil {
			return err
		}
	}
	return nil
}
