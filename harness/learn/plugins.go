package learn

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/harness/agent/transcript"
)

// plugin is one that an agent program has installed and enabled. Its skills are called NAME:SKILL.
// The programs know it as NAME@MARKETPLACE.
type plugin struct{ name, dir string }

// claudePlugins gives Claude Code's plugins. The checkout's settings overrule the user's.
func claudePlugins(checkout fs.FS) []plugin {
	home := os.DirFS(transcript.ClaudeHome())
	var settings struct{ EnabledPlugins map[string]bool }
	_ = json.Unmarshal(settingsIn(home, "settings.json"), &settings)
	_ = json.Unmarshal(settingsIn(checkout, ".claude/settings.json"), &settings)
	_ = json.Unmarshal(settingsIn(checkout, ".claude/settings.local.json"), &settings)
	var installed struct {
		Plugins map[string][]struct{ InstallPath string }
	}
	_ = json.Unmarshal(settingsIn(home, "plugins/installed_plugins.json"), &installed)
	var plugins []plugin
	for _, id := range slices.Sorted(maps.Keys(installed.Plugins)) {
		name, _, _ := strings.Cut(id, "@")
		for _, install := range installed.Plugins[id] {
			if settings.EnabledPlugins[id] {
				plugins = append(plugins, plugin{name, install.InstallPath})
			}
		}
	}
	return plugins
}

func codexPlugins() []plugin {
	home := os.DirFS(transcript.CodexHome())
	var settings struct {
		Plugins map[string]struct{ Enabled bool }
	}
	_ = toml.Unmarshal(settingsIn(home, "config.toml"), &settings)
	var plugins []plugin
	for _, id := range slices.Sorted(maps.Keys(settings.Plugins)) {
		if !settings.Plugins[id].Enabled {
			continue
		}
		name, marketplace, _ := strings.Cut(id, "@")
		folder := path.Join("plugins/cache", marketplace, name)
		versions, _ := fs.ReadDir(home, folder) // one that is not downloaded yet has no skills
		for _, version := range versions {
			plugins = append(plugins, plugin{name, filepath.Join(transcript.CodexHome(), folder, version.Name())})
		}
	}
	return plugins
}

// settingsIn gives a file of an agent program. One that is missing or broken enables no plugin, so its callers
// ignore what decoding says.
func settingsIn(files fs.FS, name string) []byte {
	content, _ := readText(files, name)
	return []byte(content)
}
