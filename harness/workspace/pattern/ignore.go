// Package pattern reads .gitignore and .gitattributes files as git does, so that a round needs
// no git process. go-git's matcher differs from git on stars, escapes and negation.
package pattern

import (
	"slices"
	"strings"
)

type pattern struct {
	glob       string
	anchored   bool // matched against the path from the rule's folder, not just the last name
	folderOnly bool
	negated    bool
}

func parse(line string) (p pattern) {
	line, p.negated = strings.CutPrefix(line, "!")
	line, p.folderOnly = strings.CutSuffix(line, "/")
	p.anchored, p.glob = strings.Contains(line, "/"), strings.TrimPrefix(line, "/")
	return p
}

func (p pattern) matches(path string, folder bool) bool {
	if !p.anchored {
		path = path[strings.LastIndexByte(path, '/')+1:]
	}
	return (folder || !p.folderOnly) && glob(p.glob, 0, path) == matched
}

func lines(text string) (rules []string) {
	for line := range strings.SplitSeq(strings.TrimPrefix(text, "\uFEFF"), "\n") {
		line, _, _ = strings.Cut(strings.TrimSuffix(line, "\r"), "\x00")
		if line != "" && line[0] != '#' {
			rules = append(rules, line)
		}
	}
	return rules
}

// Ignores is the stack of ignore files that applies in one folder.
type Ignores struct {
	outer    *Ignores
	depth    int // the length of the folder's path
	patterns []pattern
	fold     bool
}

// NewIgnores gives the rules of text, for the top folder. With fold, letter case does not count.
func NewIgnores(text string, fold bool) *Ignores { return (&Ignores{fold: fold}).With("", text) }

// With adds the ignore file of a folder, whose path is empty or ends in a slash.
func (i *Ignores) With(folder, text string) *Ignores {
	if text == "" {
		return i
	}
	inner := &Ignores{outer: i, depth: len(folder), fold: i.fold}
	for _, line := range lines(lower(text, i.fold)) {
		trimmed := strings.TrimRight(line, " ")
		escapes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
		if escapes%2 == 1 && trimmed != line {
			trimmed += " "
		}
		inner.patterns = append(inner.patterns, parse(trimmed))
	}
	return inner
}

// Match reports whether a path in that folder is ignored, given that the folder is not.
func (i *Ignores) Match(path string, folder bool) bool {
	for path = lower(path, i.fold); i != nil; i = i.outer {
		for _, p := range slices.Backward(i.patterns) {
			if p.matches(path[i.depth:], folder) {
				return !p.negated
			}
		}
	}
	return false
}

// lower folds ASCII letters only, as git does.
func lower(text string, fold bool) string {
	if !fold {
		return text
	}
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}
