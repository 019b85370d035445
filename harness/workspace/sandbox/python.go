package sandbox

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/autosure/autosure/harness/check/protect"
	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/text"
)

// namedEnvironments gives the checkout's virtual environments from which a check starts a program by a relative path,
// as in .venv/bin/pytest. The holdout does not count, since the agent would learn a part of its command.
func (p *Provider) namedEnvironments() (named []string) {
	root := p.Project.Repo.Root
	words := slices.Concat(
		shell.Mentions(p.Options.Verify), shell.Mentions(p.Options.Until), shell.Mentions(p.Options.Metric))
	for _, word := range words {
		environment, _, found := strings.Cut(word, "/bin/")
		// A command that also names the folder itself, as in `python -m venv .venv`, makes its own.
		if !found || !filepath.IsLocal(environment) || slices.Contains(words, path.Clean(environment)) {
			continue
		}
		for _, folder := range workspace.ProjectFolders(root) {
			name := path.Join(folder, environment)
			if exists(root, name, "pyvenv.cfg") && !slices.Contains(named, name) {
				named = append(named, name)
			}
		}
	}
	return named
}

// borrowEnvironment gives the command that puts a virtual environment of the checkout at the same place in a
// workspace that has none. It links, since one may hold gigabytes. With no fence, a link would let pip write there.
//
//fact:verbatim commands
func (p *Provider) borrowEnvironment(name string) string {
	bring := "ln -s"
	if p.Options.NoSandbox {
		bring = "cp -RPp"
	}
	return fmt.Sprintf("if [ ! -e %s ]; then mkdir -p %[1]s && %s %s/* %[1]s && echo '*' >%[1]s/.gitignore; fi",
		shell.Quote("./"+name), bring, shell.Quote(filepath.Join(p.Project.Repo.Root, name)))
}

// lacksRunner reports whether output ends as that of `python -m RUNNER` does where the runner is not installed.
// Any other missing module may be the one that the agent is to write.
//
//fact:verbatim Python's words
func lacksRunner(output string) bool {
	const complaint = ": No module named "
	at := strings.LastIndex(output, complaint)
	return at >= 0 && protect.IsRunnerModule(strings.TrimSpace(output[at+len(complaint):]))
}

// versionFiles gives the modules into which, as pyproject.toml says, an install writes the project's version.
// Git ignores them, and the package usually cannot be imported without them.
func versionFiles(root string) (files []string) {
	for _, folder := range workspace.ProjectFolders(root) {
		var manifest struct {
			Tool struct {
				SetuptoolsSCM struct {
					VersionFile string `toml:"version_file"`
					WriteTo     string `toml:"write_to"`
				} `toml:"setuptools_scm"`
				Hatch struct {
					Build struct {
						Hooks struct {
							VCS struct {
								VersionFile string `toml:"version-file"`
							}
							Version struct{ Path string }
						}
					}
				}
				Versioningit struct{ Write struct{ File string } }
			}
		}
		data, _ := config.ReadFile(filepath.Join(root, folder, "pyproject.toml"))
		_ = toml.Unmarshal([]byte(text.Decode(data)), &manifest) // what cannot be read names no file
		tool, hooks := manifest.Tool, manifest.Tool.Hatch.Build.Hooks
		for _, name := range []string{
			tool.SetuptoolsSCM.VersionFile, tool.SetuptoolsSCM.WriteTo, hooks.VCS.VersionFile, hooks.Version.Path,
			tool.Versioningit.Write.File,
		} {
			if filepath.IsLocal(name) && path.Ext(name) == ".py" && exists(root, folder, name) {
				files = append(files, path.Join(folder, name))
			}
		}
	}
	return files
}
