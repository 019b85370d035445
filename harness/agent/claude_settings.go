package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/autosure/autosure/state/fspath"
)

func claudeHome() string { return homePath("CLAUDE_CONFIG_DIR", ".claude") }

// claudeStateFile holds what Claude Code remembers about each project.
func claudeStateFile() string { return filepath.Join(homePath("CLAUDE_CONFIG_DIR"), ".claude.json") }

func claudeProduct() product {
	return product{
		name: "claude", npmPackage: "@anthropic-ai/claude-code", oldest: "2.1.140", adapt: newClaude,
		settings: settings{
			project:    append(under(".claude", "settings.json", "settings.local.json", "hooks"), ".mcp.json"),
			user:       under(claudeHome(), "settings.json", "hooks"),
			remembered: claudeRemembered,

			userInstructions: under(claudeHome(), "CLAUDE.md", "rules"),
		},
		instructions: append(under(".claude", "CLAUDE.md", "rules", "agents", "commands", "skills"),
			"CLAUDE.md", "CLAUDE.local.md"),
	}
}

// claudeSettings is the part of a settings.json that autosure reads.
type claudeSettings struct {
	Permissions struct {
		Allow, Ask, Deny, AdditionalDirectories []string
		DefaultMode                             string
	}
	AutoMemoryDirectory string
	Sandbox             struct{ Enabled bool }
}

// claudeProject is what Claude Code remembers about one folder.
type claudeProject struct {
	Trusted                                                  bool `json:"hasTrustDialogAccepted"`
	AllowedTools, DisabledMcpServers, DisabledMcpjsonServers []string
	McpServers                                               map[string]json.RawMessage
}

// claudeState is the part of the state file that holds trust, rules and servers.
type claudeState struct {
	Projects   map[string]claudeProject
	McpServers map[string]json.RawMessage
}

// claudeRemembered leaves out what is empty, since Claude Code adds empty entries by itself.
func claudeRemembered(checkout string) (path, rules string) {
	all := readJSON[claudeState](claudeStateFile())
	p := all.Projects[mainCheckout(checkout)]
	servers, _ := json.Marshal(slices.Concat(sortedValues(all.McpServers), sortedValues(p.McpServers)))
	return claudeStateFile(),
		fmt.Sprint(p.Trusted, p.AllowedTools, p.DisabledMcpServers, p.DisabledMcpjsonServers, string(servers))
}

func sortedValues(servers map[string]json.RawMessage) []json.RawMessage {
	var values []json.RawMessage
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		values = append(values, servers[name])
	}
	return values
}

// claudeOwner is how Claude Code is set up for the checkout. A workspace is a folder that it has never
// seen, so whatever it keeps under the checkout's path has to be passed on its command line.
type claudeOwner struct {
	checkout                     string
	user, shared, local, managed claudeSettings
	// effective has, of each single value, the one that outranks the others.
	effective claudeSettings
	project   claudeProject
}

func readClaudeOwner(checkout string) claudeOwner {
	files := append(under(claudeHome(), "settings.json"),
		under(checkout, ".claude/settings.json", ".claude/settings.local.json")...)
	o := claudeOwner{
		checkout: checkout, effective: readJSON[claudeSettings](files...), user: readJSON[claudeSettings](files[0]),
		shared: readJSON[claudeSettings](files[1]), local: readJSON[claudeSettings](files[2]),
	}
	o.managed = readJSON[claudeSettings](
		"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json")
	if checkout != "" {
		projects := readJSON[claudeState](claudeStateFile()).Projects
		o.project = projects[mainCheckout(checkout)]
		o.project.Trusted = o.project.Trusted || projects[checkout].Trusted
	}
	return o
}

// mode is acceptEdits, unless the user has chosen a wider one for all their projects.
func (o claudeOwner) mode() string {
	mode := o.effective.Permissions.DefaultMode
	rootMayNot := mode == "bypassPermissions" && os.Geteuid() == 0
	if mode == o.user.Permissions.DefaultMode && (mode == "auto" || mode == "bypassPermissions") && !rootMayNot {
		return mode
	}
	return "acceptEdits"
}

