package learn

import (
	"fmt"
	"os"
	"testing"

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
