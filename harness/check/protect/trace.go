package protect

import (
	"fmt"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/text"
)

// rootMark stands for the repository's root at the start of a path.
const rootMark = "/\x02"

// tooling finds the names that people give to a check's helpers.
var tooling = text.LazyRegexp(`(?i)(?:^|[/_.-])(?:tests?|checks?|verify|validate|lint|bench|benchmarks?|ci|` +
	`eval|evaluat(?:e|or|ion)|scorer?|grader?|judge|harness|measure|metrics?|assert|helpers?|hack)(?:$|[/_.-])`)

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
	file, err := shell.Parse(source)
	if err != nil || !t.first(source, at) {
		return // the run reports a command that sh cannot read
	}
	var observedUntil uint
	start, variables := at.dir, map[string]string{"PWD": "."}
	value := valuer(variables, at.script)
	for node, words := range shell.Walk(file, value) {
		if observes(node, t.measuring) {
			observedUntil = max(observedUntil, node.End().Offset())
		}
		if assign, ok := node.(*syntax.Assign); ok && assign.Name != nil && assign.Value != nil {
			variables[assign.Name.Value] = value(assign.Value)
		}
		if words == nil {
			continue
		}
		if len(words) == 2 && among(words[0], "cd pushd") && !strings.Contains(words[1], shell.Unknown) {
			at.dir = locate(at.dir, words[1])
			continue
		}
		here := at
		here.observed = at.script != "" && node.Pos().Offset() < observedUntil
		t.command(words, here)
		if at.dir != start {
			here.dir = start // the cd may have been in a subshell or an untaken branch
			t.command(words, here)
		}
	}
}

// locate joins a path to a folder, unless it starts at the repository's root or outside it.
func locate(dir, file string) string {
	if rooted, ok := strings.CutPrefix(file, rootMark); ok {
		return path.Join(".", rooted)
	}
	if path.IsAbs(file) {
		return file
	}
	return path.Join(dir, file)
}

// valuer gives the values of a script's words, as far as plain assignments and the usual idioms for
// "this script's folder" and "the repository's root" tell them.
func valuer(variables map[string]string, script string) shell.Valuer {
	var value shell.Valuer
	expanded := shell.Expanding(func(part syntax.WordPart) string {
		switch source := shell.Source(part); {
		case strings.Contains(source, "--show-toplevel"):
			return rootMark
		case strings.Contains(source, "dirname") || source == "${0%/*}":
			return path.Join(rootMark, path.Dir(script), strings.Repeat("../", strings.Count(source, "/..")))
		case source == "$(pwd)":
			return "."
		}
		if parameter, ok := part.(*syntax.ParamExp); ok && parameter.Param != nil {
			if assigned, ok := variables[parameter.Param.Value]; ok {
				return assigned
			}
			if parameter.Exp != nil && parameter.Exp.Word != nil {
				return value(parameter.Exp.Word) // ${PYTHON:-python3}
			}
		}
		return shell.Unknown
	})
	// A few lines of a=$a$a would otherwise fill the memory.
	value = func(word *syntax.Word) string { return text.Head(expanded(word), 1<<16) }
	return value
}

// guard protects a file of the base and the links that lead to it. It gives the file, if there is one.
func (t *tracer) guard(file string, as Role) (target string, ok bool) {
	mark := func(file string) {
		was := t.rules.roles[file]
		// `python test_sum.py` runs a test, while test.sh is the check itself.
		if was == Test && namedAsTest(path.Base(file)) && !among(path.Base(file), "test.*sh tests.*sh run[_-]*") {
			return
		}
		if was != Script && was != Recipe {
			t.rules.roles[file], t.rules.concealed[file] = as, t.hidden
		}
	}
	target, ok = t.rules.resolve(file, mark)
	if ok && t.rules.files[target].Mode != git.ModeSubmodule {
		mark(target)
	}
	return target, ok
}

// script protects a file that a command executes, and follows it if a shell reads it.
func (t *tracer) script(name string, at place, byShell bool) (exists bool) {
	file := locate(at.dir, name)
	_, exists = t.rules.resolve(file, func(string) {})
	if !exists {
		return false
	}
	if at.observed && !tooling().MatchString(file) {
		if !t.hidden {
			t.rules.tested[file] = true
		}
		return true
	}
	target, _ := t.guard(file, Script)
	source := text.Decode([]byte(text.Head(t.rules.read(target), 1<<20)))
	firstLine, _, _ := strings.Cut(source, "\n")
	if byShell || path.Ext(file) == ".sh" ||
		strings.HasPrefix(firstLine, "#!") && strings.Contains(firstLine+" ", "sh ") {
		t.shell(source, place{dir: at.dir, script: target})
	}
	return true
}
