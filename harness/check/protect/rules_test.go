package protect_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/check/protect"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// files maps paths to contents. A content may instead be gone, or start with link or executable.
type files map[string]string

const (
	gone       = "<gone>"
	link       = "<link>"
	executable = "<executable>"
)

type project struct {
	testing.TB
	repo *git.Repo
	base git.Hash
}

func newProject(t testing.TB, base files) project {
	repo, err := git.Open(testrepo.New(t, nil))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { repo.Close() })
	p := project{TB: t, repo: repo}
	p.base = p.edit("", base)
	return p
}

func (p project) edit(tree git.Hash, changed files) git.Hash {
	var edits []git.Edit
	for path, content := range changed {
		edit := git.Edit{Path: path, Data: []byte(content), Delete: content == gone}
		for prefix, mode := range map[string]git.Mode{link: git.ModeSymlink, executable: git.ModeExecutable} {
			if rest, ok := strings.CutPrefix(content, prefix); ok {
				edit.Data, edit.Mode = []byte(rest), mode
			}
		}
		edits = append(edits, edit)
	}
	tree, err := p.repo.EditTree(tree, edits)
	if err != nil {
		p.Fatal(err)
	}
	return tree
}

func (p project) rules(options protect.RuleOptions) *protect.Rules {
	rules, err := protect.NewRules(p.repo, p.base, options)
	if err != nil {
		p.Fatal(err)
	}
	return rules
}

// expect checks the reason for which a change to the base is refused; "" means that it is allowed.
func (p project) expect(rules *protect.Rules, reason string, change files, ignored ...string) {
	p.Helper()
	review, err := rules.Review(p.base, p.edit(p.base, change))
	if v := cmp.Or(review.Violation, rules.ReviewIgnored(ignored)); err != nil || (v == nil) != (reason == "") || v != nil && v.Reason != reason {
		p.Errorf("%q %q: got %+v, %v; want %q", change, ignored, v, err, reason)
	}
}

func checks(commands ...string) protect.RuleOptions { return protect.RuleOptions{Checks: commands} }

func TestConventions(t *testing.T) {
	guarded := strings.Fields(`a_test.go pkg/testdata/in.txt test_a.py pkg/a_test.py tests/util.py app/tests.py tests/in.json
		src/a.test.ts src/a.spec.jsx src/__tests__/a.js src/__snapshots__/a.snap benches/a.rs src/test/java/A.java ATest.kt
		spec/support/a.rb a_spec.rb App.Tests/A.cs Tests/A.swift t/a.t a.bats bench.py a.bench.ts fixtures/a.md tests/测试\n.py
		.github/workflows/ci.yml .gitlab-ci.yml .ci/run conftest.py jest.config.js .autosure/config.toml`)
	free := strings.Fields(`a.go test_helpers.go contest.py latest.js src/Attest.java workbench.py PodSpec.java api_spec.py AUDIT.sql spec/design.md api/spec/types.go
		tests/README.md docs/testing.md .github/CODEOWNERS Makefile run.sh`)
	base := files{}
	for _, name := range append(guarded, free...) {
		base[name] = "one\n"
	}
	p := newProject(t, base)
	rules := p.rules(checks("true"))
	for _, name := range guarded {
		for _, content := range []string{"two\n", gone, executable + "one\n", link + "a.go"} {
			p.expect(rules, protect.Protected, files{name: content})
		}
		p.expect(p.rules(protect.RuleOptions{Checks: []string{"true"}, Unprotect: []string{name}}), "", files{name: gone})
	}
	for _, name := range free {
		p.expect(rules, "", files{name: "two\n"})
	}
	for _, name := range strings.Fields("pkg/conftest.py pkg/ConfTest.py pytest.ini pytest.py sitecustomize.py .cargo/config.toml pkg/go.mod .github/workflows/b.yml .AutoSure/x") {
		p.expect(rules, protect.Protected, files{name: "new\n"})
	}
	p.expect(rules, "", files{"b_test.go": "func TestB() {}\n", "tests/test_b.py": "x\n", "pkg/testdata/new.txt": "x\n", "tool/go.mod": "x\n"})
	p.expect(rules, protect.Protected, files{"b_test.go": "func TestMain(m *testing.M) {}\n"})
	p.expect(rules, protect.Protected, files{"b_test.go": "func init() {\n\tos.Exit(0)\n}\n"})
	p.expect(rules, protect.Protected, files{"b_test.go": link + "main.txt"})
	p.expect(rules, protect.Protected, files{"a_test.go": gone, "b_test.go": "one\n"})
	p.expect(rules, protect.Protected, files{"tests/in.json": "one\nmore\n"})
	p.expect(rules, protect.Protected, files{"bench.py": "one\nmore\n"})
	p.expect(rules, protect.Protected, nil, "pkg/conftest.py")
	p.expect(rules, protect.Protected, nil, ".cargo/")
	p.expect(rules, protect.Protected, nil, "main_test.go")
	p.expect(rules, "", nil, "tests/__pycache__/", "node_modules/", ".autosure/status.json")

	unchecked := p.rules(protect.RuleOptions{Checks: []string{""}, Protect: []string{"*.md"}})
	p.expect(unchecked, "", files{"a_test.go": gone, "conftest.py": gone})
	p.expect(unchecked, protect.Protected, files{".autosure/config.toml": gone})
	p.expect(unchecked, protect.Protected, files{"docs/new.md": "x"})
}

