package loop

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/workspace"
)

// canLend reports whether checks may be given the checkout's files, which the fence keeps them from writing.
func (s *slot) canLend() bool { return !s.opts.NoSandbox && s.opts.Launcher == "" }

// missing lists what the checkout has and the workspace lacks, and a failed check may have wanted:
// the usual dependencies and, where lending can settle it, whatever its output names.
func (s *slot) missing(output string) []string {
	const mostNamed = 20
	usual := workspace.Missing(s.repo.Root, s.lab.Dir)
	if !s.canLend() || s.opts.From != "" {
		return usual
	}
	var named []string
	for _, word := range wordsIn(output) {
		path := filepath.Clean(strings.TrimPrefix(word, s.lab.Dir+"/"))
		if !filepath.IsLocal(path) || strings.HasPrefix(path, ".git/") || !exists(s.repo.Root, path) || exists(s.lab.Dir, path) {
			continue
		}
		for !exists(s.lab.Dir, filepath.Dir(path)) && path != "." {
			path = filepath.Dir(path)
		}
		if len(named) < mostNamed && !slices.Contains(named, path) && !slices.Contains(usual, path) {
			named = append(named, path)
		}
	}
	return append(named, usual...)
}

// wordsIn splits a command or its output wherever a path is likely to end.
func wordsIn(s string) []string {
	return strings.FieldsFunc(s, func(c rune) bool { return strings.ContainsRune(" \t\r\n:;,=()'\"`‘’", c) })
}

func exists(dir, path string) bool {
	_, err := os.Lstat(filepath.Join(dir, path))
	return err == nil
}

// wants reports whether a check failed on the base for want of ignored files that only the checkout has.
func (s *slot) wants(ctx context.Context, c check, at place, missing []string, failed checked) bool {
	if !s.canLend() {
		return failed.ExitCode == 127 || complains(c.command+"\n"+failed.both, missing)
	}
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
