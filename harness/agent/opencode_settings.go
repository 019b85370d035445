package agent

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"

	"github.com/autosure/autosure/state/fact"
)

func opencodeProduct() product {
	files := []string{"opencode.json", "opencode.jsonc"}
	// OpenCode reads each of these folders under its singular name too. An agent's file holds permissions.
	names := append([]string{"plugin", "plugins", "agent", "agents", "tool", "tools"}, files...)
	userDir := filepath.Join(homePath("XDG_CONFIG_HOME", ".config"), "opencode")
	return product{
		name: "opencode", npmPackage: "opencode-ai", oldest: "1.15.3", adapt: newOpenCode,
		settings: settings{
			project: append(under(".opencode", names...), files...),
			user:    under(userDir, append(names, "config.json")...),

			userInstructions: under(userDir, "AGENTS.md"),
		},
		instructions: under(".opencode", "command", "commands", "skill", "skills", "package.json"),
	}
}

// opencodeDefaults is a plugin that decides about paths outside the workspace where the user has not.
// OpenCode would ask, and a question that nobody answers ends its turn. The last rule that matches
// wins, and a setting would come after the user's, so only a plugin can put a rule before theirs.
// Its key is a pattern, so that it stays apart from a key of theirs.
//
//fact:verbatim code
const opencodeDefaults = `export default async () => ({
  config: async (config) => {
    config.permission = { "external_directory*": %s, ...config.permission };
  },
});
`

func (o opencode) defaultsPlugin(tempDir string) string {
	outside := map[string]string{"*": "deny"} // sorts first
	if o.Fenced {
		outside["*"] = "allow" // the fence refuses the writes, and reading a library's source is ordinary work
	}
	for _, dir := range append(o.extraDirs(), tempDir) {
		outside[filepath.Join(dir, "*")] = "allow"
	}
	rules, _ := json.Marshal(outside) // strings always encode
	return fmt.Sprintf(opencodeDefaults, rules)
}

// withPlugin gives the variable that adds a plugin to OpenCode's configuration, and keeps what the user put there.
func withPlugin(path string) (string, error) {
	const variable = "OPENCODE_CONFIG_CONTENT"
	config := map[string]json.RawMessage{}
	if given := os.Getenv(variable); given != "" {
		data, err := hujson.Standardize([]byte(given))
		if err != nil || json.Unmarshal(data, &config) != nil || config == nil {
			return "", fact.Error("{1} does not hold a JSON object", variable)
		}
	}
	var plugins []json.RawMessage
	_ = json.Unmarshal(config["plugin"], &plugins) // there may be none
	address, _ := json.Marshal((&url.URL{Scheme: "file", Path: path}).String())
	config["plugin"], _ = json.Marshal(append(plugins, address))
	data, err := json.Marshal(config)
	return variable + "=" + string(data), err
}
