package protect

import (
	"maps"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/text"
)

// How go test, pytest, unittest, cargo, Jest and Vitest are told of a test, and told to pass one over.
var (
	declaration = text.LazyRegexp(`(?m)^func (?:\(.*?\) )?((?:Test|Fuzz|Example)\w*)\(` +
		`|^\s*(?:async )?def (test\w*)\(|^\s*class (Test\w*)` +
		`|^\s*#\[(?:\w+::)?test\b.*\s+(?:#\[.*\s+)*(?:async )?fn (\w+)` +
		`|^\s*(?:it|test)\(\s*(?:'(.+?)'|"(.+?)"|` + "`(.+?)`" + `)\s*,`)
	skipMark = text.LazyRegexp(`(?m)^//go:build |\.Skip(?:f|Now)?\(` +
		`|\b(?:mark|pytest|unittest|self)\.(?:skip|xfail|expectedFailure)|^\s*@(?:skip|expectedFailure)` +
		`|#\[ignore\b|\b(?:it|test|describe)\.(?:skip|only|todo)|^\s*x(?:it|test|describe)\(`)
)

// Retired reads from the sources what edits do to earlier tests, for a runner that does not list those that pass.
// It gives the tests that are no longer declared, and the files that skip tests in more places. It is for people
// to read, and no verdict rests on it.
func (r *Rules) Retired(edits []Edit) (gone, skipping []string, err error) {
	lost := map[string]int{}
	for _, edit := range edits {
		if edit.Role != Test && edit.Role != InlineTests || edit.New == "" { // a deleted file is named as a whole
			continue
		}
		before, err := r.content(edit.Old, edit.OldMode)
		if err != nil {
			return nil, nil, err
		}
		after, err := r.content(edit.New, edit.NewMode)
		if err != nil {
			return nil, nil, err
		}
		for _, name := range declaredTests(before) {
			lost[name]++
		}
		for _, name := range declaredTests(after) {
			lost[name]--
		}
		if !edit.Added() && len(skipMark().FindAllString(after, -1)) > len(skipMark().FindAllString(before, -1)) {
			skipping = append(skipping, edit.Path)
		}
	}
	maps.DeleteFunc(lost, func(_ string, count int) bool { return count <= 0 })
	return slices.Sorted(maps.Keys(lost)), skipping, nil
}

func declaredTests(source string) (names []string) {
	for _, match := range declaration().FindAllStringSubmatch(source, -1) {
		names = append(names, strings.Join(match[1:], ""))
	}
	return names
}
