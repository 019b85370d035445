package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Unknown stands for a part of a word that only running the command would tell.
const Unknown = "…"

// A Valuer says what a word stands for.
type Valuer func(*syntax.Word) string

// Value removes a word's quotes. Each variable or substitution in it becomes Unknown.
func Value(word *syntax.Word) string {
	return unquote(word.Parts, false, func(syntax.WordPart) string { return Unknown })
}

// Expanding is Value for a caller that knows more: expansion gives the text of each variable or substitution.
func Expanding(expansion func(syntax.WordPart) string) Valuer {
	return func(word *syntax.Word) string { return unquote(word.Parts, false, expansion) }
}

// Source gives a part of a word as it is written.
func Source(part syntax.WordPart) string {
	var source strings.Builder
	_ = syntax.NewPrinter().Print(&source, part) // a Builder cannot fail
	return source.String()
}

func unquote(parts []syntax.WordPart, inQuotes bool, expansion func(syntax.WordPart) string) string {
	var value strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			value.WriteString(unescape(part.Value, inQuotes))
		case *syntax.SglQuoted:
			text := part.Value
			if part.Dollar {
				text, _, _ = expand.Format(&expand.Config{}, text, nil) // without arguments it only reads escapes
			}
			value.WriteString(text)
		case *syntax.DblQuoted:
			value.WriteString(unquote(part.Parts, true, expansion))
		default:
			value.WriteString(expansion(part))
		}
	}
	return value.String()
}

// unescape drops the backslashes that protect a character. Between double quotes only a few need that.
func unescape(text string, inQuotes bool) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!inQuotes || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}
