package agent

// This file has the helpers with which adapters find out how the owner has set an agent up.

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/state/text"
)

// homePath gives the folder that an environment variable names, or else a path below the home folder.
func homePath(variable string, fallback ...string) string {
	if dir := os.Getenv(variable); dir != "" {
		absolute, _ := filepath.Abs(dir) // fails only without a current folder
		return absolute
	}
	home, _ := os.UserHomeDir() // without a home the CLI has no state to find either
	return filepath.Join(append([]string{"/", home}, fallback...)...)
}

// under gives the paths of names in a folder.
func under(dir string, names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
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

// readText gives nothing for a file that cannot be read, and for a relative path, which is what a
// file in a checkout has when there is no checkout.
func readText(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(path) {
		return ""
	}
	data, _ := os.ReadFile(path)
	return text.Decode(data)
}

func readLine(path, prefix string) string {
	return strings.TrimSpace(strings.TrimPrefix(readText(path), prefix))
}

// readJSON reads settings files, which may have comments. What a later file sets replaces the earlier
// value. A missing or broken file sets nothing: the CLI reports it.
func readJSON[T any](paths ...string) T {
	var value T
	for _, path := range paths {
		if data, err := hujson.Standardize([]byte(readText(path) + "\n")); err == nil {
			_ = json.Unmarshal(data, &value)
		}
	}
	return value
}

// option gives a flag with its value, or nothing if the value is empty.
func option(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag, value}
}

// repeated gives the flag once for each value.
func repeated(flag string, values []string) []string {
	var args []string
	for _, value := range values {
		args = append(args, flag, value)
	}
	return args
}

// gives reports whether the user's own arguments hold one of the flags, or set one of the keys.
func (o Options) gives(flags ...string) bool {
	return slices.ContainsFunc(o.Args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(flags, name)
	})
}

// unlessGiven is option for a flag that the user may pass themselves, also under one of its other
// names. Theirs then takes its place, because most CLIs refuse a flag that comes twice.
func (o Options) unlessGiven(flag, value string, aliases ...string) []string {
	if o.gives(append(aliases, flag)...) {
		return nil
	}
	return option(flag, value)
}

// fromCheckout gives what a path in a setting means for a CLI that starts in the checkout.
func fromCheckout(checkout, path string) string {
	if below, ok := strings.CutPrefix(path, "~/"); ok {
		return homePath("", below)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(checkout, path)
}

// extraDirs gives the folders outside the workspace that the agent may write. A CLI's own sandbox also
// has to admit the tools' caches, as autosure's fence does.
func (o Options) extraDirs() []string {
	if o.Fenced {
		return folders(o.Writable)
	}
	return folders(slices.Concat(o.Writable, process.ToolCaches()))
}

// folders keeps the paths that are folders now.
func folders(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.IsDir()
	})
}

// keychains is where the CLIs keep their logins on macOS. A renewed login replaces the old one for good,
// so a CLI that cannot save it logs its owner out.
func keychains() []string {
	if runtime.GOOS != "darwin" {
		return nil
	}
	return []string{homePath("", "Library", "Keychains")}
}
