package agent

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/text"
)

// product is an agent CLI that autosure knows by name. The name is also its program's.
type product struct {
	name, npmPackage string
	adapt            func(program string, options Options) adapter
}

// products are in the order of preference.
func products() []product {
	return []product{
		{"claude", "@anthropic-ai/claude-code", newClaude},
		{"codex", "@openai/codex", newCodex},
		{"openclaw", "openclaw", newOpenClaw},
		{"opencode", "opencode-ai", newOpenCode},
		{"gemini", "@google/gemini-cli", newGemini},
	}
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
			return nil, fault.Usage("no coding agent is on PATH: install one of " + strings.Join(Names(), ", ") +
				", or name any program with --agent-cmd")
		}
		name = installed[0]
	}
	for _, p := range products() {
		if p.name != text.Fold(name) {
			continue
		}
		program, err := exec.LookPath(p.name)
		if err != nil {
			return nil, fault.Usage(fmt.Sprintf("the agent %s is not on PATH: install it with `npm install -g %s`, or choose another with --agent",
				p.name, p.npmPackage))
		}
		return runner{p.adapt(program, options)}, nil
	}
	return nil, fault.Usage(fmt.Sprintf("unknown agent %q: use %s or acp:COMMAND, or name any program with --agent-cmd",
		name, strings.Join(Names(), ", ")))
}

// homePath gives the folder that an environment variable names, or else a path below the home folder.
func homePath(variable string, fallback ...string) string {
	if dir := os.Getenv(variable); dir != "" {
		return dir
	}
	home, _ := os.UserHomeDir() // without a home the CLI has no state to find either
	return filepath.Join(append([]string{"/", home}, fallback...)...)
}

// firstSet gives the first of the environment variables that has a value.
func firstSet(variables ...string) string {
	for _, variable := range variables {
		if os.Getenv(variable) != "" {
			return variable
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// option gives a flag with its value, or nothing if the value is empty.
func option(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag, value}
}

// extraDirs gives the flag once for each folder outside the workspace that the agent may write.
// A CLI's own sandbox also has to admit the build caches, as autosure's fence does.
func (o Options) extraDirs(flag string) []string {
	dirs := o.Writable
	if cache, err := os.UserCacheDir(); err == nil && !o.Fenced {
		dirs = append(slices.Clip(dirs), cache)
	}
	var args []string
	for _, dir := range dirs {
		if exists(dir) {
			args = append(args, flag, dir)
		}
	}
	return args
}
