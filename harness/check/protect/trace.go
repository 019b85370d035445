package protect

import (
	"fmt"
	"path"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// unknown stands for a part of a word that only running the command would tell.
const unknown = "\x01"

// rootMark stands for the repository's root at the start of a path.
const rootMark = "/\x02"

// tooling finds the names that people give to a check's helpers.
var tooling = text.LazyRegexp(`(?i)(?:^|[/_.-])(?:tests?|checks?|verify|validate|lint|bench|benchmarks?|ci|eval|evaluat(?:e|or|ion)|scorer?|grader?|judge|harness|measure|metrics?|assert|helpers?|hack)(?:$|[/_.-])`)

// tracer reads the checks' commands, without running them, and protects the files that they run.
type tracer struct {
	rules *Rules
	seen  map[string]bool
	// These describe the check that is being read.
	hidden, measuring bool
}

// place is where a command stands.
type place struct {
	dir    string
	script string // the shell script that holds the command, if any
	// observed marks a command of a script whose output or time the script examines.
	// That is the program under test, which the agent is there to change.
	observed bool
}

// first reports whether this is the first visit, which keeps scripts that call each other finite.
func (t *tracer) first(what string, at place) bool {
	key := fmt.Sprint(what, at, t.measuring)
	if t.seen[key] || len(t.seen) > 10_000 {
		return false
	}
	t.seen[key] = true
	return true
}

func (t *tracer) shell(source string, at place) {
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil || !t.first(source, at) {
		return // the run reports a command that sh cannot read
	}
	var observedUntil uint
	start, variables := at.dir, []string{"PWD=."}
	syntax.Walk(file, func(node syntax.Node) bool {
		if observes(node, t.measuring) {
			observedUntil = max(observedUntil, node.End().Offset())
		}
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && node.Value != nil {
				variables = append(variables, node.Name.Value+"="+literal(node.Value, variables, at))
			}
		case *syntax.CallExpr:
			words := make([]string, len(node.Args))
			for i, word := range node.Args {
				words[i] = literal(word, variables, at)
			}
			here := at
			here.observed = at.script != "" && node.Pos().Offset() < observedUntil
			if len(words) == 2 && among(words[0], "cd pushd") && !strings.Contains(words[1], unknown) {
				at.dir = within(at.dir, words[1])
			} else if t.command(words, here); at.dir != start {
				here.dir = start // the cd may have been in a subshell or an untaken branch
				t.command(words, here)
			}
		}
		return true
	})
}

// within joins a path to a folder, unless it starts at the repository's root or outside it.
func within(dir, file string) string {
	if rooted, ok := strings.CutPrefix(file, rootMark); ok {
		return path.Join(".", rooted)
	}
	if path.IsAbs(file) {
		return file
	}
	return path.Join(dir, file)
}

// literal gives a word's value, as far as plain assignments and the usual idioms for
// "this script's folder" and "the repository's root" tell it.
func literal(word *syntax.Word, variables []string, at place) string {
	return literalParts(word.Parts, expand.ListEnviron(variables...), at)
}

func literalParts(parts []syntax.WordPart, variables expand.Environ, at place) string {
	var value strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			value.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			value.WriteString(part.Value)
		case *syntax.DblQuoted:
			value.WriteString(literalParts(part.Parts, variables, at))
		default:
			value.WriteString(expansion(part, variables, at))
		}
	}
	return text.Head(value.String(), 1<<16)
}

func expansion(part syntax.WordPart, variables expand.Environ, at place) string {
	var source strings.Builder
	_ = syntax.NewPrinter().Print(&source, part) // a Builder cannot fail
	switch printed := source.String(); {
	case strings.Contains(printed, "--show-toplevel"):
		return rootMark
	case strings.Contains(printed, "dirname") || printed == "${0%/*}":
		return path.Join(rootMark, path.Dir(at.script), strings.Repeat("../", strings.Count(printed, "/..")))
	case printed == "$(pwd)":
		return "."
	}
	if parameter, ok := part.(*syntax.ParamExp); ok && parameter.Param != nil {
		if variable := variables.Get(parameter.Param.Value); variable.IsSet() {
			return variable.String()
		}
		if parameter.Exp != nil && parameter.Exp.Word != nil {
			return literalParts(parameter.Exp.Word.Parts, variables, at) // ${PYTHON:-python3}
		}
	}
	return unknown
}

// guard protects a file of the base and the links that lead to it. It gives the file, if there is one.
func (t *tracer) guard(file string, as role) (target string, ok bool) {
	mark := func(file string) {
		was := t.rules.roles[file]
		// `python test_sum.py` runs a test, to which more may be added. test.sh is the check itself.
		if was == testFile && namedAsTest(path.Base(file)) && !among(path.Base(file), "test.*sh tests.*sh run[_-]*") {
			return
		}
		if was != scriptFile && was != recipeFile {
			t.rules.roles[file], t.rules.concealed[file] = as, t.hidden
		}
	}
	if target, ok = t.rules.resolve(file, mark); ok && t.rules.files[target].Mode != git.ModeSubmodule {
		mark(target)
	}
	return target, ok
}

// script protects a file that a command executes, and follows it if a shell reads it.
func (t *tracer) script(name string, at place, byShell bool) (exists bool) {
	file := within(at.dir, name)
	if _, exists = t.rules.resolve(file, func(string) {}); !exists {
		return false
	}
	if at.observed && !tooling().MatchString(file) {
		if !t.hidden {
			t.rules.tested[file] = true
		}
		return true
	}
	target, _ := t.guard(file, scriptFile)
	source := text.Decode([]byte(text.Head(t.rules.read(target), 1<<20)))
	firstLine, _, _ := strings.Cut(source, "\n")
	if byShell || path.Ext(file) == ".sh" || strings.HasPrefix(firstLine, "#!") && strings.Contains(firstLine+" ", "sh ") {
		t.shell(source, place{dir: at.dir, script: target})
	}
	return true
}
