package text

import (
	"strconv"

	"mvdan.cc/sh/v3/syntax"
)

// ShellWord quotes a name for a message, so that a person can paste it into a shell.
func ShellWord(name string) string {
	quoted, err := syntax.Quote(name, syntax.LangBash)
	if err != nil { // it holds a NUL, which no shell can spell
		return strconv.Quote(name)
	}
	return quoted
}