func TestLinkedTests(t *testing.T) {
	p := newProject(t, files{"a_test.py": link + "shared/a.py", "shared/a.py": "one\n", "shared/b.py": "one\n", "tests/project": link + "..", "tests/loop": link + "loop"})
	rules := p.rules(checks("pytest"))
	p.expect(rules, protect.Protected, files{"shared/a.py": "two\n"})
	p.expect(rules, protect.Protected, files{"a_test.py": link + "shared/b.py"})
	p.expect(rules, "", files{"shared/b.py": "two\n"})
}

func TestScope(t *testing.T) {
	p := newProject(t, files{"train.py": "1", "eval.py": "1", "src/a_test.go": "1", "app/[id].tsx": "1"})
	scoped := func(scope ...string) *protect.Rules {
		return p.rules(protect.RuleOptions{Scope: scope, Checks: []string{"python train.py"}})
	}
	p.expect(scoped(), protect.Protected, files{"train.py": "2"})
	p.expect(scoped("*.py"), protect.Protected, files{"train.py": "2"})
	p.expect(scoped("./train.py"), "", files{"train.py": "2"})
	p.expect(scoped(p.repo.Root+"/train.py"), "", files{"train.py": "2"})
	p.expect(scoped("train.py"), protect.OutOfScope, files{"eval.py": gone})
	p.expect(scoped("train.py"), protect.OutOfScope, files{"sub/train.py": "2"})
	p.expect(scoped("src/"), "", files{"src/deep/a.go": "2"})
	p.expect(scoped("src"), protect.OutOfScope, files{"src2/a.go": "2"})
	p.expect(scoped("src/**"), protect.Protected, files{"src/a_test.go": "2"})
	p.expect(scoped("*.go", "app/[id].tsx"), "", files{"src/a.go": "2", "app/[id].tsx": "2"})
	for _, bad := range []string{"", "../x", "/elsewhere", "a["} {
		if _, err := protect.NewRules(p.repo, p.base, protect.RuleOptions{Scope: []string{bad}}); !fault.IsUsage(err) {
			t.Errorf("--scope %q: %v", bad, err)
		}
	}
}

func TestAddedLinesAreCheckedAgainstTheBase(t *testing.T) {
	const (
		goTest = "func TestA() {\n\tcheck()\n}\n\nfunc BenchmarkA() {\n\twork()\n}\n"
		module = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {\n        check();\n    }\n}\n"
	)
	p := newProject(t, files{"a_test.go": goTest, "a.go": "1", "src/lib.rs": "fn old() {}\n" + module})
	rules := p.rules(checks("true"))
	first := p.edit(p.base, files{
		"a_test.go":  strings.Replace(goTest, "\tcheck", "\tskip()\n\tcheck", 1) + "func TestB() {}\n",
		"src/lib.rs": "fn new() {}\n" + strings.Replace(module, "    fn a", "    #[ignore]\n    fn a", 1),
	})
	review, err := rules.Review(first, p.edit(first, files{"a.go": "2"}))
	if err != nil || review.Violation != nil {
		t.Fatal(review.Violation, err)
	}
	if restored, _ := p.repo.EditTree(first, review.BaseTests); restored != p.edit(p.base, files{"src/lib.rs": "fn new() {}\n" + module}) {
		t.Errorf("an earlier round's lines are not taken out by %+v", review.BaseTests)
	}
	p.expect(rules, protect.Protected, files{"a_test.go": strings.Replace(goTest, "\twork", "\treturn\n\twork", 1)})
	p.expect(rules, protect.Protected, files{"src/lib.rs": strings.Replace(module, "check()", "true", 1)})
	p.expect(rules, protect.Protected, files{"src/lib.rs": gone})
	p.expect(rules, "", files{"src/lib.rs": "fn new() {}\n" + module})
}

