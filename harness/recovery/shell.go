package recovery

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state/fspath"
)

// maxScript bounds the parser's work on an agent's command.
const maxScript = 64 << 10

// parseScript lists the programs that do a script's work, without those that only start them, such
// as env or sh -c. It reports whether the script may redirect output to a file.
func parseScript(source string) (calls []shell.Call, writes bool) {
	if len(source) > maxScript {
		return nil, true
	}
	script, err := shell.Read(source, withHome)
	if err != nil {
		script.Calls = shell.Call(strings.Fields(source)).Unwrap()
	}
	return slices.DeleteFunc(script.Calls, shell.Call.OnlyStarts), err != nil || len(script.Writes) > 0
}

// withHome gives a word's value with ~ and $HOME filled in.
func withHome(word *syntax.Word) string {
	home := os.Getenv("HOME")
	value := shell.Expanding(func(part syntax.WordPart) string {
		if shell.Among(shell.Source(part), "$HOME ${HOME}") {
			return home
		}
		return shell.Unknown
	})(word)
	if !strings.HasPrefix(value, "~") || !strings.HasPrefix(shell.Source(word.Parts[0]), "~") {
		return value
	}
	tilde := &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: value}}}
	value, _ = expand.Literal(&expand.Config{Env: expand.ListEnviron("HOME=" + home)}, tilde) // plain text cannot fail
	return value
}

// onlyLooks reports whether a script surely changes nothing.
func onlyLooks(script string) bool {
	const readers = "cd ls stat id whoami pwd groups which file namei getfacl cat head tail grep rg wc echo true"
	calls, writes := parseScript(script)
	return !writes && !slices.ContainsFunc(calls, func(c shell.Call) bool {
		gitLooks := c.Is("git") && len(c) > 1 && shell.Among(c[1], "status diff log show")
		return !gitLooks && !c.Is(readers)
	})
}

// asksForInput reports whether a script starts a program that waits for a person at a keyboard.
func asksForInput(script string) bool {
	calls, _ := parseScript(script)
	if len(calls) == 1 {
		readsTerminal := len(calls[0]) == 1 && !strings.Contains(script, "<")
		if calls[0].Is("read") || readsTerminal && calls[0].Is("python python3 node irb sh bash cat") {
			return true
		}
	}
	return slices.ContainsFunc(calls, func(c shell.Call) bool {
		return c.Is("vi vim nvim nano emacs less more passwd") ||
			c.Is("git") && c.Has("rebase add") && c.Has("-i --interactive -p --patch") ||
			c.Is("npm yarn gh docker") && c.Has("login init") && !c.Has("-y --yes")
	})
}

// escalates reports whether a script reaches for more rights: as another user, or by changing the
// mode or owner of something outside the folders that are the agent's own. It starts in own[0].
func escalates(script string, own []string) bool {
	calls, _ := parseScript(script)
	dir := own[0]
	foreign := func(operand string) bool {
		path := locate(dir, operand)
		return !slices.ContainsFunc(own, func(mine string) bool {
			return fspath.Inside(path, fspath.Real(mine))
		})
	}
	for _, c := range calls {
		operands := slices.DeleteFunc(slices.Clone(c[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") })
		switch {
		case c.Elevates():
			return true
		case c.Is("cd") && len(operands) == 1:
			dir = locate(dir, operands[0])
		case c.Is("chmod chown chgrp chattr setfacl"):
			// The first operand is the mode or owner, unless that looked like a flag, as -w does.
			if len(operands) > 1 {
				operands = operands[1:]
			}
			if slices.ContainsFunc(operands, foreign) {
				return true
			}
		}
	}
	return false
}

func locate(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return fspath.Real(path)
}
