package testnames

import (
	"strings"

	"github.com/autosure/autosure/state/text"
)

var (
	// jestFile may have a project's display name before the path, and the time or heap size after it.
	jestFile    = text.LazyRegexp(`^ ?(PASS|FAIL) +(?:.*? )??(?:\./)?(\S+\.\w+)(?: \([^()]*\))?$`)
	jestFailure = text.LazyRegexp(`^  ● (\S.*)$`)
	// jestEntry is a line of the tree that --verbose prints: a test with its mark, or a describe block.
	jestEntry = text.LazyRegexp(`^((?:  )+)(?:([✓✕√×○✎]) )?(\S.*?)(?: \([\d.]+ m?s\))?$`)
)

// jestReader gives names such as "cart.test.js > total > two items".
type jestReader struct {
	found  *collector
	file   string
	failed bool
	inTree bool     // the tree follows a file's line directly, and ends at an empty line
	blocks []string // the describe blocks around the current line of the tree
}

func (r *jestReader) read(line string) {
	if match := jestFile().FindStringSubmatch(line); match != nil {
		*r = jestReader{found: r.found, file: match[2], failed: match[1] == "FAIL", inTree: true}
		return
	}
	if r.file == "" {
		return
	}
	if match := jestFailure().FindStringSubmatch(line); match != nil {
		r.inTree = false
		r.readFailure(match[1])
		return
	}
	if strings.HasPrefix(line, "Test Suites: ") {
		r.file = ""
	}
	if r.inTree {
		r.readTree(line)
	}
}

func (r *jestReader) readFailure(title string) {
	switch {
	case !r.failed || title == "Console":
	case title == "Test suite failed to run":
		r.found.failed.add(r.file)
	default:
		r.found.failed.add(r.file + " > " + strings.ReplaceAll(title, " › ", " > "))
	}
}

func (r *jestReader) readTree(line string) {
	match := jestEntry().FindStringSubmatch(line)
	if match == nil {
		r.inTree = false
		return
	}
	depth, mark, title := len(match[1])/2-1, match[2], match[3]
	r.blocks = append(r.blocks[:min(depth, len(r.blocks))], title)
	if mark == "✓" || mark == "√" {
		r.found.passed.add(r.file + " > " + strings.Join(r.blocks, " > "))
	}
}

// A project's name stands before the path: between bars, or between spaces when there is colour.
const vitestProject = `(?:\|[^|]+\| | \S+  )?`

var (
	vitestFailure = text.LazyRegexp(`^ FAIL  ` + vitestProject + `(?:(\S+) \[ \S+ \]|(\S+ > .*))$`)
	vitestPass    = text.LazyRegexp(`^ ✓ ` + vitestProject + `(\S+ > .*?)(?: \d+ms)?(?: \(re(?:try|peat) x\d+\))*$`)
)

// vitestReader gives names such as "cart.test.js > total > two items". Only the verbose reporter names
// passing tests in full.
type vitestReader struct {
	found *collector
}

func (r *vitestReader) read(line string) {
	if match := vitestFailure().FindStringSubmatch(line); match != nil {
		r.found.failed.add(match[1] + match[2])
	} else if match := vitestPass().FindStringSubmatch(line); match != nil {
		r.found.passed.add(match[1])
	}
}
