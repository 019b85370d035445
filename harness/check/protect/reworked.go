package protect

import (
	"slices"
	"strings"

	"github.com/autosure/autosure/state/text"
)

// assertsNothing matches a line that is blank, a comment or an import.
var assertsNothing = text.LazyRegexp(`^\s*(?:$|//|#(?:\s|$|include\b)|/?\*[\s*/]|(?:import|from|use|using)\s)`)

// Reworked lists the tests and fixtures in which edits change or delete an earlier line. With insertions, it also
// lists those in which they put lines into an earlier test, such as a return. Running cannot tell whether a test that
// still passes has become weaker, so this is for people to read, and no verdict rests on it.
func (r *Rules) Reworked(edits []Edit, insertions bool) (files []string, err error) {
	for _, edit := range edits {
		if edit.Added() || edit.Role.Steers() || edit.RemovesTests() {
			continue
		}
		before, err := r.content(edit.Old, edit.OldMode)
		if err != nil {
			return nil, err
		}
		after, err := r.content(edit.New, edit.NewMode)
		if err != nil {
			return nil, err
		}
		if edit.Role == InlineTests {
			before = strings.Join(rustTests().FindAllString(before, -1), "\n")
		}
		if losesLine(before, after) || insertions && edit.Role != Fixture && splitsTest(before, after) {
			files = append(files, edit.Path)
		}
	}
	return files, nil
}

// losesLine reports whether before has a line more often than after has.
func losesLine(before, after string) bool {
	left := map[string]int{}
	for _, line := range statements(after) {
		left[line]++
	}
	return slices.ContainsFunc(statements(before), func(line string) bool {
		left[line]--
		return left[line] < 0
	})
}

// splitsTest reports whether the lines of a test no longer follow each other. A source that declares no test in a
// known way, such as a shell script, counts as one.
func splitsTest(before, after string) bool {
	tests := []string{before}
	if declared := declaration().FindAllStringIndex(before, -1); declared != nil {
		tests = nil
		for _, at := range declared {
			named := strings.LastIndexByte(before[:at[1]], '\n') + 1
			tests = append(tests, block(before[named:]))
		}
	}
	rest := strings.Join(statements(after), "")
	return slices.ContainsFunc(tests, func(test string) bool {
		at := strings.Index(rest, strings.Join(statements(test), ""))
		rest = rest[max(at, 0):]
		return at < 0
	})
}

// block gives the first line of a source, and those that are indented below it.
func block(source string) string {
	end, outer := 0, -1
	for line := range strings.Lines(source) {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		switch {
		case strings.TrimSpace(line) == "":
		case outer < 0:
			outer = indent
		case indent <= outer:
			return source[:end]
		}
		end += len(line)
	}
	return source
}

// statements gives the lines that can bear on a result, without their spaces or the comma that a longer list needs.
func statements(source string) (lines []string) {
	for line := range strings.Lines(source) {
		if !assertsNothing().MatchString(line) {
			lines = append(lines, strings.TrimSuffix(strings.Join(strings.Fields(line), ""), ","))
		}
	}
	return lines
}
