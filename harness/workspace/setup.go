package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/shell"
)

// installer is a lock file, the folder that its tool fills, and the command that does so without changing the lock.
type installer struct{ lock, folder, command string }

//fact:verbatim commands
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

// IsInstalled reports whether an ignored folder is a Python or conda environment, or is named as one that a package
// manager fills.
func IsInstalled(folder string) bool {
	return slices.ContainsFunc(installers(), func(tool installer) bool {
		top, _, _ := strings.Cut(tool.folder, "/")
		return filepath.Base(folder) == top || strings.HasSuffix(folder, "/"+tool.folder)
	}) || exists(folder, "pyvenv.cfg") || exists(folder, "conda-meta")
}

// ProjectFolders gives the top of the checkout and the visible folders directly in it, such as a frontend.
func ProjectFolders(checkout string) []string {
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

// DetectSetup gives the commands that install what the checkout has installed from its lock files.
//
//fact:verbatim commands
func DetectSetup(checkout string) (commands []string) {
	for _, folder := range ProjectFolders(checkout) {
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
	return commands
}
