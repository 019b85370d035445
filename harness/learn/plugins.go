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
type plugin struct {
	name, dir string
	// manifest is what the plugin says of itself, and listing what its marketplace says of it.
	manifest, listing pluginLayout
}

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
	var marketplaces map[string]struct{ InstallLocation string }
	_ = json.Unmarshal(settingsIn(home, "plugins/known_marketplaces.json"), &marketplaces)
	var plugins []plugin
	for _, id := range slices.Sorted(maps.Keys(installed.Plugins)) {
		name, marketplace, _ := strings.Cut(id, "@")
		for _, install := range installed.Plugins[id] {
			if settings.EnabledPlugins[id] {
				plugins = append(plugins, plugin{
					name: name, dir: install.InstallPath,
					manifest: readLayout(install.InstallPath, ".claude-plugin/plugin.json"),
					listing:  listingIn(marketplaces[marketplace].InstallLocation, name),
				})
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
			dir := filepath.Join(transcript.CodexHome(), folder, version.Name())
			manifest := readLayout(dir, ".codex-plugin/plugin.json")
			plugins = append(plugins, plugin{name: name, dir: dir, manifest: manifest})
		}
	}
	return plugins
}

// listingIn gives a plugin's entry in a marketplace, which is a folder or the downloaded list itself.
func listingIn(location, name string) pluginLayout {
	var marketplace struct{ Plugins []pluginLayout }
	_ = json.Unmarshal(settingsIn(os.DirFS(location), ".claude-plugin/marketplace.json"), &marketplace)
	_ = json.Unmarshal(settingsIn(os.DirFS(filepath.Dir(location)), filepath.Base(location)), &marketplace)
	i := slices.IndexFunc(marketplace.Plugins, func(l pluginLayout) bool { return l.Name == name })
	if i < 0 {
		return pluginLayout{}
	}
	return marketplace.Plugins[i]
}

func readLayout(dir, manifest string) pluginLayout {
	var layout pluginLayout
	_ = json.Unmarshal(settingsIn(os.DirFS(dir), manifest), &layout)
	return layout
}

// settingsIn gives a file of an agent program. One that is missing or broken enables no plugin, so its callers
// ignore what decoding says.
func settingsIn(files fs.FS, name string) []byte {
	content, _ := readText(files, name)
	return []byte(content)
}
