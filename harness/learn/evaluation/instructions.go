package evaluation

import (
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/history/shell"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/redact"
	"github.com/autosure/autosure/state/text"
)

// placeholder matches <name>, which a shell would take for two redirections.
var placeholder = text.LazyRegexp(`<[^<>\s][^<>]*>`)

// Needs gives the permissions that the commands in a Markdown text need.
func Needs(markdown string) []string {
	var all []string
	code, _ := codeAndLinks([]byte(markdown))
	for _, snippet := range code {
		all = append(all, shell.Permissions(placeholder().ReplaceAllString(snippet, "x"))...)
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// Declared gives what a skill lists under its heading "Permissions". Each finishes the sentence "it ...".
func Declared(pkg registry.Package) []string {
	var all []string
	for line := range strings.Lines(section(text.Decode(pkg[registry.Manifest]), "Permissions")) {
		if permission, ok := strings.CutPrefix(strings.TrimSpace(line), "- It "); ok {
			all = append(all, strings.TrimSuffix(permission, "."))
		}
	}
	return all
}

func section(markdown, heading string) string {
	_, below, _ := strings.Cut(markdown, "\n## "+heading+"\n")
	content, _, _ := strings.Cut(below, "\n## ")
	return content
}

// instructions checks a skill that has no script: it must say what to do, and declare what that takes.
func (r *report) instructions(body string, pkg registry.Package, source string) {
	steps, declared := section(body, "Steps"), Declared(pkg)
	if strings.TrimSpace(steps) == "" {
		r.fail(checkSpec, fact.Of(`SKILL.md has nothing under a heading "Steps"`))
	}
	if len(pkg) > 1 {
		r.fail(checkSpec, fact.Of("a skill of instructions is judged by SKILL.md alone, so it can have no other file"))
	}
	for _, permission := range Needs(steps) {
		if !slices.Contains(declared, permission) {
			r.fail(checkNetwork, fact.Of(`a step {1}, which is not declared under "Permissions"`,
				shell.Words(permission)))
		}
	}
	r.forbid(declared)
	r.prose(text.Decode(pkg[registry.Manifest]), source)
}

// prose checks text that an agent will follow against the history that it was written from.
func (r *report) prose(written, source string) {
	r.forbid(Needs(written))
	if redact.Altered(written) {
		r.fail(checkSecrets, fact.Of("the text stands in for a secret or an email address"))
	}
	for _, host := range reading.ForeignHosts(written, source) {
		r.fail(checkNetwork, fact.Of("the text names {1}, which history does not", host)) //fact:verbatim a host
	}
}

func (r *report) forbid(permissions []string) {
	for _, permission := range permissions {
		if shell.Forbidden(permission) {
			r.fail(checkEscalation, fact.Of("it {1}, which no skill may", shell.Words(permission)))
		}
	}
}

// EvaluateLesson runs the checks that bear on one line for an existing skill.
func EvaluateLesson(lesson, source string) state.Evaluation {
	r := newReport()
	r.inert(lesson)
	r.prose(lesson, source)
	r.secrets(fact.Of("the lesson"), lesson)
	return r.finish()
}
