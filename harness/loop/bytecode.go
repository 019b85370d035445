package loop

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/autosure/autosure/state/git"
)

// dropBytecode removes what Python has compiled from the files that differ since the last check.
// Python knows a source by its size and its time in whole seconds, so after a quick swap it would run the other tree.
func (b *bench) dropBytecode(tree git.Hash) error {
	last := b.checked
	if b.checked = tree; last == "" || last == tree {
		return nil
	}
	changes, err := b.runner.repo.DiffTrees(last, tree)
	var stale []string
	for _, change := range changes {
		module, isPython := strings.CutSuffix(path.Base(change.Path), ".py")
		if !isPython {
			continue
		}
		cache := path.Join(path.Dir(change.Path), "__pycache__")
		entries, _ := os.ReadDir(filepath.Join(b.Dir, cache)) // most often there is none
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), module+".") {
				stale = append(stale, path.Join(cache, entry.Name()))
			}
		}
	}
	if err != nil || len(stale) == 0 {
		return err
	}
	return b.Remove(stale)
}
