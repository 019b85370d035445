// Package shell reads shell commands without running them, and quotes words for sh. It is the one
// place that knows how a script is walked and which programs only start another.
package shell

import (
	"iter"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/autosure/autosure/state/fact"
)

const (
	// maxSize and maxDepth lie far above any script that a person writes, and bound the parser's stack.
	maxSize  = 1 << 20
	maxDepth = 400
	// maxWrapping bounds chains such as `env nice sh -c`. What lies deeper is an Unknown program.
	maxWrapping = 16
)

var errTooLarge = fact.Error("the script is over 1 MiB, or nests brackets over 400 deep")

// Parse reads a script as bash would, unless the options say otherwise.
func Parse(source string, options ...syntax.ParserOption) (*syntax.File, error) {
	if len(source) > maxSize || bracketDepth(source) > maxDepth {
		return nil, errTooLarge
	}
	return syntax.NewParser(options...).Parse(strings.NewReader(source), "")
}

func bracketDepth(source string) (deepest int) {
	depth := 0
	for _, r := range source {
		switch r {
		case '(', '{':
			depth++
			deepest = max(deepest, depth)
		case ')', '}':
			depth = max(0, depth-1)
		}
	}
	return deepest
}

// Walk visits every node below root in the order of the source. A node that starts a program comes
// with its Call; all others come with nil. A Call is read when it is reached, so value may depend on earlier nodes.
func Walk(root syntax.Node, value Valuer) iter.Seq2[syntax.Node, Call] {
	return func(yield func(syntax.Node, Call) bool) {
		for node := range syntax.Preorder(root) {
			var call Call
			if command, ok := node.(*syntax.CallExpr); ok {
				for _, word := range command.Args {
					call = append(call, value(word))
				}
			}
			if !yield(node, call) {
				return
			}
		}
	}
}

// Script is what a piece of shell plainly does.
type Script struct {
	// Calls holds every program that it starts. A wrapper such as env or sh -c is followed by what it starts.
	Calls []Call
	// Writes lists the files that it redirects output to, devices apart.
	Writes []string
	// Words holds every word, Functions those that it defines, and Variables those that it reads.
	Words, Functions, Variables []string
}

// Read parses and inspects a script.
func Read(source string, value Valuer) (Script, error) {
	file, err := Parse(source)
	if err != nil {
		return Script{}, err
	}
	return Inspect(file, value), nil
}

// Mentions gives each word of a script that may name a file or a commit. Those are also the value in
// --option=value, and the words of an argument that is a command itself, as hyperfine's are.
func Mentions(source string) (words []string) {
	script, _ := Read(source, Value) // what cannot be parsed names nothing
	for _, word := range script.Words {
		words = append(words, word)
		if _, value, found := strings.Cut(word, "="); found {
			words = append(words, value)
		}
		if strings.Contains(word, " ") {
			inner, _ := Read(word, Value)
			words = append(words, inner.Words...)
		}
	}
	return words
}

// Inspect finds what a parsed script, or a part of one, does.
func Inspect(root syntax.Node, value Valuer) Script {
	in := inspector{value: value}
	in.walk(root, 0)
	return in.Script
}

// Unwrap gives the call and all that it starts in turn.
func (c Call) Unwrap() []Call {
	in := inspector{value: Value}
	in.add(c, 0)
	return in.Calls
}

type inspector struct {
	Script
	value Valuer
}

func (in *inspector) walk(root syntax.Node, depth int) {
	for node, call := range Walk(root, in.value) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			in.add(call, depth)
		case *syntax.Redirect:
			if target := in.value(node.Word); WritesFile(node, target) {
				in.Writes = append(in.Writes, target)
			}
		case *syntax.Word:
			in.Words = append(in.Words, in.value(node))
		case *syntax.FuncDecl:
			if node.Name != nil {
				in.Functions = append(in.Functions, node.Name.Value)
			}
		case *syntax.ParamExp:
			if node.Param != nil {
				in.Variables = append(in.Variables, node.Param.Value)
			}
		}
	}
}

func (in *inspector) add(call Call, depth int) {
	if len(call) == 0 {
		return
	}
	if depth > maxWrapping {
		in.Calls = append(in.Calls, Call{Unknown})
		return
	}
	in.Calls = append(in.Calls, call)
	if source, ok := call.Script(); ok {
		file, err := Parse(source)
		if err != nil { // A shell runs the lines before a mistake.
			in.Calls = append(in.Calls, Call{Unknown})
			return
		}
		in.walk(file, depth+1)
	}
	for _, started := range call.starts() {
		in.add(started, depth+1)
	}
}

// WritesFile reports whether a redirection to target sends output to a file.
func WritesFile(r *syntax.Redirect, target string) bool {
	return strings.Contains(r.Op.String(), ">") && r.Op != syntax.DplOut && !strings.HasPrefix(target, "/dev/")
}

// Inner gives SCRIPT for a command that is `bash -lc 'SCRIPT'` and no more, as agents' CLIs report
// what the model ran. Any other command stays as it is.
func Inner(command string) string {
	file, err := Parse(command)
	if err != nil || len(file.Stmts) != 1 || len(file.Stmts[0].Redirs) > 0 || file.Stmts[0].Cmd == nil {
		return command
	}
	for _, call := range Walk(file.Stmts[0].Cmd, Expanding(Source)) {
		if script, ok := call.Script(); ok && len(call) == 3 {
			return script
		}
		break
	}
	return command
}
