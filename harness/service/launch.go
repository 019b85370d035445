package service

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// Launch is how a service starts the watcher. It holds no secret.
type Launch struct {
	Program, Checkout, KeyFile string
	// Environment starts with PATH.
	Environment []Variable
}

// Variable is one entry of an environment.
type Variable struct{ Name, Value string }

// KeyFile is the shell file from which every service takes keys and other variables when it starts.
func KeyFile() string { return filepath.Join(filepath.Dir(config.UserFile()), "service.env") }

// Here gives the launch that finds the programs and folders which this process finds.
func Here(checkout string) (Launch, error) {
	program, err := ownProgram()
	launch := Launch{Program: program, Checkout: checkout, KeyFile: KeyFile(),
		Environment: []Variable{{"PATH", searchPath(program)}}}
	for _, name := range []string{"LANG", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"} {
		if value := os.Getenv(name); value != "" {
			launch.Environment = append(launch.Environment, Variable{name, value})
		}
	}
	forAgents, _ := agentEnvironment()
	launch.Environment = append(launch.Environment, forAgents...)
	return launch, err
}

// Finds reports whether the launch's PATH holds a program.
func (l Launch) Finds(program string) bool {
	return len(l.Environment) > 0 &&
		slices.ContainsFunc(filepath.SplitList(l.Environment[0].Value), func(dir string) bool {
			_, err := exec.LookPath(filepath.Join(dir, program))
			return err == nil
		})
}

// ownProgram prefers the name on PATH, which stays when a package manager moves the file behind it.
func ownProgram() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("cannot tell where autosure is installed: %w", err)
	}
	if named, err := exec.LookPath("autosure"); err == nil && filepath.IsAbs(named) {
		a, _ := os.Stat(named)
		if b, err := os.Stat(program); err == nil && os.SameFile(a, b) {
			return named, nil
		}
	}
	return program, nil
}

// searchPath is PATH without relative entries, through which a repository could supply a program.
func searchPath(program string) string {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	// Some Node version managers give each shell a link that is gone after a restart.
	for _, name := range append(agent.Names(), "node") {
		if found, err := exec.LookPath(name); err == nil {
			if dir, err := filepath.EvalSymlinks(filepath.Dir(found)); err == nil {
				dirs = append(dirs, dir)
			}
		}
	}
	var kept []string
	for _, dir := range append(dirs, filepath.Dir(program), "/usr/local/bin", "/usr/bin", "/bin") {
		if filepath.IsAbs(dir) && !strings.Contains(dir, ":") && !slices.Contains(kept, dir) {
			kept = append(kept, dir)
		}
	}
	return strings.Join(kept, ":")
}

// unit is what the templates of both service managers are filled with.
type unit struct {
	Name, Log   string
	Command     []string
	Environment []Variable
}

// quoted gives the launch with each word of its command, and each value, quoted for one format.
// The shell in front reads the key file, and lets the program lie at a path that systemd would refuse.
func (l Launch) quoted(name string, word, value func(string) string) (unit, error) {
	const script = `set -a; if [ -r "$1" ]; then . "$1"; fi; shift; exec "$@"`
	u := unit{Name: name}
	texts := []string{"/bin/sh", "-c", script, "autosure", l.KeyFile, l.Program, "-C", l.Checkout, "watch"}
	for _, text := range texts {
		u.Command = append(u.Command, word(text))
	}
	for _, variable := range l.Environment {
		texts = append(texts, variable.Value)
		u.Environment = append(u.Environment, Variable{variable.Name, value(variable.Value)})
	}
	for _, text := range texts {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return u, fault.Usage("a service's file cannot hold {1}, which has a control character or is not UTF-8; "+
				"rename it", fact.Quoted(text))
		}
	}
	return u, nil
}
