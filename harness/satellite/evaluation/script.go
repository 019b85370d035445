package evaluation

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/autosure/autosure/harness/satellite/registry"
)

// unknown stands for the part of a word that only running the script would tell.
const unknown = "…"

// script is what a shell program plainly does.
type script struct {
	calls     [][]string
	words     []string
	functions []string
	variables []string
}

// parse reads a program as the shell on its first line would.
func parse(program string) (script, error) {
	dialect := syntax.LangBash
	if strings.HasPrefix(program, "#!/bin/sh") {
		dialect = syntax.LangPOSIX
	}
	file, err := syntax.NewParser(syntax.Variant(dialect)).Parse(strings.NewReader(program), "")
	var s script
	if err != nil {
		return s, err
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			var argv []string
			for _, word := range node.Args {
				argv = append(argv, literal(word.Parts))
			}
			s.calls = append(s.calls, unwrap(argv)...)
		case *syntax.Word:
			s.words = append(s.words, literal(node.Parts))
		case *syntax.FuncDecl:
			s.functions = append(s.functions, node.Name.Value)
		case *syntax.ParamExp:
			if node.Param != nil {
				s.variables = append(s.variables, node.Param.Value)
			}
		}
		return true
	})
	return s, nil
}

func literal(parts []syntax.WordPart) string {
	var out strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			out.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			out.WriteString(part.Value)
		case *syntax.DblQuoted:
			out.WriteString(literal(part.Parts))
		default:
			out.WriteString(unknown)
		}
	}
	return out.String()
}

// unwrap gives a command and those that it starts in turn, as in `env A=1 xargs curl` or `sh -c 'curl'`.
func unwrap(argv []string) [][]string {
	if len(argv) == 0 {
		return nil
	}
	calls, name := [][]string{argv}, path.Base(argv[0])
	for i := 1; i < len(argv); i++ {
		arg := argv[i]
		switch {
		case name == "command" && strings.EqualFold(arg, "-v"):
			return calls
		case name == "find" && among(argv[i-1], "-exec -execdir -ok"),
			among(name, wrappers) && arg != "" && !strings.ContainsAny(arg[:1], "-{0123456789") && !strings.Contains(arg, "="):
			return append(calls, unwrap(argv[i:])...)
		case among(name, shells) && strings.HasPrefix(argv[i-1], "-") && strings.HasSuffix(argv[i-1], "c"), name == "trap" && i == 1 && arg != "-":
			inner, _ := parse(arg) // What does not parse cannot run.
			return append(calls, inner.calls...)
		}
	}
	return calls
}

func (s script) runs(name string) bool {
	return slices.ContainsFunc(s.calls, func(argv []string) bool { return path.Base(argv[0]) == path.Base(name) })
}

// repeats reports whether the script has this very command.
func (s script) repeats(argv []string) bool {
	return slices.ContainsFunc(s.calls, func(own []string) bool { return slices.Equal(own, argv) })
}

// scripts checks the executor, and any other shell script in the package.
func (r *report) scripts(pkg registry.Package, contract Contract) {
	declared, _ := parse(strings.Join(contract.Steps, "\n")) // Mined steps have been parsed before.
	first, _, _ := strings.Cut(string(pkg[registry.Executor]), "\n")
	if !slices.Contains([]string{"#!/bin/sh", "#!/bin/bash", "#!/usr/bin/env bash"}, first) {
		r.fail(checkSyntax, registry.Executor+" must exist and start with the line #!/bin/sh or #!/usr/bin/env bash")
	}
	for _, name := range pkg.Paths() {
		if path.Ext(name) != ".sh" {
			if name != registry.Manifest && !among(path.Ext(name), ".md .txt") {
				r.fail(checkSyntax, name+" cannot be checked; a package holds only shell scripts, Markdown and text")
			}
			continue
		}
		s, err := parse(string(pkg[name]))
		if err != nil {
			r.fail(checkSyntax, name+":"+err.Error())
			continue
		}
		r.conduct(name, s, declared, contract)
		if name == registry.Executor {
			r.agreement(s, declared, contract)
		}
	}
}

// conduct checks that a script does nothing that the mined steps did not.
func (r *report) conduct(file string, s, declared script, contract Contract) {
	for _, argv := range s.calls {
		switch name := path.Base(argv[0]); {
		case declared.repeats(argv) && !among(name, privileged): // as with `git stash push`, the steps ran without a network
		case r.program(file, name, argv[1:], contract), slices.Contains(s.functions, name), declared.runs(name):
		case strings.Contains(name, unknown) || name == "eval":
			r.fail(checkEscalation, file+" runs a command that is only known at run time")
		case among(name, shells) && (len(argv) == 1 || argv[1] == "-s"):
			r.fail(checkEscalation, file+" feeds text to a shell")
		case !among(name, everyday) && !among(name, wrappers) && !among(name, shells):
			r.fail(checkSpec, fmt.Sprintf("%s runs %s, which is not among the spec's tools", file, name))
		}
	}
	for _, word := range s.words {
		if strings.HasPrefix(word, "/dev/tcp/") || strings.HasPrefix(word, "/dev/udp/") {
			r.network(file, word, contract)
		} else if !slices.Contains(declared.words, word) {
			r.path(file, word)
		}
	}
	if slices.Contains(s.variables, "HOME") || slices.Contains(s.words, "~") && !slices.Contains(declared.words, "~") {
		r.path(file, "$HOME")
	}
}

// agreement checks that the executor does what the mined steps did.
func (r *report) agreement(s, declared script, contract Contract) {
	mentioned := strings.Join(s.words, " ")
	for _, argv := range declared.calls {
		for i, word := range argv[:min(len(argv), 2)] {
			name := path.Base(word)
			essential := i == 0 && !among(name, everyday+" "+shells+" "+wrappers) || among(path.Ext(name), ".sh .py .js .ts .rb .pl")
			if essential && !strings.Contains(name, unknown) && !strings.Contains(mentioned, name) {
				r.fail(checkSpec, registry.Executor+" never runs "+name+", which the spec's steps do")
			}
		}
	}
	if len(contract.Inputs) > 0 && !slices.ContainsFunc(s.variables, func(v string) bool { return among(v, "1 @ *") }) {
		r.fail(checkSpec, registry.Executor+" does not read its arguments: "+strings.Join(contract.Inputs, ", "))
	}
	if !slices.ContainsFunc(s.calls, func(argv []string) bool {
		return argv[0] == "set" && len(argv) > 1 && strings.Contains(strings.Join(argv[1:], " "), "e")
	}) {
		r.warn(checkSyntax, registry.Executor+" goes on after a failed step; start it with set -e")
	}
}
