package loop

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// aimsAtCheckout refuses a check that names a folder of the checkout: whatever the agent did, it
// would pass or fail as it does on the base. A file may well be a script that works where it is run.
func (s *slot) aimsAtCheckout(c check) error {
	const root = "\x00" // stands in for the checkout's path, which may hold spaces
	for _, word := range wordsIn(strings.ReplaceAll(c.command, s.repo.Root, root)) {
		rest, named := strings.CutPrefix(word, root)
		if !named || rest != "" && rest[0] != '/' {
			continue
		}
		inner := filepath.Join(".", strings.TrimSuffix(rest, "..."))
		switch info, err := os.Lstat(filepath.Join(s.lab.Dir, inner)); {
		case err != nil, !filepath.IsLocal(inner), s.opts.InPlace, c.flag == "--holdout" && inner != ".":
		case info.IsDir():
			return fault.Usage(fmt.Sprintf("%s names the folder %s, so it would test your checkout instead of the agent's work; give it the relative path %s",
				c.flag, filepath.Join(s.repo.Root, inner), text.ShellWord(inner)))
		default:
			s.host.Say(fmt.Sprintf("Mind: %s names %s in your checkout, where the agent's changes are not. A relative path names the workspace's.", c.flag, inner))
		}
	}
	return nil
}

// unknownBranch gives a branch that a check names, and that git in the workspace did not know.
func (s *slot) unknownBranch(c check, output string) string {
	for _, word := range wordsIn(c.command) {
		name, _, _ := strings.Cut(word, "..")
		if !strings.Contains(output, "ambiguous argument '"+name) && !strings.Contains(output, "bad revision '"+name) {
			continue
		}
		for _, prefix := range []string{"refs/heads/", "refs/remotes/"} {
			if at, _ := s.repo.Ref(prefix + name); at != "" {
				return name
			}
		}
	}
	return ""
}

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
	for word := range strings.FieldsSeq(c.command) {
		if word == "cd" || s.folder != "" && strings.Contains(word, s.folder) {
			break
		}
		needed := cmp.Or(manifests[word], word)
		if needed == word && !strings.ContainsAny(word, "./") || exists(s.lab.Dir, needed) {
			continue
		}
		for folder := filepath.Clean(s.folder); folder != "."; folder = filepath.Dir(folder) {
			if exists(s.lab.Dir, filepath.Join(folder, needed)) {
				return folder
			}
		}
	}
	return ""
}
