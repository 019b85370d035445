package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// addSubmodule gives a submodule a mirror of its own, fed from the user's clone of it.
// One that the user has not initialised has no repository here either, and stays empty.
func (m *mirror) addSubmodule(path string) {
	if m.submodules[path] != nil {
		return
	}
	sub, source := &mirror{dir: filepath.Join(m.dir, path)}, filepath.Join(m.repo.Root, path)
	if _, err := os.Lstat(filepath.Join(source, ".git")); err == nil {
		if repo, err := git.Open(source); err == nil {
			sub = newMirror(repo, sub.dir, m.private)
		}
	}
	m.submodules[path] = sub
}

// eachSubmodule visits the submodules that the tree holds and the user has, each opened.
func (m *mirror) eachSubmodule(visit func(sub *mirror, commit, tree git.Hash) error) error {
	for path, sub := range m.submodules {
		_, e := m.top.lookup(path, false)
		if e == nil || e.Mode != git.ModeSubmodule || e.absent || sub.repo == nil {
			continue
		}
		tree, err := sub.repo.TreeOf(e.Hash)
		if err != nil {
			return fault.AsUsage(fmt.Errorf("submodule %s lacks commit %s; run `git submodule update --init --recursive`: %w", path, e.Hash.Short(), err))
		}
		if err := sub.within(func() error { return visit(sub, e.Hash, tree) }); err != nil {
			return err
		}
	}
	return nil
}

func (m *mirror) restoreSubmodules(ctx context.Context, whole bool) error {
	return m.eachSubmodule(func(sub *mirror, _, tree git.Hash) error { return sub.restore(ctx, tree, whole) })
}

// undoSubmoduleEdits keeps checks from passing on edits that the commit would not hold.
// The edits are saved as patches first.
func (m *mirror) undoSubmoduleEdits(ctx context.Context) (patches []string, err error) {
	err = m.eachSubmodule(func(sub *mirror, _, tree git.Hash) error {
		if _, err := sub.track(tree); err != nil {
			return err
		}
		edited, err := sub.snapshot(ctx)
		if patches = append(patches, edited.Undone...); err != nil || edited.Tree == tree {
			return err
		}
		patch, _, err := sub.repo.Patch(ctx, tree, edited.Tree, 16<<20)
		if err != nil {
			return err
		}
		name := filepath.Join(m.private, filepath.Base(sub.dir)+"-"+edited.Tree.Short()+".patch")
		if err := os.WriteFile(name, []byte(patch), 0o600); err != nil {
			return err
		}
		patches = append(patches, name)
		return sub.restore(ctx, tree, false)
	})
	return patches, err
}
