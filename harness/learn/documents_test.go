package learn

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/autosure/autosure/internal/testrepo"
)

func TestARuleThatTheAgentLoadsFromAnywhereIsKnown(t *testing.T) {
	for file, want := range map[string]Status{
		"CLAUDE.local.md":                            NoAction,
		".claude/rules/git/commits.md":               NoAction,
		"~/.claude/CLAUDE.md":                        NoAction,
		"~/.claude/rules/git.md":                     NoAction,
		"~/.claude/projects/HERE/memory/MEMORY.md":   NoAction,
		"~/.codex/AGENTS.md":                         NoAction,
		"~/.claude/projects/-other/memory/MEMORY.md": ProposalReady,
		"docs/git.md":                                ProposalReady,
	} {
		t.Run(file, func(t *testing.T) {
			l := newWorkspace(t, testrepo.Files{"memory/a.jsonl": talk(1, "From now on, sign commits.")})
			dir := l.root
			name, inHome := strings.CutPrefix(file, "~/")
			if inHome {
				dir = os.Getenv("HOME")
			}
			here := regexp.MustCompile(`[\W_]`).ReplaceAllString(l.Repo.Root, "-")
			testrepo.Write(t, dir, testrepo.Files{strings.Replace(name, "HERE", here, 1): "- Sign commits.\n"})
			if result := Propose(t.Context(), l.Project, Options{Memory: l.root + "/memory"}); result.Status != want {
				t.Errorf("%+v", result)
			}
		})
	}
}

func TestALinkedFolderOfRulesIsRead(t *testing.T) {
	l := newWorkspace(t, testrepo.Files{"memory/a.jsonl": talk(1, "From now on, sign commits.")})
	home := os.Getenv("HOME")
	testrepo.Write(t, home, testrepo.Files{"team/git.md": "- Sign commits.\n", ".claude/rules/own.md": "- Be brief.\n"})
	for _, link := range []string{"/.claude/rules/team", "/team/circle"} {
		if err := os.Symlink(home+"/team", home+link); err != nil {
			t.Fatal(err)
		}
	}
	l.learn(NoAction)
}
