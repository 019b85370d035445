package testnames

import (
	"strings"

	"github.com/autosure/autosure/state/text"
)

var (
	cargoStart  = text.LazyRegexp(`^test (.+?) \.\.\.(?: (.*))?$`)
	cargoBroken = text.LazyRegexp("^error: could not compile `([^`]+)`")
	// cargoNote is what follows a test's name. A doc test's line moves with every edit above it.
	cargoNote = text.LazyRegexp(`(?: \(line \d+\))?(?: - (?:should panic|compile fail|compile))?$`)
)

// cargoReader gives the names that cargo test prints, such as "cart::tests::total".
type cargoReader struct {
	found   *collector
	running string // under --nocapture, a test's own output stands between its name and its result
	inList  bool   // the lines are the list of failures, which --quiet prints too
	listed  nameList
}

func (r *cargoReader) read(line string) {
	if match := cargoBroken().FindStringSubmatch(line); match != nil {
		r.found.failed.add(match[1])
	}
	r.readList(line)
	if match := cargoStart().FindStringSubmatch(line); match != nil {
		r.running, line = cargoNote().ReplaceAllString(match[1], ""), match[2]
	}
	if line == "ok" || line == "FAILED" {
		r.found.add(r.running, line == "ok")
		r.running = ""
	} else if strings.HasPrefix(line, "ignored") {
		r.running = ""
	}
}

// readList trusts a list of failures only once cargo's result follows it, since any program may print "failures:".
func (r *cargoReader) readList(line string) {
	switch {
	case line == "failures:":
		r.inList, r.listed = true, nameList{}
	case !r.inList || line == "":
	case strings.HasPrefix(line, "    "):
		r.listed.add(cargoNote().ReplaceAllString(line, ""))
	case strings.HasPrefix(line, "test result: FAILED"):
		for _, name := range r.listed.names {
			r.found.failed.add(name)
		}
		r.inList = false
	default:
		r.inList = false
	}
}
