package protect

import (
	"slices"
	"strings"

	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

var (
	// assertsNothing matches a line that is blank, a comment or an import.
	assertsNothing = text.LazyRegexp(`^\s*(?:$|//|#(?:\s|$|include\b)|(?:import|from|use|using)\s)|= require\(`)
	blockComment   = text.LazyRegexp(`(?ms)^\s*/\*.*?\*/`)
	// row matches a line that begins or ends an entry of a table, or only closes brackets.
	row = text.LazyRegexp(`^[\[{(\d]|,$|^["'].*: *[\[{]$|^[\]})][^\pL]*$`)
	// callee matches how an assertion or any other call begins.
	callee = text.LazyRegexp(`^(?:assert\b|[\w.]+!?\()`)
)

// Reworked lists the base's tests and fixtures in which edits change or delete an earlier line. With insertions, it
// also lists those in which they put something other than cases into an earlier test, such as a return. Running
// cannot tell whether a test that still passes has become weaker, so this is for people to read, and no verdict rests
// on it.
func (r *Rules) Reworked(edits []Edit, insertions bool) (files []string, err error) {
	for _, edit := range edits {
		base, inBase := r.files[edit.Path]
		if !inBase || edit.Added() || edit.Role.Steers() || edit.RemovesTests() {
			continue
		}
		reworked, err := r.reworks(edit, edit.Old, edit.OldMode, insertions)
		if reworked && base.Hash != edit.Old { // to a person who merges, what earlier rounds added is new anyway
			reworked, err = r.reworks(edit, base.Hash, base.Mode, insertions)
		}
		if err != nil {
			return nil, err
		}
		if reworked {
			files = append(files, edit.Path)
		}
	}
	return files, nil
}

// reworks compares the result of an edit with an earlier version of its file.
func (r *Rules) reworks(edit Edit, earlier git.Hash, mode git.Mode, insertions bool) (bool, error) {
	before, err := r.content(earlier, mode)
	if err != nil {
		return false, err
	}
	after, err := r.content(edit.New, edit.NewMode)
	if err != nil {
		return false, err
	}
	if edit.Role == InlineTests {
		before = strings.Join(rustTests().FindAllString(before, -1), "\n")
	}
	old, now := statements(before), statements(after)
	return losesLine(old, now) || insertions && edit.Role != Fixture && splitsTest(old, now), nil
}

// statement is a line that can bear on a result.
type statement struct {
	indent int
	// text lacks the indentation. key also lacks all spaces, and the comma that a longer list needs.
	text, key string
}

func statements(source string) (list []statement) {
	for line := range strings.Lines(blockComment().ReplaceAllString(source, "")) {
		if !assertsNothing().MatchString(line) {
			list = append(list, statement{
				indent: len(line) - len(strings.TrimLeft(line, " \t")), text: strings.TrimSpace(line),
				key: strings.TrimSuffix(strings.Join(strings.Fields(line), ""), ","),
			})
		}
	}
	return list
}

// losesLine reports whether old has a line more often than now has.
func losesLine(old, now []statement) bool {
	left := map[string]int{}
	for _, line := range now {
		left[line.key]++
	}
	return slices.ContainsFunc(old, func(line statement) bool {
		left[line.key]--
		return left[line.key] < 0
	})
}

// splitsTest reports whether something other than new cases now stands between the lines of a test. A case is a row,
// or begins with a call that the file made already. A source that declares no test in a known way counts as one.
func splitsTest(old, now []statement) bool {
	known, places := map[string]bool{}, map[string][]int{}
	for _, line := range old {
		known[callee().FindString(line.text)] = true
	}
	delete(known, "")
	isCase := func(line statement) bool {
		return row().MatchString(line.text) || known[callee().FindString(line.text)]
	}
	for at, line := range now {
		places[line.key] = append(places[line.key], at)
	}
	for _, test := range testsAmong(old) {
		at := places[test[0].key]
		if len(at) == 0 || !holds(now[at[0]+1:], test[1:], false, isCase) {
			return true
		}
		places[test[0].key] = at[1:]
	}
	return false
}

// testsAmong gives the lines of each test. A class is none, so that it can gain methods.
func testsAmong(lines []statement) (tests [][]statement) {
	for at := 0; at < len(lines); at++ {
		line := lines[at].text
		followsRustMark := at > 0 && strings.HasSuffix(lines[at-1].text, "test]") && strings.Contains(line, "fn ")
		if followsRustMark || declaration().MatchString(line) && !strings.HasPrefix(line, "class ") {
			test := block(lines[at:])
			tests, at = append(tests, test), at+len(test)-1
		}
	}
	if tests == nil && len(lines) > 0 {
		return [][]statement{lines}
	}
	return tests
}

// holds reports whether now has the blocks of old in order, with nothing but cases between them. Anything may
// follow the last one, unless they are nested in a statement, such as a loop.
func holds(now, old []statement, nested bool, isCase func(statement) bool) bool {
	for len(now) > 0 && (nested || len(old) > 0) {
		next := block(now)
		now = now[len(next):]
		if len(old) > 0 && next[0].key == old[0].key && holds(next[1:], block(old)[1:], true, isCase) {
			old = old[len(block(old)):]
		} else if !isCase(next[0]) {
			return false
		}
	}
	return len(old) == 0
}

// block gives the first line, and those that are indented below it.
func block(lines []statement) []statement {
	end := 1
	for end < len(lines) && lines[end].indent > lines[0].indent {
		end++
	}
	return lines[:end]
}
