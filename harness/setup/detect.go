package setup

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/text"
)

// sign is a file, by name or glob, that shows how a project is tested if it matches holds.
type sign struct{ file, holds, command string }

// DetectTests gives the command that the checkout's files suggest for its tests, or "". It runs
// nothing, and no part of the result comes from the files' text.
//
//fact:verbatim commands
func DetectTests(root string) string {
	p := project{root}
	const target = `(?m)^([\w./-]+ +)*test( +[\w./-]+)*\s*:([^=]|$)`
	python := p.first(sign{".venv/pyvenv.cfg", "", ".venv/bin/python"}, sign{"venv/pyvenv.cfg", "", "venv/bin/python"},
		sign{"*", "", "python3"})
	pytest := p.first(sign{"uv.lock", "", "uv run "}, sign{"poetry.lock", "", "poetry run "},
		sign{"pdm.lock", "", "pdm run "}, sign{"*", "", python + " -m "}) + "pytest"
	// A task that the authors wrote comes before their language's habit.
	return p.first(
		sign{"[Mm]akefile", target, "make test"},
		sign{"GNUmakefile", target, "make test"},
		sign{"[Jj]ustfile", `(?m)^@?test(\s+\*\w+|\s+\w+=\S+)*\s*:([^=]|$)`, "just test"},
		sign{"go.mod", "", "go test ./..."},
		sign{"Cargo.toml", "", "cargo test"},
		sign{"package.json", "", p.nodeTests()},
		sign{"deno.json*", "", "deno test"},
		sign{"pytest.ini", "", pytest},
		sign{"conftest.py", "", pytest},
		sign{"*.toml", `\bpytest\b`, pytest},
		sign{"setup.cfg", `\bpytest\b`, pytest},
		sign{"tox.ini", `\bpytest\b`, pytest},
		sign{"requirements*.txt", `\bpytest\b`, pytest},
		sign{"manage.py", "django", python + " manage.py test"},
		sign{"test*.py", `\bunittest\.|from unittest import TestCase`, python + " -m unittest"},
		sign{"tests/test*.py", `\bunittest\.TestCase`, python + " -m unittest discover -s tests"},
		sign{"{test_*,*_test}.py", "", pytest},
		sign{"{test,tests}/{test_*,*_test}.py", "", pytest},
		sign{"{test,tests}/*/{test_*,*_test}.py", "", pytest},
		sign{"mvnw", "", "./mvnw test"},
		sign{"pom.xml", "", "mvn test"},
		sign{"gradlew", "", "./gradlew test"},
		sign{"build.gradle*", "", "gradle test"},
		sign{"mix.exs", "", "mix test"},
		sign{".rspec", "", "bundle exec rspec"},
		sign{"Rakefile", `TestTask|Rails`, "bundle exec rake test"},
		sign{"phpunit.xml*", "", "vendor/bin/phpunit"},
		sign{"*.sln*", "", "dotnet test"},
		sign{"Package.swift", "", "swift test"},
		sign{"build.zig", "", "zig build test"},
		sign{"[Mm]akefile", `(?m)^check\s*:([^=]|$)`, "make check"},
		sign{"test.sh", `^#!.*\bbash\b`, "bash test.sh"},
		sign{"test.sh", "", "sh test.sh"},
	)
}

type project struct{ root string }

func (p project) read(name string) string {
	data, _ := config.ReadFile(filepath.Join(p.root, name)) // what cannot be read shows nothing
	return text.Decode(data)
}

func (p project) first(signs ...sign) string {
	for _, s := range signs {
		names, _ := doublestar.Glob(os.DirFS(p.root), s.file) // the globs are ours
		if s.command != "" && slices.ContainsFunc(names, func(name string) bool {
			return s.holds == "" || regexp.MustCompile(s.holds).MatchString(p.read(name))
		}) {
			return s.command
		}
	}
	return ""
}

//fact:verbatim commands
func (p project) nodeTests() string {
	var manifest struct{ Scripts struct{ Test string } }
	_ = json.Unmarshal([]byte(p.read("package.json")), &manifest)
	if script := manifest.Scripts.Test; script == "" || strings.Contains(script, "no test specified") {
		return ""
	}
	return p.first(sign{"pnpm-lock.yaml", "", "pnpm test"}, sign{"yarn.lock", "", "yarn test"},
		sign{"bun.lock*", "", "bun run test"}, sign{"*", "", "npm test"})
}
