package mirror

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// addSubmodule gives a submodule a mirror of its own, fed from the user's clone of it.
// One that the user has not initialised has no repository here either, and stays empty.
func (m *Mirror) addSubmodule(path string) {
	if m.submodules[path] != nil {
		return
	}
	sub, source := &Mirror{dir: filepath.Join(m.dir, path)}, filepath.Join(m.repo.Root, path)
	if _, err := os.Lstat(filepath.Join(source, ".git")); err == nil {
		if repo, err := git.Open(source); err == nil {
			sub = New(repo, Paths{Dir: sub.dir, Private: m.private, Patches: m.patches})
		}
	}
	m.submodules[path] = sub
}

// eachSubmodule visits the submodules that the tree holds and the user has, each opened.
func (m *Mirror) eachSubmodule(visit func(sub *Mirror, commit, tree git.Hash) error) error {
	for path, sub := range m.submodules {
		_, e := m.top.lookup(path, false)
		if e == nil || e.Mode != git.ModeSubmodule || e.absent || sub.repo == nil {
			continue
		}
		tree, err := sub.repo.TreeOf(e.Hash)
		if err != nil {
			return fault.Usage("submodule {1} lacks commit {2}; run `git submodule update --init --recursive`: {3}",
				path, e.Hash.Short(), err)
		}
		if err := sub.within(func() error { return visit(sub, e.Hash, tree) }); err != nil {
			return err
		}
	}
	return nil
}

func (m *Mirror) restoreSubmodules(ctx context.Context, whole bool) error {
	return m.eachSubmodule(func(sub *Mirror, _, tree git.Hash) error { return sub.restore(ctx, tree, whole) })
}

// undoSubmoduleEdits keeps checks from passing on edits that the commit would not hold.
// The edits are saved as patches first.
func (m *Mirror) undoSubmoduleEdits(ctx context.Context) (patches []string, err error) {
	err = m.eachSubmodule(func(sub *Mirror, _, tree git.Hash) error {
		if _, err := sub.track(tree); err != nil {
			return err
		}
		edited, err := sub.snapshot(ctx)
		patches = append(patches, edited.Undone...)
		if err != nil || edited.Tree == tree {
			return err
		}
		name, err := sub.savePatch(ctx, tree, edited.Tree)
		if err != nil {
			return err
		}
		patches = append(patches, name)
		return sub.restore(ctx, tree, false)
	})
	return patches, err
}

func (m *Mirror) savePatch(ctx context.Context, from, to git.Hash) (string, error) {
	if err := os.MkdirAll(m.patches, 0o700); err != nil {
		return "", err
	}
	file, err := os.Create(filepath.Join(m.patches, filepath.Base(m.dir)+"-"+to.Short()+".patch"))
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(m.repo.WritePatch(ctx, file, from, to), file.Close())
}
