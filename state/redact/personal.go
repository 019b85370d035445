package redact

import (
	"os"
	"slices"
	"strings"
)

// EmailMark stands where an email address was.
const EmailMark = "[EMAIL]"

// History is Text for private history. It also removes email addresses, the secrets in prose and tables, and those
// that Learn has seen, and writes home folders as "~".
func History(s string) string { return history(s, func(string) {}) }

// history tells found each secret that is more than merely random, or one of a series.
func history(s string, found func(secret string)) string {
	for range maxPasses {
		spans := join(scan(s), tableSecrets(s), proseSecrets(s), repeatedSecrets(s))
		for _, sp := range spans {
			if sp.rule != randomRule && sp.rule != seriesRule {
				found(s[sp.start:sp.end])
			}
		}
		clean := withoutHomes(withoutEmails(without(s, spans)))
		if clean == s {
			break
		}
		s = clean
	}
	return s
}

// Altered reports whether s shows that a secret or an address was removed from it.
func Altered(s string) bool { return strings.Contains(s, Mark) || strings.Contains(s, EmailMark) }

func withoutEmails(s string) string {
	var out strings.Builder
	for {
		at := strings.IndexByte(s, '@')
		if at < 0 {
			if out.Len() == 0 {
				return s
			}
			return out.String() + s
		}
		start, end := at, at+1
		for start > 0 && (isWord(s[start-1]) || strings.IndexByte(".+%-", s[start-1]) >= 0) {
			start--
		}
		for end < len(s) && (isWord(s[end]) || s[end] == '.' || s[end] == '-') {
			end++
		}
		end = at + 1 + len(strings.TrimRight(s[at+1:end], ".-"))
		if start < at && s[start:at] != "git" && isMailDomain(s[at+1:end]) {
			out.WriteString(s[:start] + EmailMark)
		} else {
			out.WriteString(s[:end])
		}
		s = s[end:]
	}
}

// isMailDomain tells a domain from a version (pkg@1.2.3) and a file name (icon@2x.png).
func isMailDomain(domain string) bool {
	dot := strings.LastIndexByte(domain, '.')
	top := strings.ToLower(domain[dot+1:])
	return dot > 0 && len(top) >= 2 && isWords(top) &&
		!slices.Contains([]string{"png", "jpg", "svg", "webp", "gif", "service", "js"}, top)
}

func withoutHomes(s string) string {
	if home := strings.TrimRight(os.Getenv("HOME"), "/"); len(home) > 1 {
		s = replaceFolder(s, home, false)
	}
	for _, parent := range []string{
		"/var/home/", "/mnt/c/Users/", "C:/Users/", "/home/", "/Users/", `C:\Users\`, `C:\\Users\\`,
	} {
		s = replaceFolder(s, parent, true)
	}
	return replaceFolder(s, "/root", false)
}

// replaceFolder writes "~" for a path that starts with folder, and with the user's name if one follows it.
func replaceFolder(s, folder string, named bool) string {
	var out strings.Builder
	done := 0
	for from := 0; ; {
		i := strings.Index(s[from:], folder)
		if i < 0 {
			break
		}
		start := from + i
		from = start + len(folder)
		end := from + nameLength(s[from:])
		inside := start > 0 && (isWord(s[start-1]) || s[start-1] == '.' || s[start-1] == '~') &&
			!strings.HasSuffix(s[:start], `\n`)
		if !inside && named == (end > from) {
			out.WriteString(s[done:start] + "~")
			done, from = end, end
		}
	}
	if done == 0 {
		return s
	}
	return out.String() + s[done:]
}

// nameLength measures the folder name at the start of s. Letters of any script count if a slash
// follows them; otherwise they are taken for the sentence going on.
func nameLength(s string) int {
	ascii, all := 0, 0
	for all < len(s) && all < 64 && (isWord(s[all]) || s[all] == '.' || s[all] == '-' || s[all] >= 0x80) {
		if ascii == all && s[all] < 0x80 {
			ascii++
		}
		all++
	}
	if all < len(s) && (s[all] == '/' || s[all] == '\\') {
		return all
	}
	return len(strings.TrimRight(s[:ascii], "."))
}
