package learn

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/autosure/autosure/harness/learn/mine"
	"github.com/autosure/autosure/internal/testrepo"
)

func TestASkillOfAnEnabledPluginIsReused(t *testing.T) {
	const folder = "/plugins/cache/shop/reviews/1.0.0"
	claude := func(enabled bool) string { return fmt.Sprintf(`{"enabledPlugins": {"reviews@shop": %t}}`, enabled) }
	codex := func(enabled bool) string { return fmt.Sprintf("[plugins.\"reviews@shop\"]\nenabled = %t\n", enabled) }
	for name, c := range map[string]struct {
		home, checkout testrepo.Files
		want           mine.Kind
	}{
		"installed only":  {nil, nil, mine.NewSkill},
		"for the user":    {testrepo.Files{".claude/settings.json": claude(true)}, nil, mine.ReuseSkill},
		"for the project": {nil, testrepo.Files{".claude/settings.json": claude(true)}, mine.ReuseSkill},
		"turned off here": {
			testrepo.Files{".claude/settings.json": claude(true)},
			testrepo.Files{".claude/settings.local.json": claude(false)}, mine.NewSkill,
		},
		"broken settings":     {testrepo.Files{".claude/settings.json": "{"}, nil, mine.NewSkill},
		"in Codex":            {testrepo.Files{".codex/config.toml": codex(true)}, nil, mine.ReuseSkill},
		"turned off in Codex": {testrepo.Files{".codex/config.toml": codex(false)}, nil, mine.NewSkill},
	} {
		l, replies := reviews(t, "git push origin")
		home := os.Getenv("HOME")
		testrepo.Write(t, home, testrepo.Files{
			".claude" + folder + "/commands/answer.md":    "Read the comments.\n",
			".codex" + folder + "/skills/answer/SKILL.md": "Read the comments.\n",
			".claude/plugins/installed_plugins.json": fmt.Sprintf(
				`{"version": 2, "plugins": {"reviews@shop": [{"installPath": %q}]}}`, home+"/.claude"+folder),
		})
		testrepo.Write(t, home, c.home)
		testrepo.Write(t, l.root, c.checkout)
		replies["tasks"][0] = `{"tasks": [{"name": "answer-review", "members": [1, 2, 3], "skill": "reviews:answer"}]}`
		serveReader(t, replies)
		result := Propose(t.Context(), l.Project, Options{Memory: l.root + "/memory"})
		if len(result.Decisions) != 1 || result.Decisions[0].Kind != c.want {
			t.Errorf("%s: %+v", name, result)
		}
	}
}

// The names are those that Claude Code 2.1.358 offers for the same plugins.
func TestAPluginsSkillsAreFoundWhereItSays(t *testing.T) {
	const manifest = ".claude-plugin/plugin.json"
	for _, c := range []struct {
		manifest, listing, files, want string
	}{
		{
			`{"name": "p", "skills": ["./extra/", "./deep/solo", "../outside"]}`, "",
			"skills/a/SKILL.md extra/b/SKILL.md deep/solo/SKILL.md ../outside/SKILL.md commands/c.md",
			"p:a p:b p:c p:solo",
		},
		{
			`{"commands": ["./more", "./lone/a.md", "./b", "../outside"]}`, "",
			"commands/hidden.md more/c.md more/sub/d.md lone/a.md b/SKILL.md ../outside/e.md", "p:a p:b p:c p:sub:d",
		},
		{`{"commands": {"a": {"source": "./x.md"}, "b": {"content": "Hi."}, "c": {}}}`, "", "x.md", "p:a p:b"},
		{`{"skills": "./"}`, "", "SKILL.md child/SKILL.md", "p:titled"},
		{`{"name": "other"}`, "", "SKILL.md", "other:titled"},
		{``, `, "source": "./", "skills": ["./skills/a"]`, "skills/a/SKILL.md skills/b/SKILL.md", "p:a"},
		{
			``, `, "source": "./p", "skills": "./more", "commands": ["./c.md"]`,
			"skills/a/SKILL.md more/b/SKILL.md c.md commands/d.md", "p:a p:b p:c p:d",
		},
		{`{"skills": 7, "commands": [7]`, "", "skills/a/SKILL.md", "p:a"},
	} {
		home := t.TempDir()
		t.Setenv("CLAUDE_CONFIG_DIR", home)
		installed := fmt.Sprintf(`{"plugins": {"p@shop": [{"installPath": %q}]}}`, home+"/p")
		files := testrepo.Files{
			"settings.json":                        `{"enabledPlugins": {"p@shop": true}}`,
			"plugins/installed_plugins.json":       installed,
			"plugins/known_marketplaces.json":      fmt.Sprintf(`{"shop": {"installLocation": %q}}`, home+"/shop"),
			"shop/.claude-plugin/marketplace.json": `{"plugins": [{"name": "p"` + c.listing + `}]}`,
			"p/" + manifest:                        c.manifest,
		}
		for _, file := range strings.Fields(c.files) {
			files[path.Join("p", file)] = "---\nname: titled\n---\nDo it.\n"
		}
		testrepo.Write(t, home, files)
		var names []string
		for _, s := range claudePlugins(fstest.MapFS{})[0].skills() {
			names = append(names, s.Name)
		}
		slices.Sort(names)
		if strings.Join(names, " ") != c.want {
			t.Errorf("%s %s gave %q", c.manifest, c.listing, names)
		}
	}
}
