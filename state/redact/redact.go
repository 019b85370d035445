// Package redact removes secrets from text before it is stored or sent anywhere.
//
// A secret is what gitleaks' rules match, a private key's lines, a password or token that gives itself away by where
// it stands (in a command, an address or an assignment) or by being random, the value of a secret-looking environment
// variable, and any value given to Remember. Nothing in the text can switch a rule off.
package redact

import (
	"cmp"
	"slices"
	"strings"
)

// Mark stands where a secret was.
const Mark = "[REDACTED]"

// maxPasses bounds the search for secrets that only show once a neighbour is gone.
const maxPasses = 8

// Finding says where a secret is, and never what it is.
type Finding struct {
	Rule string
	Line int // from 1
}

// span is the place of one secret.
type span struct {
	start, end int
	rule       string
}

func (s span) width() int { return s.end - s.start }

// Text gives s with every secret replaced by Mark. Applying it again changes nothing. Quotes around
// a secret stay, so JSON and TOML strings remain well formed.
func Text(s string) string {
	for range maxPasses {
		spans := scan(s)
		if len(spans) == 0 {
			break
		}
		s = without(s, spans)
	}
	return s
}

// without replaces spans, which are joined, by Mark.
func without(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	var out strings.Builder
	done := 0
	for _, sp := range spans {
		out.WriteString(s[done:sp.start])
		out.WriteString(Mark)
		done = sp.end
	}
	return out.String() + s[done:]
}

// Find lists the secrets in s, in order, for a caller that refuses the text. So it leaves out what is merely random:
// certificates, images and test vectors are too.
func Find(s string) []Finding {
	return findings(s, slices.DeleteFunc(scan(s), func(sp span) bool { return sp.rule == randomRule }))
}

// FindAll is Find with what is merely random, for a caller whose refusal a person can overrule.
func FindAll(s string) []Finding { return findings(s, scan(s)) }

func findings(s string, spans []span) []Finding {
	var found []Finding
	line, done := 1, 0
	for _, sp := range spans {
		line += strings.Count(s[done:sp.start], "\n")
		done = sp.start
		found = append(found, Finding{Rule: sp.rule, Line: line})
	}
	return found
}

// scan gives the secrets in s, joined.
func scan(s string) []span {
	return join(rememberedSecrets(s), knownSecrets(s), placedSecrets(s), environmentSecrets(s), keyLineSecrets(s),
		randomSecrets(s))
}

// join sorts spans, and makes one of those that overlap.
func join(lists ...[]span) []span {
	spans := slices.Concat(lists...)
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var joined []span
	for _, sp := range spans {
		if last := len(joined) - 1; last >= 0 && sp.start <= joined[last].end {
			joined[last].end = max(joined[last].end, sp.end)
			if joined[last].rule == randomRule {
				joined[last].rule = sp.rule
			}
			continue
		}
		joined = append(joined, sp)
	}
	return joined
}
