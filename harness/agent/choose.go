package agent

import (
	"os/exec"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// product is an agent CLI that autosure knows by name. The name is also its program's.
type product struct {
	name, npmPackage string
	// oldest is the oldest version on which the contract suite has been seen to hold.
	oldest   string
	settings settings
	// instructions are the other files and folders that it reads from a project.
	instructions []string
	adapt        func(program string, options Options) adapter
}

// products are in the order of preference.
func products() []product {
	return []product{claudeProduct(), codexProduct(), openclawProduct(), opencodeProduct(), geminiProduct()}
}

// Names lists the agents that are known by name, in the order of preference.
func Names() []string {
	var names []string
	for _, p := range products() {
		names = append(names, p.name)
	}
	return names
}

// Installed lists those of Names whose program is on PATH.
func Installed() []string {
	return slices.DeleteFunc(Names(), func(name string) bool {
		_, err := exec.LookPath(name)
		return err != nil
	})
}

// New finds the agent's program without starting it. Every error is a usage error.
func New(options Options) (Agent, error) {
	name := strings.TrimSpace(options.Name)
	switch {
	case options.Command != "":
		return newCommand(options)
	case strings.HasPrefix(strings.ToLower(name), acpPrefix):
		return newACP(name[len(acpPrefix):], options)
	case name == "":
		installed := Installed()
		if len(installed) == 0 {
			return nil, fault.Usage("no coding agent is on PATH: install one of {1}, "+
				"or name any program with --agent-cmd", strings.Join(Names(), ", "))
		}
		name = installed[0]
	}
	for _, p := range products() {
		if p.name != text.Fold(name) {
			continue
		}
		program, err := exec.LookPath(p.name)
		if err != nil {
			return nil, fault.Usage("the agent {1} is not on PATH: install it with `npm install -g {2}`, "+
				"or choose another with --agent", p.name, p.npmPackage)
		}
		return runner{adapter: p.adapt(program, options), product: p, program: program, options: options}, nil
	}
	return nil, fault.Usage("unknown agent {1}: use {2} or acp:COMMAND, or name any program with --agent-cmd",
		fact.Quoted(name), strings.Join(Names(), ", "))
}
