package agent

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/state/fspath"
)

func codexHome() string { return homePath("CODEX_HOME", ".codex") }

func codexProduct() product {
	names := []string{"config.toml", "rules", "hooks.json", "hooks"}
	return product{
		name: "codex", npmPackage: "@openai/codex", oldest: "0.134.0", adapt: newCodex,
		settings: settings{
			project: under(".codex", names...), user: under(codexHome(), names...),
			userInstructions: under(codexHome(), "AGENTS.md", "AGENTS.override.md"),
		},
		instructions: []string{"AGENTS.md", "AGENTS.override.md", ".agents/skills", ".codex/skills", ".codex/agents"},
	}
}

// codexConfig is the part of a config.toml that autosure reads.
type codexConfig struct {
	Projects map[string]struct {
		Trust string `toml:"trust_level"`
	}
	Hooks struct {
		// State says which hooks the user has reviewed. Its keys start with the path of the hook's file.
		State map[string]struct {
			Hash    string `toml:"trusted_hash"`
			Enabled *bool
		}
	}
	Reviewer string `toml:"approvals_reviewer"`
	Sandbox  struct {
		Network *bool `toml:"network_access"`
	} `toml:"sandbox_workspace_write"`
}

// codexOwner is how Codex is set up for the checkout.
type codexOwner struct {
	checkout string
	trusted  bool
	codexConfig
}

func readCodexOwner(checkout string) codexOwner {
	o := codexOwner{checkout: checkout}
	// Codex itself reports a file that is broken.
	_ = toml.Unmarshal([]byte(readText(filepath.Join(codexHome(), "config.toml"))), &o.codexConfig)
	project, known := o.Projects[checkout]
	if !known {
		project = o.Projects[mainCheckout(checkout)]
	}
	o.trusted = project.Trust == "trusted"
	if o.trusted {
		hooks := maps.Clone(o.Hooks.State) // a project cannot vouch for its own hooks
		_ = toml.Unmarshal([]byte(readText(filepath.Join(checkout, ".codex/config.toml"))), &o.codexConfig)
		o.Hooks.State = hooks
	}
	return o
}

// trust gives the overrides that carry the owner's trust in the checkout and its hooks over to a workspace.
func (o codexOwner) trust(workspace string) []string {
	workspace = fspath.Real(workspace)
	if o.checkout == "" || workspace == fspath.Real(o.checkout) {
		return nil
	}
	level := "untrusted"
	if o.trusted {
		level = "trusted"
	}
	// A dotted key cannot hold a path, so each is given as a table.
	overrides := []string{fmt.Sprintf(`projects={%s={trust_level=%q}}`, tomlString(workspace), level)}
	var hooks []string
	for _, key := range slices.Sorted(maps.Keys(o.Hooks.State)) {
		hook, ours := strings.CutPrefix(key, mainCheckout(o.checkout)+"/.codex/")
		if state := o.Hooks.State[key]; ours && (state.Enabled == nil || *state.Enabled) {
			hooks = append(hooks,
				fmt.Sprintf(`%s={trusted_hash=%s}`, tomlString(workspace+"/.codex/"+hook), tomlString(state.Hash)))
		}
	}
	if len(hooks) > 0 {
		overrides = append(overrides, "hooks.state={"+strings.Join(hooks, ",")+"}")
	}
	return overrides
}

// tomlString uses JSON's quoting, every escape of which TOML has too.
func tomlString(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}
