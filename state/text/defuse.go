package text

import (
	"strings"
)

// Joiner is an invisible character that keeps a code host from recognising what it splits.
const Joiner = "\u2060"

// Each match is split before its last character.
var live = LazyRegexp(strings.Join([]string{
	`(?:^|[^A-Za-z0-9])@+\w`,
	`[#!]\d`,
	`(?i:\bg[hl]-|/(?:issues|incident|pulls?|merge_requests|work_items)/)\d`,
	`\[(?:issue|work_item):`,
	`(?i:\b(?:clos|fix|resolv|implement)\w*):? +[A-Z][A-Z0-9_]+-\d`,
	`(?i:\[(?:skip[ -]|no ci|(?:ci|actions)[ -]skip)|skip-checks:)`,
}, "|"))

// Defuse puts gap inside whatever a code host would act on in a commit message or a pull request:
// a mention, a reference that can close an issue, and an order to skip CI. Hosts look for these in
// the raw text, so no markup is enough to disarm them.
func Defuse(s, gap string) string {
	if !strings.ContainsAny(s, "@#!-/[") {
		return s
	}
	var out strings.Builder
	for {
		match := live().FindStringIndex(s)
		if match == nil {
			return out.String() + s
		}
		out.WriteString(s[:match[1]-1] + gap)
		s = s[match[1]-1:]
	}
}
