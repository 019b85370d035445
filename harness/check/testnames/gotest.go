package testnames

import (
	"encoding/json"
	"strings"

	"github.com/autosure/autosure/state/text"
)

var (
	// goResult is not anchored at the start, because a test's own output need not end in a newline.
	goResult  = text.LazyRegexp(`--- (PASS|FAIL): (\S+) \(\d+\.\d+s\)$`)
	goPackage = text.LazyRegexp(`^(ok  |FAIL)\t(\S+)(?:\t| \[(?:build|setup) failed\]$)`)
	goRunning = text.LazyRegexp(`^\t\t(\S+) \(\d\S*s\)$`)
)

// goReader reads the text of go test, and gives names such as "TestTotal/empty (example.com/shop/cart)".
// A package is named only after its tests, so they wait here until then.
type goReader struct {
	found    *collector
	pending  collector
	timedOut bool // the lines are those of the tests that ran when -timeout struck
}

func (r *goReader) read(line string) {
	if r.timedOut {
		if match := goRunning().FindStringSubmatch(line); match != nil {
			r.pending.failed.add(match[1])
			return
		}
	}
	r.timedOut = line == "\trunning tests:"
	if match := goPackage().FindStringSubmatch(line); match != nil {
		r.endPackage(match[2], match[1] == "FAIL")
	} else if strings.Contains(line, "--- ") {
		if match := goResult().FindStringSubmatch(line); match != nil {
			r.pending.add(match[2], match[1] == "PASS")
		}
	}
}

// endPackage names the pending tests. A package that failed without a failing test did not build, or crashed.
func (r *goReader) endPackage(path string, failed bool) {
	tests := r.pending.tests()
	r.pending = collector{}
	if failed && len(tests.Failed) == 0 {
		r.found.failed.add(path)
	}
	suffix := ""
	if path != "" {
		suffix = " (" + path + ")"
	}
	// A test fails with its subtests. Listing both would count one failure twice.
	parents := map[string]bool{}
	for _, name := range tests.Failed {
		for i, c := range name {
			if c == '/' {
				parents[name[:i]] = true
			}
		}
	}
	for _, name := range tests.Failed {
		if !parents[name] {
			r.found.failed.add(name + suffix)
		}
	}
	for _, name := range tests.Passed {
		r.found.passed.add(name + suffix)
	}
}

// goJSONReader reads go test -json. Its events carry the text of go test -v, with the packages interleaved.
type goJSONReader struct {
	found    *collector
	packages map[string]*goReader
}

// goEvent is a line that a package's tests have printed.
type goEvent struct{ Package, Output string }

func goEventOf(line string) (event goEvent, ok bool) {
	if !strings.HasPrefix(line, `{"`) || !strings.Contains(line, `"Action":"output"`) {
		return event, false
	}
	err := json.Unmarshal([]byte(line), &event)
	event.Output = strings.TrimRight(event.Output, "\n")
	return event, err == nil
}

func (r *goJSONReader) read(line string) {
	event, ok := goEventOf(line)
	if !ok {
		return
	}
	if r.packages == nil {
		r.packages = map[string]*goReader{}
	}
	if r.packages[event.Package] == nil {
		r.packages[event.Package] = &goReader{found: r.found}
	}
	r.packages[event.Package].read(event.Output)
}
