package registry

import (
	"cmp"
	"path"
	"slices"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// Why a skill is not published.
var (
	ErrOvertaken = fact.Error("the proposal is out of date")
	ErrEdited    = fact.Error("a person's work is never overwritten")
	ErrUntested  = fact.Error("this is not what was tested")
)

// Stage gives tree with a proposal applied. It redoes the change rather than merging the proposal's
// commit, so it works on any tree, and two proposals for one document do not conflict.
func Stage(repo *git.Repo, tree git.Hash, p state.Proposal) (git.Hash, error) {
	if p.AddsLine() {
		return stageStatement(repo, tree, p)
	}
	pkg, err := Tested(repo, p)
	if err != nil {
		return "", err
	}
	return StageSkill(repo, tree, p, pkg)
}

// Tested reads a skill proposal's package from its branch, and checks it against the hash that was tested.
func Tested(repo *git.Repo, p state.Proposal) (Package, error) {
	if len(p.Folders) == 0 || !p.Proved() {
		return nil, fact.Error("{1}: proposal {2} has no passing results; reject it and propose again",
			ErrUntested, p.ID)
	}
	tip, err := repo.Ref(p.Ref())
	if err != nil {
		return nil, err
	}
	commit, err := repo.ReadCommit(cmp.Or(tip, git.Hash(p.Commit)))
	if err != nil {
		return nil, fact.Error("this clone lacks {1}; approve it where it was proposed, or merge its pull request: {2}",
			state.ProposalBranch(p.ID), err)
	}
	var pkg Package
	for _, folder := range p.Folders {
		pkg, err = ReadPackage(repo, commit.Tree, path.Join(folder, p.Name))
		if err != nil {
			return nil, err
		}
		if pkg.Hash() != p.Hash {
			return nil, fact.Error("{1}: {2} has changed on {3}; put the branch back at {4}, "+
				"or merge it yourself and run `autosure validate {5}`",
				ErrUntested, path.Join(folder, p.Name), state.ProposalBranch(p.ID), git.Hash(p.Commit).Short(), p.Name)
		}
	}
	return pkg, nil
}

// StageSkill gives tree with pkg as the active version of the proposal's skill.
func StageSkill(repo *git.Repo, tree git.Hash, p state.Proposal, pkg Package) (git.Hash, error) {
	entry, err := Read(repo, tree, p.Name)
	if err != nil {
		return "", err
	}
	current, _ := entry.Current()
	if current.Hash != p.Replaces {
		return "", fact.Error("{1}: the active version of {2} has changed since proposal {3} was tested; "+
			"run `autosure propose` again", ErrOvertaken, p.Name, p.ID)
	}
	if err := entry.Untouched(repo, tree, p.Folders); err != nil {
		return "", err
	}
	version := Version{Proposal: p.ID, Fingerprint: p.Fingerprint, Evaluation: *p.Evaluation, Shadow: *p.Shadow}
	return entry.Add(repo, tree, version, pkg, p.Folders)
}

// Untouched checks that the entry's folders hold the active version and that the other folders
// have no skill of that name, so that publishing there replaces nothing of a person's.
func (e Entry) Untouched(repo *git.Repo, tree git.Hash, others []string) error {
	current, active := e.Current()
	for _, folder := range slices.Concat(e.Folders, others) {
		dir := path.Join(folder, e.Name)
		pkg, err := ReadPackage(repo, tree, dir)
		ours := active && slices.Contains(e.Folders, folder)
		switch {
		case err != nil:
			return err
		case ours && pkg.Hash() != current.Hash:
			return fact.Error("{1}: {2} has been edited since it was tested; "+
				"run `autosure validate {3}` to make the edit the active version", ErrEdited, dir, e.Name)
		case !ours && len(pkg) > 0:
			return fact.Error("{1}: {2} holds a skill that autosure did not publish; rename or remove it first",
				ErrEdited, dir)
		}
	}
	return nil
}

// Add gives tree with pkg published in folders as the entry's next version.
func (e Entry) Add(repo *git.Repo, tree git.Hash, version Version, pkg Package, folders []string) (git.Hash, error) {
	tree, err := e.publish(repo, tree, pkg, folders)
	if err != nil {
		return "", err
	}
	version.Files, err = blobs(repo, tree, path.Join(folders[0], e.Name))
	if err != nil {
		return "", err
	}
	version.Number, version.Previous, version.Hash = 1, e.Active, pkg.Hash()
	for _, v := range e.Versions {
		version.Number = max(version.Number, v.Number+1)
	}
	e.Active, e.Folders, e.Versions = version.Number, folders, append(slices.Clone(e.Versions), version)
	return write(repo, tree, EntryPath(e.Name), e)
}

// RollBack gives tree with the version before the active one published, or with none if it was the first.
func (e Entry) RollBack(repo *git.Repo, tree git.Hash) (git.Hash, error) {
	current, _ := e.Current()
	if err := e.Untouched(repo, tree, nil); err != nil {
		return "", err
	}
	previous, _ := e.Version(current.Previous)
	pkg, err := fromBlobs(repo, previous.Files)
	if err != nil {
		return "", fact.Error("version {1} of {2} is not in this clone's history; run `git fetch --unshallow`: {3}",
			previous.Number, e.Name, err)
	}
	if pkg.Hash() != previous.Hash {
		return "", damaged(EntryPath(e.Name),
			fact.Error("the files of version {1} are not those that were tested", previous.Number))
	}
	tree, err = e.publish(repo, tree, pkg, e.Folders)
	if err != nil {
		return "", err
	}
	e.Active = previous.Number
	return write(repo, tree, EntryPath(e.Name), e)
}

// publish retires the files of the active version and puts pkg in folders.
func (e Entry) publish(repo *git.Repo, tree git.Hash, pkg Package, folders []string) (git.Hash, error) {
	if err := checkPaths(slices.Concat(folders, pkg.Paths(), []string{e.Name})...); err != nil {
		return "", err
	}
	var retire, add []git.Edit
	for _, folder := range e.Folders {
		old, err := blobs(repo, tree, path.Join(folder, e.Name))
		if err != nil {
			return "", err
		}
		for name := range old {
			if e.Active != 0 {
				retire = append(retire, git.Edit{Path: path.Join(folder, e.Name, name), Delete: true})
			}
		}
	}
	for _, folder := range folders {
		add = append(add, pkg.Edits(path.Join(folder, e.Name))...)
	}
	tree, err := repo.EditTree(tree, retire)
	if err != nil {
		return "", err
	}
	return repo.EditTree(tree, add)
}
