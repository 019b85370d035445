package testnames

import (
	"strings"

	"github.com/autosure/autosure/state/text"
)

// pytestID matches a node id, such as "tests/test_cart.py::TestTotal::test_sum[two items]".
const pytestID = `[^\s:]+::[^\s\[]+(?:\[.*?\])?`

var (
	pytestStart = text.LazyRegexp(`^(` + pytestID + `)(?: <- \S+)?(?: (.*))?$`)
	pytestEnd   = text.LazyRegexp(`^(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: \(.*\))?(?: +\[.*\])?$`)
	// pytestWorker is a verbose line under pytest-xdist.
	pytestWorker  = text.LazyRegexp(`^\[gw\d+\](?: \[.*?\])? (PASSED|FAILED|ERROR) (` + pytestID + `)$`)
	pytestSummary = text.LazyRegexp(`^(PASSED|FAILED|ERROR) (` + pytestID + `|\S+)(?: - .*)?$`)
)

// pytestReader gives pytest's node ids, from the lines of -v and from the short summary.
type pytestReader struct {
	found     *collector
	running   string // under -s, a test's own output stands between its name and its result
	inSummary bool
}

func (r *pytestReader) read(line string) {
	if strings.HasPrefix(line, "=") && strings.HasSuffix(line, "=") {
		r.running, r.inSummary = "", strings.Contains(line, " short test summary info ")
		return
	}
	match := pytestWorker().FindStringSubmatch(line)
	if r.inSummary && match == nil {
		match = pytestSummary().FindStringSubmatch(line)
	}
	if match != nil {
		r.found.add(match[2], match[1] == "PASSED")
		return
	}
	if strings.Contains(line, "::") {
		if start := pytestStart().FindStringSubmatch(line); start != nil {
			r.running, line = start[1], start[2]
		}
	}
	if end := pytestEnd().FindStringSubmatch(line); end != nil {
		switch end[1] {
		case "PASSED", "FAILED", "ERROR":
			r.found.add(r.running, end[1] == "PASSED")
		}
		r.running = ""
	}
}

// unittestID matches "test_sum (test_cart.Cart.test_sum)". Before Python 3.11 the brackets held only the class.
const unittestID = `([\pL\pN_.]+) \(([\pL\pN_.]+)\)`

var (
	unittestStart   = text.LazyRegexp(`^` + unittestID + `(?:$| \.\.\.)`)
	unittestEnd     = text.LazyRegexp(`(?:^| \.\.\. )(ok|FAIL|ERROR|skipped .*|expected failure|unexpected success)$`)
	unittestFailure = text.LazyRegexp(`^(?:FAIL|ERROR|UNEXPECTED SUCCESS): ` + unittestID)
)

// unittestReader gives names as `python -m unittest` takes them, such as "test_cart.Cart.test_sum".
type unittestReader struct {
	found     *collector
	running   string // a docstring or the test's own output may stand between its name and its result
	afterRule bool   // the last line was the rule that opens a failure's report
}

func (r *unittestReader) read(line string) {
	afterRule := r.afterRule
	r.afterRule = strings.HasPrefix(line, "==========") && strings.Trim(line, "=") == ""
	if afterRule {
		if match := unittestFailure().FindStringSubmatch(line); match != nil {
			r.found.failed.add(unittestName(match[1], match[2]))
		}
		return
	}
	if match := unittestStart().FindStringSubmatch(line); match != nil {
		r.running = unittestName(match[1], match[2])
	}
	if r.running == "" {
		return
	}
	if match := unittestEnd().FindStringSubmatch(line); match != nil {
		if match[1] == "ok" {
			r.found.passed.add(r.running)
		}
		r.running = ""
	}
}

func unittestName(method, owner string) string {
	// A module that cannot be imported is reported as a method of this class.
	if strings.HasPrefix(owner, "unittest.loader._FailedTest") {
		return method
	}
	return strings.TrimSuffix(owner, "."+method) + "." + method
}
