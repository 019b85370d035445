package loop

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// wants reports whether a check failed on the base for want of ignored files that only the checkout has.
func (s *slot) wants(ctx context.Context, c check, at place, missing []string, failed checked) bool {
	if s.opts.NoSandbox || s.opts.Launcher != "" {
		return failed.ExitCode == 127 || complains(c.command+"\n"+failed.both, missing)
	}
	// Behind the fence the checkout cannot be written, so lending its files for one run settles the question.
	takeBack := lend(s.repo.Root, s.lab.Dir, missing)
	defer takeBack()
	again, err := s.lab.rerun(ctx, c, at)
	cured := failed.ExitCode == 127 && again.ExitCode != 127 || complains(failed.both, missing) && !complains(again.both, missing)
	return err == nil && (again.OK() || cured)
}

// complains reports whether output names one of the missing paths, or a dependency that is not installed.
func complains(output string, missing []string) bool {
	return slices.ContainsFunc(append([]string{"No module named", "Cannot find module", "Cannot find package"}, missing...), func(sign string) bool {
		return strings.Contains(output, filepath.Base(sign))
	})
}

// lend links paths of the checkout into a workspace. One that cannot be linked only leaves the check failing.
func lend(checkout, dir string, paths []string) (takeBack func()) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return func() {}
	}
	lent := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return root.Symlink(filepath.Join(checkout, path), filepath.Clean(path)) != nil
	})
	return func() {
		for _, path := range lent {
			_ = root.Remove(filepath.Clean(path))
		}
		_ = root.Close()
	}
}
