package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/autosure/autosure/harness/shell"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/fspath"
)

// installer is a lock file, the folder that its tool fills, and the command that does so without changing the lock.
type installer struct{ lock, folder, command string }

func installers() []installer {
	return []installer{
		{"pnpm-lock.yaml", "node_modules", "pnpm install --frozen-lockfile"},
		{"bun.lock", "node_modules", "bun install --frozen-lockfile"},
		{"bun.lockb", "node_modules", "bun install --frozen-lockfile"},
		{"yarn.lock", "node_modules", "yarn install --frozen-lockfile"},
		{"package-lock.json", "node_modules", "npm ci"},
		{"npm-shrinkwrap.json", "node_modules", "npm ci"},
		{"uv.lock", ".venv", "uv sync --frozen"},
		{"poetry.lock", ".venv", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction"},
		{"pdm.lock", ".venv", "pdm sync"},
		{"Pipfile.lock", ".venv", "PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev"},
		{"pixi.lock", ".pixi", "pixi install --frozen"},
		{"composer.lock", "vendor/composer", "composer install --no-interaction"},
		{"Gemfile.lock", "vendor/bundle", "bundle config set --local path vendor/bundle && bundle install"},
		{"mix.lock", "deps", "mix deps.get"},
	}
}

// projectFolders gives the top of the checkout and the visible folders directly in it, such as a frontend.
func projectFolders(checkout string) []string {
	folders := []string{"."}
	entries, _ := os.ReadDir(checkout)
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() && name[0] != '.' && name != "node_modules" && name != "vendor" &&
			!exists(checkout, name, ".git") {
			folders = append(folders, name)
		}
	}
	return folders
}

// DetectSetup gives the command that installs what the checkout has installed from its lock files, or "".
func DetectSetup(checkout string) string {
	var commands []string
	for _, folder := range projectFolders(checkout) {
		filled := map[string]bool{}
		for _, tool := range installers() {
			if filled[tool.folder] || !exists(checkout, folder, tool.lock) || !exists(checkout, folder, tool.folder) {
				continue
			}
			filled[tool.folder] = true
			if tool.lock == "yarn.lock" && exists(checkout, folder, ".yarnrc.yml") {
				tool.command = "yarn install --immutable"
			}
			if folder != "." {
				// The folder may be ignored, and so absent from the workspace.
				quoted := shell.SingleQuoted("./" + folder)
				tool.command = fmt.Sprintf("if [ -d %s ]; then (cd %[1]s && %s); fi", quoted, tool.command)
			}
			commands = append(commands, tool.command)
		}
	}
	return strings.Join(commands, " && ")
}

// Missing lists the dependency folders and settings files that the checkout has and the workspace lacks.
func Missing(checkout, workspace string) (paths []string) {
	usual := []string{"node_modules", ".venv", "venv", ".pixi", "vendor", "deps", ".bundle",
		".env", ".env.local", ".env.test", ".env.test.local", ".env.development", ".npmrc", "local.properties"}
	for _, folder := range projectFolders(checkout) {
		for _, name := range usual {
			if exists(checkout, folder, name) && exists(workspace, folder) && !exists(workspace, folder, name) {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
	}
	return paths
}

// Misdirected fails if checks run in the workspace with env would load the checkout's code instead of the workspace's.
func Misdirected(checkout, workspace string, env []string) error {
	if checkout == workspace {
		return nil
	}
	vars := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		vars[name] = value
	}
	for _, name := range []string{"PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB", "GOWORK"} {
		for _, path := range filepath.SplitList(vars[name]) {
			if inner, ok := projectCode(checkout, workspace, path); ok {
				return fault.Usage(fmt.Sprintf("%s names %s, "+
					"so checks would test the checkout instead of the agent's work; "+
					"unset it, or give it the relative path %s", name, path, inner))
			}
		}
	}
	return editableInstall(checkout, workspace, vars)
}

// projectCode reports whether path lies in the checkout, and is something that the workspace has its own version of.
func projectCode(checkout, workspace, path string) (inner string, ok bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	inner, inside := fspath.Rel(fspath.Real(path), fspath.Real(checkout))
	installed := strings.Contains(inner, "site-packages") || strings.Contains(inner, "node_modules")
	return inner, inside && !installed && exists(workspace, inner)
}
