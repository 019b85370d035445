// Package text reads text as people save and type it, and keeps foreign text inert where it is shown.
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/width"
)

// Decode turns a saved file into a string with LF line ends. A byte order mark selects UTF-8 or
// UTF-16; without one the file is UTF-8, and invalid bytes become U+FFFD.
func Decode(data []byte) string {
	// These decoders replace what they cannot read, so there is no error to handle.
	decoded, _, _ := transform.Bytes(encoding.BOMOverride(encoding.UTF8.NewDecoder()), data)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
}

// Fold gives the form in which typed keywords are compared: lower case, with full-width characters narrowed.
func Fold(s string) string { return strings.ToLower(width.Fold.String(s)) }

// Plain removes what could steer a terminal or disguise text: control characters other than
// newline and tab, colour sequences, and direction overrides.
func Plain(s string) string {
	var out strings.Builder
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case strings.HasPrefix(s[i:], "\x1b["):
			size = len(s) - i - len(strings.TrimLeft(s[i+2:], "0123456789;?"))
			if i+size < len(s) && 'A' <= s[i+size] && s[i+size] <= 'z' {
				size++
			}
		case strings.HasPrefix(s[i:], "\x1b(B"):
			size = len("\x1b(B") // terminfo's way to end a colour starts with this
		case r == '\n' || r == '\t' || !unicode.IsControl(r) && !unicode.Is(unicode.Bidi_Control, r):
			out.WriteRune(r)
		}
		i += size
	}
	return out.String()
}

// Line gives s as one plain line of at most limit characters.
func Line(s string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(Plain(Head(s, 16*limit))), " "))
	if len(runes) <= limit {
		return string(runes)
	}
	return strings.TrimSpace(string(runes[:limit-1])) + "…"
}

// Head gives at most the first limit bytes of s, ending on a whole character.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}

// Tail gives at most the last limit bytes of s, starting on a whole character.
func Tail(s string, limit int) string {
	start := max(0, len(s)-limit)
	for start > 0 && start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[start:]
}
