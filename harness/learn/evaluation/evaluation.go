// Package evaluation scores a skill package without running it, and says whether Shadow may.
// It reads what a script plainly says; containing one that hides its intent is Shadow's job.
package evaluation

import (
	"math"
	"slices"

	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// Contract is the part of a skill's specification that a package is held to.
type Contract struct {
	// Name is also the name of the package's folder.
	Name string
	// Inputs are the executor's arguments, in order.
	Inputs []string
	// Steps are the mined shell commands. The programs and paths in them are the declared ones.
	Steps   []string
	Network bool
	// Instructions says that the skill has no script. Source is then the history that it was written from.
	Instructions bool
	Source       string
}

// The checks, which weigh the same in the score.
const (
	checkFormat     = "format"
	checkSpec       = "spec"
	checkSyntax     = "syntax"
	checkSecrets    = "secrets"
	checkEscalation = "escalation"
	checkNetwork    = "network"
	checkPaths      = "paths"
	checks          = 7
)

// maxBytes bounds a package, and with it the time that the checks take.
const maxBytes = 256 << 10

const (
	maxFindings   = 40
	findingLength = 240
)

// report collects findings.
type report struct {
	state.Evaluation
	lost map[string]float64
}

func (r *report) fail(check string, finding *fact.Fact) {
	r.note(&r.Failures, check, finding.String(), 1)
	if len(r.Failures) > len(r.FailureFacts) {
		r.FailureFacts = append(r.FailureFacts, fact.Of("{1}: {2}", check, state.Within(finding, shown, findingLength)))
	}
}

func (r *report) warn(check string, finding *fact.Fact) {
	r.note(&r.Warnings, check, finding.String(), 0.25)
	if len(r.Warnings) > len(r.WarningFacts) {
		r.WarningFacts = append(r.WarningFacts, state.Within(finding, shown, findingLength))
	}
}

// shown gives a finding, which may quote history, as it may be stored.
func shown(finding string, limit int) string { return text.Line(redact.History(finding), limit) }

func (r *report) note(list *[]string, check, finding string, cost float64) {
	r.lost[check] = min(1, r.lost[check]+cost)
	if len(*list) == maxFindings {
		return
	}
	line := check + ": " + shown(finding, findingLength)
	if !slices.Contains(*list, line) {
		*list = append(*list, line)
	}
}

// Evaluate runs every check. A failure costs its check's whole share of the score and forbids
// Shadow; a warning costs a quarter of it.
func Evaluate(pkg registry.Package, contract Contract) state.Evaluation {
	r, size := newReport(), 0
	for _, content := range pkg {
		size += len(content)
	}
	if size > maxBytes {
		r.fail(checkFormat, fact.Of("the package has {1} bytes; the limit is {2}", size, maxBytes))
		return r.Evaluation
	}
	r.manifest(pkg, contract)
	if !contract.Instructions {
		r.scripts(pkg, contract)
	}
	for _, name := range pkg.Paths() {
		if !validFileName(name) {
			r.fail(checkPaths, fact.Of("the file {1} lies outside the package", fact.Quoted(name)))
		}
		r.secrets(fact.Text(name), string(pkg[name]))
	}
	return r.finish()
}

func newReport() *report { return &report{lost: map[string]float64{}} }

func (r *report) secrets(name *fact.Fact, content string) {
	for _, secret := range redact.Find(content) {
		r.fail(checkSecrets, fact.Of("{1} line {2} holds a secret ({3})", name, secret.Line, secret.Rule))
	}
}

func (r *report) finish() state.Evaluation {
	lost := 0.0
	for _, share := range r.lost {
		lost += share
	}
	r.Score, r.MayShadow = math.Round(100*(1-lost/checks))/100, len(r.Failures) == 0
	return r.Evaluation
}
