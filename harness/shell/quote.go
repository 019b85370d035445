package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Quote gives the word that sh reads as s. For a word in a message, use text.ShellWord, which keeps
// control characters off the terminal.
func Quote(s string) string {
	quoted, err := syntax.Quote(s, syntax.LangPOSIX)
	if err != nil { // sh has no escape for a newline or the like, but takes it as it is between single quotes
		return SingleQuoted(s)
	}
	return quoted
}

// SingleQuoted is Quote for text whose form must not depend on what it holds.
func SingleQuoted(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// Join gives the command line that sh splits into these words.
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}
