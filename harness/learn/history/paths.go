package history

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/fspath"
	"github.com/autosure/autosure/state/git"
)

// checkouts are this checkout and then the repository's other worktrees. autosure's own workspaces
// are not among them: their work comes through the journal, and must not count twice.
type checkouts []string

func findCheckouts(repo *git.Repo) checkouts {
	c := checkouts{fspath.Real(repo.Root)}
	if filepath.Base(repo.CommonDir) == ".git" {
		c = append(c, fspath.Real(filepath.Dir(repo.CommonDir)))
	}
	linked, _ := os.ReadDir(filepath.Join(repo.CommonDir, "worktrees")) // most repositories have none
	for _, w := range linked {
		if link, err := os.ReadFile(filepath.Join(repo.CommonDir, "worktrees", w.Name(), "gitdir")); err == nil {
			c = append(c, fspath.Real(filepath.Dir(strings.TrimSpace(string(link)))))
		}
	}
	return c
}

// rootOf gives the checkout that holds dir, spelled as dir spells it. A repository nested inside a
// checkout is another project.
func (c checkouts) rootOf(dir string) (string, bool) {
	for ; filepath.IsAbs(dir); dir = filepath.Dir(dir) {
		if slices.Contains(c, fspath.Real(dir)) {
			return dir, true
		}
		_, err := os.Lstat(filepath.Join(dir, ".git"))
		if err == nil || dir == filepath.Dir(dir) {
			break
		}
	}
	return "", false
}

// portable rewrites the checkout's absolute path in a command that ran in dir, so that the command
// can run in any checkout.
func portable(command, root, dir string) string {
	up, err := filepath.Rel(dir, ".")
	if err != nil {
		return command
	}
	return withoutRoot(command, root, up+"/")
}

// withoutRoot writes prefix for root and the slash after it, and "." for root alone.
func withoutRoot(s, root, prefix string) string {
	if len(root) < 2 || !strings.Contains(s, root) {
		return s
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(s, root)
		out.WriteString(before)
		s = after
		switch {
		case !found:
			return out.String()
		case before != "" && inName(before[len(before)-1]), after != "" && inName(after[0]) && after[0] != '.',
			len(after) > 1 && after[0] == '.' && inName(after[1]):
			out.WriteString(root) // part of another path
		case len(after) > 1 && after[0] == '/' && inName(after[1]):
			// "./" is needed only to start a program, and an argument should read as if typed without it.
			lead := strings.TrimRight(before, ` "'`)
			if prefix != "./" || lead == "" || strings.ContainsAny(lead[len(lead)-1:], ";&|(\n") {
				out.WriteString(prefix)
			}
			s = after[1:]
		default:
			out.WriteString(filepath.Clean(prefix))
		}
	}
}

func inName(c byte) bool {
	return c >= 0x80 || c == '_' || c == '-' || c == '.' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
