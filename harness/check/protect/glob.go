package protect

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// globs are patterns from the command line, relative to the repository's root.
type globs []string

func newGlobs(flag, root string, patterns []string) (globs, error) {
	var cleaned globs
	for _, typed := range patterns {
		pattern := path.Clean(strings.TrimSpace(typed))
		if inside, err := filepath.Rel(root, pattern); err == nil && path.IsAbs(pattern) {
			pattern = inside
		}
		if strings.TrimSpace(typed) == "" || !filepath.IsLocal(pattern) || !doublestar.ValidatePattern(pattern) {
			return nil, fault.Usage("{1} {2} is not a pattern inside the repository; write it from the root, "+
				"like src/ or 'src/**/*.go'", flag, fact.Quoted(typed))
		}
		cleaned = append(cleaned, pattern)
	}
	return cleaned, nil
}

// match reports whether a pattern covers the file or a folder above it.
// A wildcard pattern without a slash applies at any depth.
func (g globs) match(file string) bool {
	return slices.ContainsFunc(g, func(pattern string) bool {
		anyDepth := strings.ContainsAny(pattern, "*?[{") && !strings.Contains(pattern, "/")
		for name := file; name != "."; name = path.Dir(name) {
			if name == pattern || doublestar.MatchUnvalidated(pattern, name) ||
				anyDepth && doublestar.MatchUnvalidated(pattern, path.Base(name)) {
				return true
			}
		}
		return pattern == "."
	})
}

// among reports whether name is one of the space-separated words, which may hold * wildcards.
func among(name, words string) bool {
	for word := range strings.FieldsSeq(words) {
		if word == name {
			return true
		}
		if strings.Contains(word, "*") {
			if ok, _ := path.Match(word, name); ok {
				return true
			}
		}
	}
	return false
}