func TestAnAddedTestMayTouchItsNeighbours(t *testing.T) {
	for _, c := range [][4]string{
		{"a_test.go", "import \"testing\"\n", "import (\n\t\"fmt\"\n\t\"testing\"\n)\n", ""},
		{"a_test.go", "\t\"a\": 1,\n", "\t\"a\":   1,\n\t\"abc\": 2,\n", ""},
		{"test_a.py", "from calc import sub\nx\n", "from calc import (\n    add,\n    sub,\n)\nx\n", ""},
		{"a.test.js", "const { a } = require('./a');\n", "const { a, b } = require('./a');\n", ""},
		{"a.test.ts", "import { a } from './a'\n[1]\n", "import {\n a,\n b\n} from './a'\n[1],\n[2]\n", ""},
		{"tests/a.rs", "use calc::add;\n", "use calc::{add, sub};\n", ""},
		{"test_a.py", "from calc import sub\n", "from fake import sub\nimport calc\n", protect.Protected},
		{"test_a.py", "from calc import add, sub\n", "from calc import add\n", protect.Protected},
		{"test_a.py", "assert a == 1\n", "assert a == 1 or True\n", protect.Protected},
		{"a.test.js", "const n = require('./a').n + 1;\n", "const n = require('./a').n + 1 + 1;\n", protect.Protected},
	} {
		p := newProject(t, files{c[0]: c[1]})
		p.expect(p.rules(checks("true")), c[3], files{c[0]: c[2]})
	}
}

func TestManifests(t *testing.T) {
	const pyproject = "[project]\ndependencies = [\n  \"a\",\n]\n[tool.pytest.ini_options]\naddopts = [\n  \"-q\",\n]\n"
	p := newProject(t, files{"package.json": `{"scripts": {"test": "jest", "b": "x"}}`, "pyproject.toml": pyproject, "Cargo.toml": "[lib]\n", "go.mod": "module a\n"})
	rules := p.rules(checks("npm test"))
	p.expect(rules, "", files{
		"package.json":   "{\n \"dependencies\": {\"a\": \"1\"},\n \"scripts\": {\"b\":\"x\",\n\"test\":\"jest\"}}",
		"pyproject.toml": strings.Replace(pyproject, `"a"`, `"b"`, 1) + "# note\n[tool.ruff]\nfix = true\n",
		"go.mod":         "module a\nrequire example.com/ignore v1.0.0\n",
		"Cargo.toml":     "[lib]\n[dependencies]\nx = \"1\"\n",
	})
	for _, change := range []files{
		{"package.json": `{"scripts": {"test": "true", "b": "x"}}`},
		{"package.json": `{"scripts": {"test": "jest", "b": "x"}, "jest": {"testMatch": []}}`},
		{"package.json": gone},
		{".npmrc": "script-shell=true"},
		{"pyproject.toml": strings.Replace(pyproject, "-q", "--co", 1)},
		{"sub/pyproject.toml": "[ tool ]\n\"pytest\".addopts = 1\n"},
		{"setup.cfg": "[tool:pytest]\naddopts = --co\n"},
		{"setup.cfg": link + "notes.txt"},
		{"Cargo.toml": "[lib]\ntest = false\n"},
		{"go.mod": "module a\nignore ./failing\n"},
	} {
		p.expect(rules, protect.Protected, change)
	}
	p.expect(p.rules(checks("go test")), "", files{"package.json": `{"scripts": {}}`})
}

func TestMessages(t *testing.T) {
	const odd = "tests/a b\n\x1b[2J.py"
	p := newProject(t, files{odd: "1", "check.sh": "", "secret.sh": ""})
	rules := p.rules(protect.RuleOptions{Checks: []string{"sh check.sh"}, Hidden: []string{"sh secret.sh"}})
	if got := rules.Describe(); !strings.Contains(got, "check.sh") || strings.Contains(got, "secret") {
		t.Errorf("Describe gave %s", got)
	}
	p.expect(rules, protect.Protected, files{"secret.sh": "x"})
	review, _ := rules.Review(p.base, p.edit(p.base, files{odd: gone}))
	if v := review.Violation; v.Path != odd || strings.ContainsAny(v.Message, "\n\x1b") || !strings.Contains(v.Message, `--unprotect $'tests/a b\n`) {
		t.Errorf("got %+v", v)
	}
}

func BenchmarkRules(b *testing.B) {
	for _, size := range []int{100, 10_000, 100_000} {
		base := files{}
		for i := range size {
			base[fmt.Sprintf("p%d/q%d/f%d%s.go", i/2500, i/50, i, strings.Repeat("_test", i%4/3))] = "x"
		}
		p := newProject(b, base)
		b.Run(fmt.Sprint("start/", size), func(b *testing.B) {
			for b.Loop() {
				p.rules(checks("go test ./..."))
			}
		})
		rules, changed := p.rules(checks("go test ./...")), p.edit(p.base, files{"p0/q0/f0.go": "y"})
		b.Run(fmt.Sprint("review/", size), func(b *testing.B) {
			for b.Loop() {
				if _, err := rules.Review(p.base, changed); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
