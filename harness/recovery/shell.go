package recovery

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxScript bounds the parser's work on an agent's command.
const maxScript = 64 << 10

// call is one program that a script starts, with its arguments as far as they are known beforehand.
type call []string

func (c call) program() string { return filepath.Base(c[0]) }

func (c call) is(programs string) bool { return slices.Contains(strings.Fields(programs), c.program()) }

func (c call) has(flags string) bool {
	return slices.ContainsFunc(c[1:], func(arg string) bool { return slices.Contains(strings.Fields(flags), arg) })
}

func (c call) elevates() bool { return c.is("sudo sudoedit su doas pkexec run0") }

// parseScript lists the calls of a shell script without running any, also those behind env, xargs
// or sh -c. It reports whether the script redirects output to a file.
func parseScript(script string) (calls []call, writes bool) {
	if len(script) > maxScript {
		return nil, true
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return unwrap(strings.Fields(script)), true
	}
	known := &expand.Config{Env: expand.ListEnviron("HOME=" + os.Getenv("HOME")), NoUnset: true}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Redirect:
			toFile := node.Op == syntax.RdrOut || node.Op == syntax.AppOut || node.Op == syntax.RdrAll || node.Op == syntax.AppAll
			writes = writes || toFile && node.Word.Lit() != os.DevNull
		case *syntax.CallExpr:
			var words call
			for _, arg := range node.Args {
				words = append(words, literal(known, arg))
			}
			if inner, ok := words.script(); ok {
				more, innerWrites := parseScript(inner)
				calls, writes = append(calls, more...), writes || innerWrites
			} else {
				calls = append(calls, unwrap(words)...)
			}
		}
	}
	return calls, writes
}

// literal gives a word's value, or a question mark when that depends on running something.
func literal(known *expand.Config, word *syntax.Word) string {
	for node := range syntax.Preorder(word) {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp:
			return "?"
		}
	}
	value, err := expand.Literal(known, word)
	if err != nil {
		return "?"
	}
	return strings.TrimPrefix(value, `\`)
}

// script gives the text that a call such as bash -lc hands to another shell.
func (c call) script() (string, bool) {
	if len(c) == 0 || !c.is("sh bash zsh dash") {
		return "", false
	}
	for i, arg := range c[:len(c)-1] {
		if strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c") {
			return c[i+1], true
		}
	}
	return "", false
}

// unwrap looks through the programs whose job is to start another.
func unwrap(c call) []call {
	for len(c) > 0 && c.is("env command exec time nice nohup timeout xargs stdbuf setsid") && (!c.is("command") || !c.has("-v -V")) {
		c = c[1:]
		for len(c) > 0 && (strings.IndexAny(c[0], "-{0123456789") == 0 || strings.Contains(c[0], "=")) {
			c = c[1:]
		}
	}
	if inner, ok := c.script(); ok {
		calls, _ := parseScript(inner)
		return calls
	}
	if len(c) == 0 {
		return nil
	}
	return []call{c}
}

// onlyLooks reports whether a script surely changes nothing.
func onlyLooks(script string) bool {
	calls, writes := parseScript(script)
	return !writes && !slices.ContainsFunc(calls, func(c call) bool {
		gitLooks := c.is("git") && len(c) > 1 && slices.Contains([]string{"status", "diff", "log", "show"}, c[1])
		return !gitLooks && !c.is("cd ls stat id whoami pwd groups which file namei getfacl cat head tail grep rg wc echo true")
	})
}

// asksForInput reports whether a script starts a program that waits for a person at a keyboard.
func asksForInput(script string) bool {
	calls, _ := parseScript(script)
	return slices.ContainsFunc(calls, func(c call) bool {
		return c.is("vi vim nvim nano emacs less more passwd") || len(calls) == 1 && c.is("read") ||
			len(calls) == 1 && len(c) == 1 && c.is("python python3 node irb sh bash cat") && !strings.Contains(script, "<") ||
			c.is("git") && c.has("rebase add") && c.has("-i --interactive -p --patch") ||
			c.is("npm yarn gh docker") && c.has("login init") && !c.has("-y --yes")
	})
}

// escalates reports whether a script reaches for more rights: as another user, or by changing the
// mode or owner of something outside the folders that are the agent's own. It starts in own[0].
func escalates(script string, own []string) bool {
	calls, _ := parseScript(script)
	dir := own[0]
	for _, c := range calls {
		operands := slices.DeleteFunc(slices.Clone(c[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") })
		switch {
		case c.elevates():
			return true
		case c.is("cd") && len(operands) == 1:
			dir = locate(dir, operands[0])
		case c.is("chmod chown chgrp chattr setfacl"):
			// The first operand is the mode or owner, unless that looked like a flag, as -w does.
			if slices.ContainsFunc(operands[max(0, min(1, len(operands)-1)):], func(arg string) bool { return !within(locate(dir, arg), own) }) {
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
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

func within(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		return dir != "" && (strings.HasPrefix(path+"/", dir+"/") || strings.HasPrefix(path+"/", locate("/", dir)+"/"))
	})
}
