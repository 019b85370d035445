package evaluation

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state/fact"
)

// script is what a shell program plainly does.
type script struct{ shell.Script }

// parse reads a program as the shell on its first line would.
func parse(program string) (script, error) {
	dialect := syntax.LangBash
	if strings.HasPrefix(program, "#!/bin/sh") {
		dialect = syntax.LangPOSIX
	}
	file, err := shell.Parse(program, syntax.Variant(dialect))
	if err != nil {
		return script{}, err
	}
	return script{shell.Inspect(file, shell.Value)}, nil
}

func (s script) runs(name string) bool {
	return slices.ContainsFunc(s.Calls, func(call shell.Call) bool { return call.Program() == path.Base(name) })
}

// repeats reports whether the script has this very command.
func (s script) repeats(call shell.Call) bool {
	return slices.ContainsFunc(s.Calls, func(own shell.Call) bool { return slices.Equal(own, call) })
}

// needsNoDeclaring reports whether any skill may use a program.
func needsNoDeclaring(name string) bool {
	return shell.Among(name, everyday) || shell.IsShell(name) || shell.KindOf(name) == shell.Plain
}

// scripts checks the executor, and any other shell script in the package.
func (r *report) scripts(pkg registry.Package, contract Contract) {
	declared, _ := parse(strings.Join(contract.Steps, "\n")) // Mined steps have been parsed before.
	first, _, _ := strings.Cut(string(pkg[registry.Executor]), "\n")
	if !slices.Contains([]string{"#!/bin/sh", "#!/bin/bash", "#!/usr/bin/env bash"}, first) {
		r.fail(checkSyntax, fact.Of("{1} must exist and start with the line #!/bin/sh or #!/usr/bin/env bash",
			registry.Executor))
	}
	for _, name := range pkg.Paths() {
		if path.Ext(name) != ".sh" {
			if name != registry.Manifest && !shell.Among(path.Ext(name), ".md .txt") {
				r.fail(checkSyntax, fact.Of("{1} cannot be checked; a package holds only shell scripts, "+
					"Markdown and text", name))
			}
			continue
		}
		s, err := parse(string(pkg[name]))
		if err != nil {
			r.fail(checkSyntax, fact.Of("{1}:{2}", name, fact.OfError(err)))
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
	for _, argv := range s.Calls {
		name := path.Base(argv[0])
		switch {
		// as with `git stash push`, the steps ran without a network
		case declared.repeats(argv) && !shell.Among(name, privileged):
		case r.program(file, name, argv[1:], contract), slices.Contains(s.Functions, name), declared.runs(name):
		case strings.Contains(name, shell.Unknown) || name == "eval":
			r.fail(checkEscalation, fact.Of("{1} runs a command that is only known at run time", file))
		case shell.IsShell(name) && (len(argv) == 1 || argv[1] == "-s"):
			r.fail(checkEscalation, fact.Of("{1} feeds text to a shell", file))
		case !needsNoDeclaring(name):
			r.fail(checkSpec, fact.Of("{1} runs {2}, which is not among the spec's tools", file, name))
		}
	}
	for _, word := range s.Words {
		if strings.HasPrefix(word, "/dev/tcp/") || strings.HasPrefix(word, "/dev/udp/") {
			r.network(file, word, contract)
		} else if !slices.Contains(declared.Words, word) {
			r.path(file, word)
		}
	}
	if slices.Contains(s.Variables, "HOME") || slices.Contains(s.Words, "~") && !slices.Contains(declared.Words, "~") {
		r.path(file, "$HOME")
	}
}

// agreement checks that the executor does what the mined steps did.
func (r *report) agreement(s, declared script, contract Contract) {
	mentioned := strings.Join(s.Words, " ")
	for _, argv := range declared.Calls {
		for i, word := range argv[:min(len(argv), 2)] {
			name := path.Base(word)
			essential := i == 0 && !needsNoDeclaring(name) || shell.Among(path.Ext(name), ".sh .py .js .ts .rb .pl")
			if essential && !strings.Contains(name, shell.Unknown) && !strings.Contains(mentioned, name) {
				r.fail(checkSpec, fact.Of("{1} never runs {2}, which the spec's steps do", registry.Executor, name))
			}
		}
	}
	readsArguments := slices.ContainsFunc(s.Variables, func(v string) bool { return shell.Among(v, "1 @ *") })
	if len(contract.Inputs) > 0 && !readsArguments {
		r.fail(checkSpec, fact.Of("{1} does not read its arguments: {2}",
			registry.Executor, strings.Join(contract.Inputs, ", ")))
	}
	if !slices.ContainsFunc(s.Calls, func(argv shell.Call) bool {
		return argv[0] == "set" && len(argv) > 1 && strings.Contains(strings.Join(argv[1:], " "), "e")
	}) {
		r.warn(checkSyntax, fact.Of("{1} goes on after a failed step; start it with set -e", registry.Executor))
	}
}
