package protect

import (
	"path"
	"strings"

	"github.com/autosure/autosure/state/text"
)

// role is what a file is to the checks.
type role string

const (
	ordinary      role = ""
	testFile      role = "an existing test"
	benchmarkFile role = "an existing benchmark"
	fixtureFile   role = "an existing test fixture"
	scriptFile    role = "a script that a check runs"
	recipeFile    role = "the definition of what a check runs"
	runnerFile    role = "configuration of the test runner"
	ciFile        role = "CI configuration"
	ownFile       role = "autosure's own configuration"
	chosenFile    role = "covered by --protect"
)

var (
	codeExtension = text.LazyRegexp(`^\.(go|py|[cm]?[jt]sx?|rb|rs|java|kts?|scala|groovy|clj[sc]?|cs|fs|vb|swift|mm?|c|cc|cpp|cxx|cu|h|hpp|php|exs?|erl|hs|ml|dart|lua|jl|r|pl|t|zig|nim|sh|bash|bats|ps1|sol|feature|robot|sql)$`)
	testStem      = text.LazyRegexp(`(?i:^test[_-]|[._-](?:tests?|unittest)$|[.-](?:spec|cy)$|^tests?$)|(?:Tests?|TestCase|[a-z0-9]IT)$|^Test[A-Z]|_SUITE$`)
	benchmarkStem = text.LazyRegexp(`(?i:^bench(?:mark)?s?(?:$|[_-])|[._-]bench(?:mark)?s?$)|[a-z0-9]Benchmarks?$`)
)

// conventionalRole names a file by the conventions of its ecosystem. It matters for files of the base.
func conventionalRole(file string) role {
	dir, name := path.Split(file)
	extension := strings.ToLower(path.Ext(name))
	folder := folderRole(dir)
	switch {
	case folder == fixtureFile, among(extension, ".snap .golden .txtar .ambr"):
		return fixtureFile
	case among(extension, ".md .rst") && (folder != testFile || strings.HasPrefix(strings.ToLower(name), "readme")):
		return ordinary
	case namedAsTest(name):
		return testFile
	case folder == benchmarkFile:
		return benchmarkFile
	case folder == testFile && codeExtension().MatchString(extension):
		return testFile
	case folder == testFile:
		return fixtureFile
	case strings.Contains(strings.ToLower(name), "bench") && codeExtension().MatchString(extension) && benchmarkStem().MatchString(stem(name)):
		return benchmarkFile
	case strings.Contains("/"+dir, "/spec/") && codeExtension().MatchString(extension) && extension != ".go":
		return testFile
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
		hinted := strings.Contains(lower, "test") || strings.Contains(lower, "spec") || strings.Contains(name, "IT") || strings.Contains(lower, ".cy.")
		return hinted && codeExtension().MatchString(extension) &&
			(testStem().MatchString(stem(name)) || among(name, "*_spec.rb *_spec.lua *Spec.scala *Spec.groovy *Spec.hs"))
	}
}

func folderRole(dir string) role {
	found := ordinary
	for folder := range strings.SplitSeq(dir, "/") {
		switch strings.ToLower(folder) {
		case "testdata", "test_data", "test-data", "fixtures", "__fixtures__", "__snapshots__", "golden", "goldens":
			return fixtureFile
		case "bench", "benches", "benchmark", "benchmarks", "jmh":
			found = benchmarkFile
		case "test", "tests", "__tests__", "__mocks__", "e2e", "cypress", "testsuite", "unittests", "androidtest", "integration_test":
			found = testFile
		default:
			if strings.HasSuffix(folder, "Tests") || strings.HasSuffix(folder, "_tests") || strings.HasSuffix(folder, "-tests") {
				found = testFile
			}
		}
	}
	return found
}

// standingRole names the files that may not be added either. Letter case is ignored, as on macOS.
func standingRole(file string) role {
	file = strings.ToLower(file)
	name := path.Base(file)
	top, _, _ := strings.Cut(file, "/")
	switch {
	case among(top, ".ci .circleci .buildkite .woodpecker .woodpecker.y*ml .gitlab-ci.y*ml .travis.yml .drone.yml .cirrus.yml "+
		"jenkinsfile azure-pipelines.y*ml bitbucket-pipelines.yml appveyor.yml .appveyor.yml .pre-commit-config.yaml"),
		globs{".github/workflows", ".github/actions", ".gitea/workflows", ".forgejo/workflows", ".gitlab/ci"}.match(file):
		return ciFile
	case among(name, "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py .coveragerc "+
		"sitecustomize.py usercustomize.py jest.config.* jest.setup.* vitest.config.* vitest.workspace.* vitest.setup.* .mocharc* "+
		"karma.conf.* playwright.config.* cypress.config.* ava.config.* .nycrc* .c8rc* .taprc jasmine.json bunfig.toml "+
		"phpunit.xml* phpunit.dist.xml .rspec nextest.toml junit-platform.properties testng.xml *.runsettings ctestcustom.cmake"),
		among(file, "pytest.py unittest.py pytest pytest/__*__.py unittest unittest/__*__.py .mvn/maven.config"), // these shadow the runner itself
		name == ".cargo", path.Base(path.Dir(file)) == ".cargo" && stem(name) == "config":
		return runnerFile
	}
	return ordinary
}
