package protect

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// observes reports whether a part of a script examines the programs that run within it. A metric's
// script that only picks a number from a program's output does not: that program does the measuring.
func observes(node syntax.Node, measuring bool) bool {
	switch node := node.(type) {
	case *syntax.ProcSubst, *syntax.TimeClause:
		return true
	case *syntax.CmdSubst:
		return !measuring || len(node.Stmts) != 1 || !filters(node.Stmts[0].Cmd)
	case *syntax.BinaryCmd:
		return isPipe(node) && (!measuring || !filters(node))
	case *syntax.Stmt:
		return node.Negated || slices.ContainsFunc(node.Redirs, func(r *syntax.Redirect) bool {
			return !measuring || r.N == nil || r.N.Value != "2"
		})
	}
	return false
}

func isPipe(command *syntax.BinaryCmd) bool {
	return command.Op == syntax.Pipe || command.Op == syntax.PipeAll
}

// filters reports whether a command is a pipe whose last stage picks from what it is given.
func filters(command syntax.Command) bool {
	pipe, ok := command.(*syntax.BinaryCmd)
	if !ok || !isPipe(pipe) {
		return false
	}
	call, ok := pipe.Y.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && among(call.Args[0].Lit(), "tail head grep awk sed cut jq tee") &&
		!slices.ContainsFunc(call.Args, func(word *syntax.Word) bool { return among(word.Lit(), "-q* -c") })
}
