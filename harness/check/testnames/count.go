package testnames

import (
	"strconv"
	"strings"

	"github.com/autosure/autosure/state/text"
)

// Count is how many tests a runner says it took to a result, and how many it knew of and did not.
// Runners say so even when they name no test. Only go test needs -v for it.
type Count struct {
	Ran, Skipped int
	// Deselected is how many more pytest found, and was told to leave to another run.
	Deselected int
}

// Found is how many tests the runner knew of.
func (c Count) Found() int { return c.Ran + c.Skipped + c.Deselected }

var (
	// summary matches the lines that sum up a run as a list, such as "2 failed, 3 passed".
	summary = text.LazyRegexp(`^(?:=+ )?\d+ \w+(?:, \d+ [\w ]+)* in [\d.]+s` + // pytest
		`|^Tests: +\d.* total$|^ +Tests  \d.*\(\d+\)$` + // Jest, Vitest
		`|^  \d+ (?:passing \(\d+\w+\)|failing|pending)$` + // Mocha
		`|^test result: \w+\. `) // cargo
	summaryPart = text.LazyRegexp(`(\d+) (\w+)`)
	// failedFiles is where Jest and Vitest count a file that could not be loaded.
	failedFiles = text.LazyRegexp(`^(?:Test Suites:| Test Files ) (\d+) failed`)
	// tapTotal is a closing line of tape or node --test. The latter passes a file that reports no test as tapFile.
	tapTotal        = text.LazyRegexp(`^[#ℹ] (pass|fail|cancelled|skipped|todo) +(\d+)$`)
	tapFile         = text.LazyRegexp(`^(?:ok \d+ -|✔) \S+\.[cm]?[jt]s(?: \([\d.]+ms\))?$`)
	unittestTotal   = text.LazyRegexp(`^Ran (\d+) tests? in [\d.]+s$`)
	unittestSkipped = text.LazyRegexp(`^(?:OK|FAILED) \(.*\bskipped=(\d+)`)
	mavenTotal      = text.LazyRegexp(`^(?:\[\w+\] )?Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: (\d+)$`)
	// announced is what pytest and cargo print before they start.
	announced = text.LazyRegexp(`^(?:collected (\d+) items?|running (\d+) tests?)$`)
	goOutcome = text.LazyRegexp(`--- (PASS|FAIL|SKIP): \S+ \(\d+\.\d+s\)$`)
)

// CountIn adds up the counts of go test, pytest, unittest, Jest, Vitest, Mocha, tape, node --test, cargo test and
// Maven in an output.
func CountIn(output string) Count {
	var c counter
	for line := range plainLines(output) {
		if event, ok := goEventOf(line); ok {
			line = event.Output
		}
		c.readSummary(line)
		c.readGo(line)
	}
	c.Skipped += c.promised
	if c.goVerbose {
		c.Ran += c.goFailed
		c.Skipped += max(0, c.goUnfinished)
	}
	c.Ran = max(0, c.Ran)
	return c.Count
}

// FromQuietGo reports whether go test has passed a package in an output, and has not counted its tests.
func FromQuietGo(output string) bool {
	return strings.Contains("\n"+output, "\nok  \t") && !strings.Contains(output, "=== RUN ")
}

type counter struct {
	Count
	// promised is how many tests were announced and have had no summary yet.
	promised int
	// goFailed counts only with goVerbose, since go test otherwise names no test that passes. goUnfinished is
	// how many packages it passed although their tests never came to the closing PASS.
	goVerbose              bool
	goFailed, goUnfinished int
}

func (c *counter) readSummary(line string) {
	if summary().MatchString(line) {
		c.promised = 0
		for _, part := range summaryPart().FindAllStringSubmatch(line, -1) {
			c.add(part[2], number(part[1]))
		}
	} else if match := tapTotal().FindStringSubmatch(line); match != nil {
		c.add(match[1], number(match[2]))
	} else if match := failedFiles().FindStringSubmatch(line); match != nil {
		c.Ran += number(match[1])
	} else if match := unittestTotal().FindStringSubmatch(line); match != nil {
		c.Ran += number(match[1])
	} else if match := unittestSkipped().FindStringSubmatch(line); match != nil {
		c.takeBack(number(match[1]))
	} else if match := mavenTotal().FindStringSubmatch(line); match != nil {
		c.Ran += number(match[1])
		c.takeBack(number(match[2]))
	} else if match := announced().FindStringSubmatch(line); match != nil {
		c.Skipped += c.promised
		c.promised = number(match[1] + match[2])
	} else if tapFile().MatchString(line) {
		c.takeBack(1)
	} else if strings.HasPrefix(line, "!!!") && strings.Contains(line, "outcomes.Exit") { // pytest.exit()
		c.Skipped++
	}
}

func (c *counter) add(outcome string, tests int) {
	switch outcome {
	case "passed", "passing", "pass", "failed", "failing", "fail", "error", "errors", "xpassed":
		c.Ran += tests
	case "skipped", "pending", "ignored", "todo", "cancelled", "xfailed":
		c.Skipped += tests
	case "deselected":
		c.Deselected += tests
	}
}

// takeBack counts tests as skipped that the runner's total has among those that ran.
func (c *counter) takeBack(tests int) {
	c.Ran -= tests
	c.Skipped += tests
}

func (c *counter) readGo(line string) {
	switch {
	case strings.HasPrefix(line, "=== RUN "):
		c.goVerbose = true
	case line == "PASS":
		c.goUnfinished--
	case strings.HasPrefix(line, "ok  \t"):
		c.goUnfinished++
	}
	switch match := goOutcome().FindStringSubmatch(line); {
	case match == nil:
	case match[1] == "PASS":
		c.Ran++
	case match[1] == "SKIP":
		c.Skipped++
	default:
		c.goFailed++
	}
}

// number reads digits. A number too large to be a count gives none.
func number(digits string) int {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}
