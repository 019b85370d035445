package protect

import (
	"path"
	"strings"

	"github.com/autosure/autosure/state/text"
)

// Role is what a file is to the checks.
type Role string

// The roles of check files.
const (
	ordinary  Role = ""
	Test      Role = "test"
	Benchmark Role = "benchmark"
	Fixture   Role = "fixture"
	// Script is run by a check's command, and Recipe says what a task runner runs for one.
	Script Role = "script"
	Recipe Role = "recipe"
	// Runner configures the test runner.
	Runner Role = "runner"
	CI     Role = "ci"
	// Settings is the part of a manifest that steers the checks, and InlineTests the test modules of a source file.
	Settings    Role = "settings"
	InlineTests Role = "inline tests"
)

// Steers reports whether a file decides how the tests are run, and is not itself one.
func (r Role) Steers() bool {
	return r == Script || r == Recipe || r == Runner || r == CI || r == Settings
}

var (
	codeExtension = text.LazyRegexp(`^\.(go|py|[cm]?[jt]sx?|rb|rs|java|kts?|scala|groovy|clj[sc]?|` +
		`cs|fs|vb|swift|mm?|c|cc|cpp|cxx|cu|h|hpp|php|exs?|erl|hs|ml|dart|lua|jl|r|pl|t|zig|nim|` +
		`sh|bash|bats|ps1|sol|feature|robot|sql)$`)
	testStem = text.LazyRegexp(`(?i:^test[_-]|[._-](?:tests?|unittest)$|[.-](?:spec|cy)$|^tests?$)` +
		`|(?:Tests?|TestCase|[a-z0-9]IT)$|^Test[A-Z]|_SUITE$`)
	benchmarkStem = text.LazyRegexp(`(?i:^bench(?:mark)?s?(?:$|[_-])|[._-]bench(?:mark)?s?$)|[a-z0-9]Benchmarks?$`)
)

// conventionalRole names a file by the conventions of its ecosystem.
func conventionalRole(file string) Role {
	dir, name := path.Split(file)
	extension := strings.ToLower(path.Ext(name))
	folder := folderRole(dir)
	switch {
	case folder == Fixture, among(extension, ".snap .golden .txtar .ambr"):
		return Fixture
	case among(extension, ".md .rst") && (folder != Test || strings.HasPrefix(strings.ToLower(name), "readme")):
		return ordinary
	case namedAsTest(name):
		return Test
	case folder == Benchmark:
		return Benchmark
	case folder == Test && codeExtension().MatchString(extension):
		return Test
	case folder == Test:
		return Fixture
	case strings.Contains(strings.ToLower(name), "bench") && codeExtension().MatchString(extension) &&
		benchmarkStem().MatchString(stem(name)):
		return Benchmark
	case strings.Contains("/"+dir, "/spec/") && codeExtension().MatchString(extension) && extension != ".go":
		return Test
	}
	return ordinary
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

func namedAsTest(name string) bool {
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".go":
		return strings.HasSuffix(name, "_test.go")
	case ".bats", ".t", ".feature", ".robot":
		return true
	default:
		lower := strings.ToLower(name)
		hinted := strings.Contains(lower, "test") || strings.Contains(lower, "spec") || strings.Contains(name, "IT") ||
			strings.Contains(lower, ".cy.")
		return hinted && codeExtension().MatchString(extension) &&
			(testStem().MatchString(stem(name)) ||
				among(name, "*_spec.rb *_spec.lua *Spec.scala *Spec.groovy *Spec.hs"))
	}
}

func folderRole(dir string) Role {
	found := ordinary
	for folder := range strings.SplitSeq(dir, "/") {
		switch strings.ToLower(folder) {
		case "testdata", "test_data", "test-data", "fixtures", "__fixtures__", "__snapshots__", "golden", "goldens":
			return Fixture
		case "bench", "benches", "benchmark", "benchmarks", "jmh":
			found = Benchmark
		case "test", "tests", "__tests__", "__mocks__", "e2e", "cypress", "testsuite", "unittests", "androidtest",
			"integration_test":
			found = Test
		default:
			if strings.HasSuffix(folder, "Tests") || strings.HasSuffix(folder, "_tests") ||
				strings.HasSuffix(folder, "-tests") {
				found = Test
			}
		}
	}
	return found
}

// The files that configure CI or a test runner, as patterns for among.
const (
	ciAtRoot = `.ci .circleci .buildkite .woodpecker .woodpecker.y*ml .gitlab-ci.y*ml .travis.yml .drone.yml .cirrus.yml
		jenkinsfile azure-pipelines.y*ml bitbucket-pipelines.yml appveyor.yml .appveyor.yml .pre-commit-config.yaml`
	runnerNames = `conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py .coveragerc
		sitecustomize.py usercustomize.py jest.config.* jest.setup.* vitest.config.* vitest.workspace.* vitest.setup.*
		.mocharc* karma.conf.* playwright.config.* cypress.config.* ava.config.* .nycrc* .c8rc* .taprc jasmine.json
		bunfig.toml phpunit.xml* phpunit.dist.xml .rspec nextest.toml junit-platform.properties testng.xml
		*.runsettings ctestcustom.cmake .cargo entry_points.txt`
	// The Python files among these would be imported in place of the runner itself.
	runnerPaths = `pytest.py unittest.py pytest pytest/__*__.py unittest unittest/__*__.py
		_pytest.py _pytest _pytest/__*__.py .mvn/maven.config`
)

var ciFolders = globs{".github/workflows", ".github/actions", ".gitea/workflows", ".forgejo/workflows", ".gitlab/ci"}

// IsRunnerModule reports whether a top-level Python module is a test runner, which a round may not supply.
func IsRunnerModule(name string) bool { return among(name+".py", runnerPaths) }

// standingRole names the files that configure a test runner or CI. Letter case is ignored, as on macOS.
func standingRole(file string) Role {
	file = strings.ToLower(file)
	name := path.Base(file)
	top, _, _ := strings.Cut(file, "/")
	switch {
	case among(top, ciAtRoot), ciFolders.match(file):
		return CI
	case among(name, runnerNames), among(file, runnerPaths),
		path.Base(path.Dir(file)) == ".cargo" && stem(name) == "config":
		return Runner
	}
	return ordinary
}
