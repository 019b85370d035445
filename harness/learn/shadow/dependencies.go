package shadow

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/state/fspath"
)

// maxKinds bounds the kinds of ignored folder that are tried one by one.
const maxKinds = 8

// dependencies finds out which of the checkout's ignored folders the mined steps cannot do without, by
// running them: with none, with the folders of each name, and with all. A skill gets to read no others,
// and never an ignored file such as .env.
func (s Sandbox) dependencies(ctx context.Context, control registry.Package, c Case) ([]string, error) {
	paths, err := s.Repo.Ignored(ctx)
	if err != nil {
		return nil, err
	}
	var ignored []string
	for _, name := range paths {
		folder, isFolder := strings.CutSuffix(name, "/")
		written := slices.ContainsFunc(c.Folders, func(output string) bool { return fspath.Inside(output, folder) })
		if isFolder && !written && !fspath.Inside(folder, ".autosure") {
			ignored = append(ignored, folder)
		}
	}
	if len(ignored) == 0 {
		return nil, nil
	}
	byName := map[string][]string{}
	for _, folder := range ignored {
		byName[path.Base(folder)] = append(byName[path.Base(folder)], folder)
	}
	tries := [][]string{nil}
	for _, name := range slices.Sorted(maps.Keys(byName))[:min(len(byName), maxKinds)] {
		tries = append(tries, byName[name])
	}
	if len(byName) > 1 {
		tries = append(tries, ignored)
	}
	for _, c.Ignored = range tries {
		seen, err := s.observe(ctx, control, c)
		if err != nil || seen.timedOut {
			return nil, err
		}
		if seen.exit == 0 {
			return c.Ignored, nil
		}
	}
	return nil, nil
}

// lend links ignored folders of the checkout into a workspace, and gives where they really are.
// One that the case's commit has files in is left as it is.
func (s Sandbox) lend(work *os.Root, folders []string) (readable []string) {
	for _, folder := range folders {
		target := filepath.Join(s.Repo.Root, folder)
		if work.MkdirAll(path.Dir(folder), 0o755) == nil && work.Symlink(target, folder) == nil {
			readable = append(readable, target)
		}
	}
	return readable
}
