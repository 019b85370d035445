package shell

import (
	"path"
	"slices"
	"strings"
)

// Call is one program that a script starts, and its arguments. It is never empty.
type Call []string

// Program is the program's name without its folder.
func (c Call) Program() string { return path.Base(c[0]) }

// Is reports whether the program is one of the space-separated names.
func (c Call) Is(programs string) bool { return Among(c.Program(), programs) }

// Has reports whether an argument is one of the space-separated words.
func (c Call) Has(words string) bool {
	return slices.ContainsFunc(c[1:], func(arg string) bool { return Among(arg, words) })
}

// Among reports whether word is one of the space-separated words of list.
func Among(word, list string) bool {
	if word == "" || strings.Contains(word, " ") {
		return false
	}
	return strings.Contains(" "+list+" ", " "+word+" ")
}

// IsShell reports whether a program reads the language that this package does.
func IsShell(program string) bool { return Among(program, "sh bash dash zsh ksh ash") }

// Script gives the text that the call hands to a shell, as `bash -lc TEXT` and `trap TEXT EXIT` do.
func (c Call) Script() (source string, ok bool) {
	switch {
	case len(c) < 3:
		return "", false
	case c.Is("trap"):
		return c[1], !strings.HasPrefix(c[1], "-")
	case !IsShell(c.Program()):
		return "", false
	}
	const valued = "-o -O --rcfile --init-file"
	rest := skipOptions(c[1:], valued)
	runsText := slices.ContainsFunc(c[1:len(c)-len(rest)], func(option string) bool {
		return strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "--") && strings.Contains(option, "c")
	})
	if !runsText || len(rest) == 0 {
		return "", false
	}
	return rest[0], true
}

// OnlyStarts reports whether the call has no effect beyond that of the calls that it starts.
func (c Call) OnlyStarts() bool {
	_, runsText := c.Script()
	return runsText || KindOf(c.Program()) == Plain
}

// Elevates reports whether the call runs something with another user's rights.
func (c Call) Elevates() bool { return KindOf(c.Program()) == Elevating }
