package protect

import (
	"slices"
	"strings"

	"github.com/autosure/autosure/state/text"
)

var (
	importLine      = text.LazyRegexp(`^\s*(?:import\s|from\s+\S+\s+import\s|use\s+\w+::|(?:const|let|var)\s.*=\s*require\([^()]*\);?\s*$)`)
	importStatement = text.LazyRegexp(`(?m)^[ \t]*(?:import|from|use|const|let|var)\s(?:[^\n({]|\([^()]*\)|\{[^{}]*\}|[({])*`)
	importedWord    = text.LazyRegexp(`[\pL\pN_./@*-]+`)
	alignment       = text.LazyRegexp(`([:,]) +`)
)

// onlyAdds reports whether after still has every line of before, in order. It forgives what adding
// a test does to the lines around it: a longer import, a comma after the last row, new alignment.
func onlyAdds(before, after string) bool {
	rest := after
	for line := range strings.Lines(before) {
		if next, found := skipPast(rest, line); found {
			rest = next
		} else if !stillImported(line, after) {
			return false
		}
	}
	return true
}

func skipPast(source, line string) (rest string, found bool) {
	wanted := withoutLayout(line)
	for source != "" {
		line, source, _ = strings.Cut(source, "\n")
		if withoutLayout(line) == wanted {
			return source, true
		}
	}
	return "", false
}

func withoutLayout(line string) string {
	line = strings.TrimSuffix(strings.TrimRight(line, "\r\n"), ",")
	if !strings.Contains(line, ":  ") && !strings.Contains(line, ",  ") {
		return line
	}
	return alignment().ReplaceAllString(line, "$1 ")
}

// stillImported reports whether line is an import, and one statement of source has all its words.
func stillImported(line, source string) bool {
	if !importLine().MatchString(line) {
		return false
	}
	wanted := importedWord().FindAllString(line, -1)
	return slices.ContainsFunc(importStatement().FindAllString(source, -1), func(statement string) bool {
		words := importedWord().FindAllString(statement, -1)
		return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) })
	})
}
