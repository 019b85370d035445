package loop

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/state/fault"
)

// findAgentProgram refuses an --agent-cmd that starts a file which the workspace does not have.
func (s *slot) findAgentProgram() error {
	program := agent.WorkspaceProgram(s.opts.AgentCmd)
	if program == "" {
		return nil
	}
	if _, err := exec.LookPath(filepath.Join(s.desk.Dir, program)); err == nil {
		return nil
	}
	return fault.Usage(fmt.Sprintf("--agent-cmd starts %q, which is missing or not executable at the top of the workspace; "+
		"give its absolute path, or chmod +x it", program))
}

// meantFor gives the folder in which a check was evidently meant to run: the one where the run was
// started, or one above it, that has a file which the check needs and the top lacks.
func (s *slot) meantFor(c check) string {
	manifests := map[string]string{
		"go": "go.mod", "cargo": "Cargo.toml", "make": "Makefile", "mvn": "pom.xml",
		"npm": "package.json", "pnpm": "package.json", "yarn": "package.json",
	}
	has := func(folder, name string) bool {
		_, err := os.Stat(filepath.Join(s.lab.Dir, folder, name))
		return err == nil
	}
	for word := range strings.FieldsSeq(c.command) {
		if word == "cd" || s.folder != "" && strings.Contains(word, s.folder) {
			break
		}
		needed := cmp.Or(manifests[word], word)
		if needed == word && !strings.ContainsAny(word, "./") || has(".", needed) {
			continue
		}
		for folder := filepath.Clean(s.folder); folder != "."; folder = filepath.Dir(folder) {
			if has(folder, needed) {
				return folder
			}
		}
	}
	return ""
}

func shellWord(s string) string {
	quoted, _ := syntax.Quote(s, syntax.LangPOSIX) // a name that sh cannot spell is shown as it is
	return cmp.Or(quoted, s)
}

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
