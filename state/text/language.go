package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// cited matches code and quotations, which may be in any language.
	cited = LazyRegexp("(?s:```.*?```)|`[^`\n]*`|\"[^\"\n]*\"|\\B'[^'\n]*'\\B|“[^”\n]*”|「[^」\n]*」")
	// asciiWord matches a word, and a name such as pkg/parser_test.go as one.
	asciiWord = LazyRegexp(`[A-Za-z][!-~]*`)
)

// Chinese reports whether s is written in Chinese, and does not just cite some. Its first line of
// prose decides, since what follows is often a pasted log. Japanese and Korean also use Han
// characters, and are told by their own scripts.
func Chinese(s string) bool {
	const enough = 8 << 10
	prose := cited().ReplaceAllString(Head(s, enough), " ")
	if !strings.ContainsFunc(prose, unicode.IsLetter) {
		prose = Head(s, enough) // it is all in quotes
	}
	start := strings.IndexFunc(prose, unicode.IsLetter)
	ownScript := func(r rune) bool { return unicode.In(r, unicode.Hiragana, unicode.Katakana, unicode.Hangul) }
	if start < 0 || strings.ContainsFunc(prose, ownScript) {
		return false
	}
	line, _, _ := strings.Cut(prose[start:], "\n")
	runs := strings.FieldsFunc(line, func(r rune) bool { return !unicode.Is(unicode.Han, r) })
	han, words := utf8.RuneCountInString(strings.Join(runs, "")), len(asciiWord().FindAllString(line, -1))
	// Chinese about code borrows many English words. It then begins in Chinese, and comes back to it.
	if len(runs) > 0 && strings.HasPrefix(line, runs[0]) {
		return len(runs) > 1 || han >= words
	}
	return han > 2*words // a Chinese word has about two characters
}
