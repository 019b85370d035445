package protect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// grafter gives the file code with the part that belongs to the checks as it is in the file checks,
// and reports whether the two differ in that part. The rest, dependencies above all, is code.
type grafter func(code, checks string) (grafted string, differs bool)

var (
	rustTests = text.LazyRegexp(`(?ms)^#\[cfg\(test\)\]\s*(?:#\[[^\n]*\]\s*)*` +
		`(?:pub(?:\(\w+\))? )?mod \w+(?:;| \{[^\n]*\}\r?$| \{.*?^\})`)
	goIgnore     = text.LazyRegexp(`(?m)^[ \t]*ignore\b[^(\r\n]*(?:\([^)]*\))?`)
	pythonRunner = text.LazyRegexp(`^(?:tool[.:](?:pytest|tox|coverage|poe|pdm\.scripts)|tox:|coverage:` +
		`|project\.entry-points\.pytest11|tool=)`)
	cargoRunner = text.LazyRegexp(`^(?:(?:test|bench)\.|package\.auto(?:tests|benches)=` +
		`|(?:lib|bin)\.(?:test|doctest|bench|harness)=|workspace\.(?:exclude|default-members)=)`)
)

// partOf gives the grafter for a file of which only a part belongs to the checks, and nil for any other.
func (r *Rules) partOf(change git.Change) (Role, grafter) {
	switch name := path.Base(change.Path); {
	case path.Ext(name) == ".rs":
		return InlineTests, graftMatches(rustTests())
	case name == "go.mod":
		return Settings, graftMatches(goIgnore())
	case name == "pyproject.toml", name == "setup.cfg":
		return Settings, graftSettings(pythonRunner())
	case name == "Cargo.toml":
		return Settings, graftSettings(cargoRunner())
	case name == "package.json":
		keys := strings.Fields("jest mocha ava tap c8 nyc jasmine vitest")
		// A new package's scripts are no part of what the checks ran before.
		if r.usesNPM && change.Old != "" && change.New != "" || r.usesNPM && change.Path == name {
			keys = append(keys, "scripts", "config", "workspaces")
		}
		return Settings, graftMembers(keys)
	}
	return ordinary, nil
}

// graftMatches treats whatever matches as the checks' part.
func graftMatches(part *regexp.Regexp) grafter {
	return func(code, checks string) (string, bool) {
		wanted := part.FindAllString(checks, -1)
		if slices.Equal(wanted, part.FindAllString(code, -1)) {
			return code, false
		}
		grafted := part.ReplaceAllStringFunc(code, func(string) (next string) {
			if len(wanted) > 0 {
				next, wanted = wanted[0], wanted[1:]
			}
			return next
		})
		// Formatters, which checks often run, allow no blank lines at the end.
		grafted = strings.TrimRight(grafted, "\n") + "\n"
		for _, rest := range wanted {
			grafted += "\n" + rest + "\n"
		}
		return grafted, true
	}
}
