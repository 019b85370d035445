// Package testnames reads which tests failed and passed from a test runner's output or report, and how many ran.
// The names are for people, prompts and progress, and no verdict rests on them.
package testnames

import (
	"iter"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/text"
)

const (
	// MaxTests bounds each list. Later names are left out.
	MaxTests = 100_000
	// maxName is the most characters of a name that are kept.
	maxName = 300
	// maxLine is the longest line that is examined. Longer ones are data that a test printed.
	maxLine = 8 << 10
)

// Tests holds names in order of appearance, without repeats. Each is one plain line, and is the same whether or
// not the runner was verbose or used colour. A name that both failed and passed is only in Failed.
//
// A file or package that could not be built or loaded is one entry of Failed, however many tests it holds.
// Most runners name the tests that passed only when they are verbose.
type Tests struct {
	Failed, Passed []string
}

// FromOutput reads the output of go test, pytest, unittest, Jest, Vitest and cargo test, or of several in a row.
// It needs both standard output and standard error.
func FromOutput(output string) Tests {
	var found collector
	goTest := goReader{found: &found}
	readers := []func(line string){
		goTest.read,
		(&goJSONReader{found: &found}).read,
		(&pytestReader{found: &found}).read,
		(&unittestReader{found: &found}).read,
		(&jestReader{found: &found}).read,
		(&vitestReader{found: &found}).read,
		(&cargoReader{found: &found}).read,
	}
	for line := range plainLines(output) {
		for _, read := range readers {
			read(line)
		}
	}
	goTest.endPackage("", false) // a test binary that is run directly names no package
	return found.tests()
}

// plainLines yields the lines of an output that are worth examining, without colour or trailing space.
func plainLines(output string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(text.Plain(text.Decode([]byte(output)))) {
			if len(line) <= maxLine && !yield(strings.TrimRight(line, " \n")) {
				return
			}
		}
	}
}

// Join gives the tests of several outputs or reports as one.
func Join(parts ...Tests) Tests {
	var found collector
	for _, part := range parts {
		for _, name := range part.Failed {
			found.failed.add(name)
		}
		for _, name := range part.Passed {
			found.passed.add(name)
		}
	}
	return found.tests()
}

// collector gathers the names that the readers find.
type collector struct {
	failed, passed nameList
}

func (c *collector) add(name string, passed bool) {
	if passed {
		c.passed.add(name)
	} else {
		c.failed.add(name)
	}
}

func (c *collector) tests() Tests {
	passed := slices.DeleteFunc(c.passed.names, func(name string) bool { return c.failed.has[name] })
	if len(passed) == 0 {
		passed = nil
	}
	return Tests{Failed: c.failed.names, Passed: passed}
}

// nameList is a bounded set that keeps its order.
type nameList struct {
	names []string
	has   map[string]bool
}

func (l *nameList) add(name string) {
	name = text.Line(name, maxName)
	if name == "" || l.has[name] || len(l.names) == MaxTests {
		return
	}
	if l.has == nil {
		l.has = map[string]bool{}
	}
	l.has[name] = true
	l.names = append(l.names, name)
}
