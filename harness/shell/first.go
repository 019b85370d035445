package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// builtins are the commands that sh runs without looking on PATH.
const builtins = ". : [ alias break cd command continue echo eval exec exit export false getopts hash kill printf " +
	"pwd read return set shift source test times trap true type ulimit umask unalias unset wait"

// FirstProgram gives the program that a script must start first. It is empty where only the shell
// can tell: for a builtin, an expansion, or anything with a fallback.
func FirstProgram(script string) string {
	file, err := Parse(script)
	if err != nil || len(file.Stmts) != 1 {
		return ""
	}
	first := file.Stmts[0].Cmd
	for {
		chain, ok := first.(*syntax.BinaryCmd)
		if !ok || chain.Op == syntax.OrStmt {
			break
		}
		first = chain.X.Cmd
	}
	setsPath := func(a *syntax.Assign) bool { return a.Name != nil && a.Name.Value == "PATH" }
	call, ok := first.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 || slices.ContainsFunc(call.Assigns, setsPath) {
		return ""
	}
	program := call.Args[0].Lit()
	if Among(program, builtins) || strings.ContainsAny(program, `~*?[\`) {
		return ""
	}
	return program
}