// allowed gives the rules that only a trusted folder gets. Those for the shell add nothing.
func (o claudeOwner) allowed() []string {
	rules := o.project.AllowedTools
	if o.project.Trusted {
		rules = slices.Concat(rules, o.shared.Permissions.Allow)
	}
	return slices.DeleteFunc(slices.Clone(rules), func(rule string) bool {
		return strings.HasPrefix(rule, "Bash(") || strings.HasPrefix(rule, "-")
	})
}

// denied gives the servers that are switched off for the checkout, and the rules that make a path as closed in
// the workspace as in the checkout. With nobody to ask, an ask rule denies too.
func (o claudeOwner) denied(workspace string) []string {
	var rules []string
	for _, server := range o.project.DisabledMcpServers {
		rules = append(rules, "mcp__"+claudeName(server, "_-", '_'))
	}
	if o.checkout == "" || o.checkout == workspace {
		return rules
	}
	for _, s := range []claudeSettings{o.user, o.shared, o.local, o.managed} {
		for _, rule := range slices.Concat(s.Permissions.Deny, s.Permissions.Ask) {
			tool, pattern, _ := strings.Cut(strings.TrimSuffix(rule, ")"), "(")
			if twin := o.twin(pattern, workspace); twin != "" && (tool == "Read" || tool == "Edit") {
				rules = append(rules, tool+"(/"+twin+")")
			}
		}
	}
	return rules
}

// twin gives a pattern's absolute counterpart in the other of the two folders. One that names the checkout would
// miss the workspace, and one that is relative would now miss the checkout.
func (o claudeOwner) twin(pattern, workspace string) string {
	literal := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "*", `\*`).Replace
	if below, ok := strings.CutPrefix(pattern, "~/"); ok {
		pattern = "/" + homePath("", below)
	}
	rest, inCheckout := fspath.Rel(pattern, o.checkout)
	absolute := strings.HasPrefix(pattern, "//")
	switch {
	case absolute && inCheckout:
		return filepath.Join(literal(workspace), rest)
	case absolute, pattern == "", strings.HasPrefix(pattern, "!"):
		return ""
	case !strings.Contains(pattern, "/"): // a bare name matches at any depth
		return filepath.Join(literal(o.checkout), "**", pattern)
	}
	return filepath.Join(literal(o.checkout), pattern)
}

// extraDirs gives the folders that a trusted project adds.
func (o claudeOwner) extraDirs() []string {
	if !o.project.Trusted {
		return nil
	}
	var dirs []string
	for _, dir := range o.shared.Permissions.AdditionalDirectories {
		dirs = append(dirs, fromCheckout(o.checkout, dir))
	}
	return dirs
}

// overrides gives the JSON for --settings.
func (o claudeOwner) overrides(fenced bool) string {
	overrides := struct {
		Sandbox         map[string]bool `json:"sandbox"`
		Memory          string          `json:"autoMemoryDirectory,omitempty"`
		DisabledServers []string        `json:"disabledMcpjsonServers,omitempty"`
	}{Sandbox: map[string]bool{"enabled": !fenced}, DisabledServers: o.project.DisabledMcpjsonServers}
	if !fenced {
		overrides.Sandbox = map[string]bool{
			"enabled": true, "autoAllowBashIfSandboxed": true,
			"allowUnsandboxedCommands": false, "failIfUnavailable": false,
		}
	}
	if o.checkout != "" && cmp.Or(o.user.AutoMemoryDirectory, o.local.AutoMemoryDirectory) == "" {
		project := claudeName(mainCheckout(o.checkout), "", '-')
		overrides.Memory = filepath.Join(claudeHome(), "projects", project, "memory")
	}
	data, _ := json.Marshal(overrides) // strings and booleans always encode
	return string(data)
}

// claudeName makes a name as Claude Code does: each UTF-16 unit becomes the filler, unless it is an
// ASCII letter or digit, or one of kept.
func claudeName(s, kept string, filler rune) string {
	var name strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		r := rune(unit)
		if (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(kept, r) {
			r = filler
		}
		name.WriteRune(r)
	}
	return name.String()
}
