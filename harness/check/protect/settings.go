package protect

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/text"
)

// holdsSettings names the manifests in which only some parts steer the checks.
// The rest, dependencies above all, is the agent's to change.
func holdsSettings(name string) bool {
	return among(name, "package.json pyproject.toml setup.cfg Cargo.toml go.mod")
}

var (
	pythonRunner = text.LazyRegexp(`^(?:tool[.:](?:pytest|tox|coverage|poe|pdm\.scripts)|tox:|coverage:|project\.entry-points\.pytest11|tool(?:=|$))`)
	cargoRunner  = text.LazyRegexp(`^(?:(?:test|bench)\.|package\.auto(?:tests|benches)=|(?:lib|bin)\.(?:test|doctest|bench|harness)=|workspace\.(?:exclude|default-members)=)`)
	goIgnore     = text.LazyRegexp(`(?m)^[ \t]*ignore\b[^(\r\n]*(?:\([^)]*\))?`)
	settingLine  = text.LazyRegexp(`^[\w"'. -]+[=:]`)
)

// changedSettings gives the offence if the protected part of a manifest differs.
func (r *Rules) changedSettings(name, before, after string) string {
	if name == "go.mod" {
		if !slices.Equal(goIgnore().FindAllString(before, -1), goIgnore().FindAllString(after, -1)) {
			return "has a changed ignore directive, which hides packages and their tests; the rest of the file is free"
		}
		return ""
	}
	if name != "package.json" {
		wanted := pythonRunner()
		if name == "Cargo.toml" {
			wanted = cargoRunner()
		}
		other := func(setting string) bool { return !wanted.MatchString(setting) }
		if !slices.Equal(slices.DeleteFunc(settings(before), other), slices.DeleteFunc(settings(after), other)) {
			return "has changed settings of the test runner; the rest of the file is free"
		}
		return ""
	}
	keys := strings.Fields("jest mocha ava tap c8 nyc jasmine vitest")
	if r.usesNPM && before != "" {
		keys = append(keys, "scripts", "config", "workspaces")
	}
	was, now := manifest(before), manifest(after)
	for _, key := range keys {
		if !bytes.Equal(canonical(was[key]), canonical(now[key])) {
			return `has a changed "` + key + `" entry, which steers the checks; the rest of the file is free`
		}
	}
	return ""
}

// manifest reads the top level of a JSON object. What is not one has no entries.
func manifest(document string) (entries map[string]json.RawMessage) {
	_ = json.Unmarshal([]byte(text.Decode([]byte(document))), &entries)
	return entries
}

// canonical drops the layout and the order of keys, which package managers rewrite.
func canonical(value json.RawMessage) []byte {
	if entries := manifest(string(value)); entries != nil {
		value, _ = json.Marshal(entries)
	}
	value, _ = json.Marshal(value)
	return value
}

// settings flattens a TOML or INI file to entries of the form section.key=value.
func settings(document string) []string {
	var entries []string
	bare := strings.NewReplacer(" ", "", "\t", "", `"`, "", "'", "")
	section := ""
	for line := range strings.Lines(text.Decode([]byte(document))) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[':
			name, _, _ := strings.Cut(bare.Replace(line), "]")
			section = strings.TrimLeft(name, "[") + "."
			entries = append(entries, section)
		case settingLine().MatchString(line):
			key, value, _ := strings.Cut(line, "=")
			entries = append(entries, section+bare.Replace(key)+"="+strings.TrimSpace(value))
		case len(entries) > 0:
			entries[len(entries)-1] += line
		}
	}
	return entries
}
