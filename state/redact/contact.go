package redact

import (
	"strings"

	"golang.org/x/text/width"

	"github.com/autosure/autosure/state/text"
)

var (
	dates   = text.LazyRegexp(`\b(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?\b|\b\d\d?:\d\d\b|\b127\.0\.0\.1\b`)
	contact = text.LazyRegexp(strings.Join([]string{
		`\d(?:[ ().-]{0,2}\d){6}`,                     // a phone number, or a chat's or a user's number
		`(?:^|[^\w/])@[\pL\d_-]{2,}(?:$|[^\pL\d_/-])`, // a handle, but no package's scope
		`\w@\w[\w-]*\.\pL`,
		`(?i:\b(?:t\.me|wa\.me|x\.com|twitter\.com|instagram\.com|facebook\.com|linkedin\.com)/\w)`,
		`\b(?:ou|oc|wxid)_\w{6}`,
		`\b\d+\w? (?:\p{Lu}[\pL.]* ){1,3}(?:St|Street|Rd|Road|Ave|Avenue|Lane|Drive|Way|Blvd)\b`,
		`[路街巷弄道] ?\d+ ?号`,
	}, "|"))
)

// HasContact reports whether s seems to hold a way to reach a person: a phone number, an address or a handle.
func HasContact(s string) bool {
	return strings.Contains(s, EmailMark) || contact().MatchString(dates().ReplaceAllString(width.Fold.String(s), "/"))
}
