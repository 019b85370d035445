// Package shell splits recorded commands into steps, and says what each step does.
package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/autosure/autosure/harness/shell"
)

// Role is what a word does in its step.
type Role int

// The roles.
const (
	Operator Role = iota // also a whole loop, here-document or other construct that is not taken apart
	Program
	Argument
	Target // a file that output is redirected to
)

// Word is one word of a step.
type Word struct {
	Role Role
	// Text is the word's value if it is Literal, and otherwise its source, quotes and all.
	Text    string
	Literal bool
}

// Step is one command or pipeline. It starts with whatever it needs to run from the repository's
// root in a shell of its own: a change of folder, exported variables, a sourced file.
type Step struct {
	Words []Word
	// Main is the index of the first word after that preparation.
	Main int
	// Calls holds the words of every program that it starts, however deeply nested.
	Calls [][]string
	// Writes lists the files that it redirects output to.
	Writes []string
}

// Parse gives the steps of a command that ran in dir, and none if it is not valid shell.
func Parse(command, dir string) []Step {
	file, err := shell.Parse(command)
	if err != nil {
		return nil
	}
	s := splitter{source: command, dir: path.Clean(dir)}
	for _, stmt := range file.Stmts {
		s.split(stmt)
	}
	return s.steps
}

type splitter struct {
	source string
	dir    string // where the next step runs, unless setup has moved it
	setup  Step   // what earlier statements did to the shell
	steps  []Step
}

func (s *splitter) split(stmt *syntax.Stmt) {
	and, ok := stmt.Cmd.(*syntax.BinaryCmd)
	if ok && and.Op == syntax.AndStmt && isPlain(stmt) && len(stmt.Redirs) == 0 {
		s.split(and.X)
		s.split(and.Y)
		return
	}
	words := withoutPaging(s.words(stmt))
	if len(words) == 0 || words[0].Text == "set" {
		return
	}
	if len(words) == 2 && words[0].Text == "cd" && words[1].Literal && len(s.setup.Words) == 0 &&
		!path.IsAbs(words[1].Text) {
		s.dir = path.Join(s.dir, words[1].Text)
		return
	}
	step := Step{Calls: slices.Clone(s.setup.Calls), Words: slices.Clone(s.setup.Words)}
	if len(step.Words) > 0 {
		step.Words = append(step.Words, Word{Text: "&&"})
	} else if s.dir != "." {
		step.Words = []Word{{Program, "cd", true}, {Argument, s.dir, !strings.HasPrefix(s.dir, "~")}, {Text: "&&"}}
		step.Calls = [][]string{{"cd", s.dir}}
	}
	step.Main, step.Words = len(step.Words), append(step.Words, words...)
	s.inspect(stmt, &step)
	if preparesShell(stmt, words) {
		s.setup = step
	} else {
		s.steps = append(s.steps, step)
	}
}

func isPlain(stmt *syntax.Stmt) bool { return !stmt.Negated && !stmt.Background && !stmt.Coprocess }

func preparesShell(stmt *syntax.Stmt, words []Word) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.DeclClause, *syntax.FuncDecl:
		return true
	case *syntax.CallExpr:
		return len(cmd.Args) == 0 || slices.Contains([]string{"cd", "source", ".", "unset"}, words[0].Text)
	}
	return false
}

// words takes a pipeline of simple commands apart. Anything else stays one word.
func (s *splitter) words(stmt *syntax.Stmt) []Word {
	hereDocument := slices.ContainsFunc(stmt.Redirs,
		func(r *syntax.Redirect) bool { return r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc })
	if isPlain(stmt) && !hereDocument {
		switch cmd := stmt.Cmd.(type) {
		case *syntax.CallExpr:
			return s.callWords(cmd, stmt.Redirs)
		case *syntax.BinaryCmd:
			words := slices.Concat(s.words(cmd.X), []Word{{Text: cmd.Op.String()}}, s.words(cmd.Y))
			if len(stmt.Redirs) == 0 &&
				!slices.ContainsFunc(words, func(w Word) bool {
					return w.Role == Operator && strings.Contains(w.Text, "\n")
				}) {
				return words
			}
		}
	}
	var printed strings.Builder
	if err := syntax.NewPrinter().Print(&printed, stmt); err != nil {
		return nil
	}
	return []Word{{Text: strings.TrimSpace(printed.String())}}
}

func (s *splitter) callWords(call *syntax.CallExpr, redirects []*syntax.Redirect) []Word {
	var words []Word
	for _, assign := range call.Assigns {
		words = append(words, Word{Text: s.text(assign)})
	}
	for i, arg := range call.Args {
		role := Argument
		if i == 0 {
			role = Program
		}
		words = append(words, s.word(arg, role))
	}
	for _, r := range redirects {
		op, role := r.Op.String(), Argument
		if r.N != nil {
			op = r.N.Value + op
		}
		if s.writes(r) {
			role = Target
		}
		target := s.word(r.Word, role)
		switch r.Op {
		case syntax.DplOut, syntax.DplIn:
			words = append(words, Word{Text: op + target.String()})
		default:
			words = append(words, Word{Text: op}, target)
		}
	}
	return words
}

func (s *splitter) writes(r *syntax.Redirect) bool {
	return shell.WritesFile(r, s.word(r.Word, Target).Text)
}

func (s *splitter) inspect(stmt *syntax.Stmt, step *Step) {
	value := func(w *syntax.Word) string { return s.word(w, Argument).Text }
	for node, call := range shell.Walk(stmt, value) {
		if call != nil {
			step.Calls = append(step.Calls, call)
		}
		r, ok := node.(*syntax.Redirect)
		if ok && s.writes(r) {
			step.Writes = append(step.Writes, value(r.Word))
		}
	}
}

// withoutPaging drops what agents append to keep output short, which differs from one time to the next.
func withoutPaging(words []Word) []Word {
	for i := len(words) - 1; i > 1; i-- {
		if words[i].Role == Argument {
			continue
		}
		if (words[i].Text == "tail" || words[i].Text == "head") && words[i-1] == (Word{Text: "|"}) &&
			words[i-2].Text == "2>&1" {
			words = words[:i-1]
		}
		break
	}
	last := len(words) - 1
	if last > 0 && words[last] == (Word{Text: "2>&1"}) &&
		!slices.ContainsFunc(words, func(w Word) bool { return w.Role == Target }) {
		return words[:last]
	}
	return words
}
