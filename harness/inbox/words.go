package inbox

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// blank includes the invisible characters that chat programs and editors leave around text.
func blank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func letter(r rune) bool { return 'a' <= r && r <= 'z' }

func digit(r rune) bool { return '0' <= r && r <= '9' }

// punctuation is what people put after a word without meaning anything by it.
func punctuation(r rune) bool { return strings.ContainsRune(".,;:!?~。、…", fold(r)) }

func filler(r rune) bool { return blank(r) || punctuation(r) }

func trim(s string) string { return strings.TrimFunc(s, blank) }

func fold(r rune) rune {
	if folded := width.LookupRune(r).Folded(); folded != 0 {
		r = folded
	}
	return unicode.ToLower(r)
}

// take cuts off the leading characters whose folded form passes keep. The rest stays as typed,
// because it may be a goal or a shell command.
func take(s string, keep func(rune) bool) (folded, rest string) {
	rest = strings.TrimLeftFunc(s, func(r rune) bool { return keep(fold(r)) })
	return strings.Map(fold, s[:len(s)-len(rest)]), rest
}

// argument gives what follows a keyword, without the colon or comma that may introduce it.
func argument(s string) string {
	if strings.TrimFunc(s, filler) == "" {
		return ""
	}
	_, s = take(s, func(r rune) bool { return blank(r) || strings.ContainsRune(":,;、。", r) })
	return trim(s)
}

// closer gives the quotation mark that ends a quotation opened by r, or 0.
func closer(r rune) rune {
	return map[rune]rune{'"': '"', '\'': '\'', '`': '`', '＂': '＂', '＇': '＇', '“': '”', '‘': '’', '「': '」', '『': '』'}[r]
}

// quoted cuts off a leading quotation or, if there is none, the first word. It is not ok when a
// quotation never ends.
func quoted(s string) (first, rest string, ok bool) {
	runes := []rune(s)
	if len(runes) == 0 || closer(runes[0]) == 0 {
		rest = strings.TrimLeftFunc(s, func(r rune) bool { return !blank(r) })
		return s[:len(s)-len(rest)], trim(rest), true
	}
	end := closer(runes[0])
	var inner strings.Builder
	for i := 1; i < len(runes); i++ {
		apostrophe := (end == '\'' || end == '’') && i+1 < len(runes) && letter(fold(runes[i+1]))
		if runes[i] == '\\' && end == '"' && i+1 < len(runes) && runes[i+1] == end {
			i++
		} else if runes[i] == end && !apostrophe {
			return trim(inner.String()), trim(string(runes[i+1:])), true
		}
		inner.WriteRune(runes[i])
	}
	return "", "", false
}
