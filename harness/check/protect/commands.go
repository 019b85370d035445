package protect

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/shell"
)

const interpreters = "python python[23]* pypy* node nodejs tsx ts-node ruby perl php lua luajit rscript julia " +
	"elixir pwsh tclsh expect awk gawk java"

// recipesOf names the files in which a task runner looks for its tasks.
func recipesOf(program string) []string {
	switch program {
	case "make", "gmake":
		return []string{"GNUmakefile", "makefile", "Makefile"}
	case "just":
		return []string{"justfile", "Justfile", ".justfile"}
	case "task":
		return []string{"Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml", "Taskfile.dist.yml"}
	case "rake":
		return []string{"rakefile", "Rakefile", "rakefile.rb", "Rakefile.rb"}
	case "mage":
		return []string{"magefile.go"}
	case "invoke", "inv":
		return []string{"tasks.py"}
	}
	return nil
}

// command finds what one simple command runs.
func (t *tracer) command(words []string, at place) {
	if len(words) == 0 {
		return
	}
	if strings.Contains(words[0], "/") {
		t.script(words[0], at, false)
	}
	program, args := strings.ToLower(path.Base(words[0])), words[1:]
	switch {
	case among(program, ". source") && len(args) > 0:
		at.observed = at.script != "" // a test script sources the library that it tests
		t.script(args[0], at, true)
	case shell.IsShell(program):
		t.interpreter(args, at, true)
	case isInterpreter(program), program == shell.Unknown:
		t.interpreter(args, at, false)
	case among(program, "npm pnpm yarn bun"):
		t.npm(args, at)
	case program == "hyperfine":
		// It times the program under test, which is the agent's to change.
	case recipesOf(program) != nil:
		t.recipes(program, args, at)
	case shell.KindOf(program) != 0:
		t.wrapped(program, args, at)
	}
}

func isInterpreter(program string) bool {
	return among(program, interpreters) || strings.HasPrefix(program, "python")
}

func (t *tracer) wrapped(program string, args []string, at place) {
	if among(program, "go deno") && (len(args) == 0 || args[0] != "run") {
		return
	}
	at.observed = at.observed || at.script != "" && among(program, "time perf valgrind")
	for i, arg := range args {
		name := path.Base(arg)
		isRunner := among(name, "npm pnpm yarn bun pytest jest vitest mocha rspec")
		if isRunner || shell.IsShell(name) || isInterpreter(name) || recipesOf(name) != nil {
			t.command(args[i:], at)
			return
		}
		if t.script(arg, at, false) {
			return
		}
	}
}

// interpreter protects the first file among the arguments. Later ones are the script's input.
func (t *tracer) interpreter(args []string, at place, isShell bool) {
	for i, arg := range args {
		switch {
		case isShell && among(arg, "-c -*c") && !strings.HasPrefix(arg, "--") && i+1 < len(args):
			t.shell(args[i+1], at)
			return
		case isShell && arg == "-n", !isShell && among(arg, "-c -e -p --eval --check --test -l"):
			return // these only read the files that follow
		case arg == "-m" && i+1 < len(args):
			module := strings.ReplaceAll(args[i+1], ".", "/")
			if !t.script(module+".py", at, false) && !t.script(module+"/__main__.py", at, false) &&
				shell.KindOf(module) != 0 {
				t.wrapped(module, args[i+2:], at)
			}
			return
		case strings.HasPrefix(arg, "-"):
		case t.script(arg, at, isShell) && (i == 0 || !among(args[i-1], "-r --require --import")):
			return
		case i == 0 || !strings.HasPrefix(args[i-1], "-"):
			return // a script that the base does not have
		}
	}
}

// option gives the value of one of the space-separated options, and the other arguments.
func option(args []string, names string) (value string, rest []string) {
	for i, arg := range args {
		if name, value, ok := strings.Cut(arg, "="); ok && among(name, names) {
			return value, slices.Concat(args[:i], args[i+1:])
		}
		if among(arg, names) && i+1 < len(args) {
			return args[i+1], slices.Concat(args[:i], args[i+2:])
		}
	}
	return "", args
}

// npm follows the scripts that a package manager runs, with their pre and post hooks.
func (t *tracer) npm(args []string, at place) {
	t.rules.usesNPM = true
	dir, args := option(args, "--prefix -C --dir --cwd")
	at = place{dir: locate(at.dir, dir)}
	var scripts map[string]string
	// the manager reports a broken one
	_ = json.Unmarshal(manifest(t.rules.read(path.Join(at.dir, "package.json")))["scripts"], &scripts)
	for i, arg := range args {
		if among(arg, "exec dlx x") {
			t.wrapped(arg, args[i+1:], at)
			return
		}
		if among(arg, "t tst") {
			arg = "test"
		}
		if _, ok := scripts[arg]; ok {
			for _, name := range []string{"pre" + arg, arg, "post" + arg} {
				t.shell(scripts[name], at)
			}
			return
		}
		if arg == "test" || t.script(arg, at, false) {
			return
		}
	}
}
