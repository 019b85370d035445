package protect_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/check/protect"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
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

// What a change is to the rules: "" for code, a check file's edit, or the reason for which it is forbidden.
const (
	checkEdit  = "check"
	protected  = string(state.Protected)
	outOfScope = string(state.OutOfScope)
)

func (p project) expect(rules *protect.Rules, want string, change files) {
	p.Helper()
	tree, got := p.edit(p.base, change), ""
	edits, editsErr := rules.Edits(p.base, tree)
	if len(edits) > 0 {
		got = checkEdit
	}
	violation, err := rules.Forbidden(p.base, tree)
	if violation != nil {
		got = string(violation.Reason)
	}
	if err != nil || editsErr != nil || got != want {
		p.Errorf("%q: got %q, %v, %v; want %q", change, got, err, editsErr, want)
	}
}

// expectGraft checks what is left of a change once the base's check files are put back.
func (p project) expectGraft(rules *protect.Rules, change, left files) {
	p.Helper()
	got, err := rules.Graft(p.edit(p.base, change), p.base, func(protect.Role) bool { return false })
	if want := p.edit(p.base, left); err != nil || got != want {
		patch, _, _ := p.repo.Patch(p.Context(), want, got, 4096)
		p.Errorf("%q: %v\n%s", change, err, patch)
	}
}

func checks(commands ...string) protect.RuleOptions { return protect.RuleOptions{Checks: commands} }

func TestConventions(t *testing.T) {
	guarded := strings.Fields(`
		a_test.go pkg/testdata/in.txt test_a.py pkg/a_test.py tests/util.py app/tests.py tests/in.json
		src/a.test.ts src/a.spec.jsx src/__tests__/a.js src/__snapshots__/a.snap benches/a.rs
		src/test/java/A.java ATest.kt spec/support/a.rb a_spec.rb App.Tests/A.cs Tests/A.swift t/a.t a.bats
		bench.py a.bench.ts fixtures/a.md tests/测试\n.py .github/workflows/ci.yml .gitlab-ci.yml .ci/run
		conftest.py jest.config.js`)
	free := strings.Fields(`
		a.go test_helpers.go contest.py latest.js src/Attest.java workbench.py PodSpec.java api_spec.py
		AUDIT.sql spec/design.md api/spec/types.go tests/README.md docs/testing.md .github/CODEOWNERS Makefile
		run.sh`)
	base := files{}
	for _, name := range append(guarded, free...) {
		base[name] = "one\n"
	}
	p := newProject(t, base)
	rules := p.rules(checks("true"))
	for _, name := range guarded {
		for _, content := range []string{"two\n", gone, executable + "one\n", link + "a.go"} {
			p.expect(rules, checkEdit, files{name: content})
		}
		p.expect(p.rules(protect.RuleOptions{Checks: []string{"true"}, Unprotect: []string{name}}), "",
			files{name: gone})
	}
	for _, name := range free {
		p.expect(rules, "", files{name: "two\n"})
	}
	steering := "pkg/conftest.py pkg/ConfTest.py pytest.ini pytest.py sitecustomize.py .cargo/config.toml pkg/go.mod " +
		".github/workflows/b.yml _pytest/__init__.py x-1.dist-info/entry_points.txt"
	added := files{
		"b_test.go": "func TestMain(m *testing.M) {}\n", "c_test.go": "func init() {\n\tos.Exit(0)\n}\n",
		"d_test.go": link + "x",
	}
	for name := range strings.FieldsSeq(steering) {
		added[name] = "new\n"
	}
	plain := files{
		"e_test.go": "func TestE() {}\n", "tests/test_b.py": "x\n", "pkg/testdata/new.txt": "x\n", "tool/go.mod": "x\n",
	}
	maps.Copy(added, plain)
	got, err := rules.Graft(p.edit(p.base, added), p.base, func(role protect.Role) bool { return !role.Steers() })
	if err != nil || got != p.edit(p.base, plain) {
		t.Errorf("new files that steer the runner were kept, or others dropped: %v", err)
	}
	p.expectGraft(rules, files{"a_test.go": gone, "b_test.go": "one\n", "a.go": "two\n"}, files{"a.go": "two\n"})
	p.expect(rules, protected, files{".AutoSure/x": "new\n"})

	unchecked := p.rules(protect.RuleOptions{Checks: []string{""}, Protect: []string{"*.md"}})
	p.expect(unchecked, "", files{"a_test.go": gone, "conftest.py": gone})
	p.expect(unchecked, protected, files{".autosure/config.toml": "x"})
	p.expect(unchecked, protected, files{"docs/new.md": "x"})
}

func TestLinkedTests(t *testing.T) {
	p := newProject(t, files{
		"a_test.py": link + "shared/a.py", "shared/a.py": "one\n", "shared/b.py": "one\n", "tests/project": link + "..",
		"tests/loop": link + "loop",
	})
	rules := p.rules(checks("pytest"))
	p.expect(rules, checkEdit, files{"shared/a.py": "two\n"})
	p.expect(rules, checkEdit, files{"a_test.py": link + "shared/b.py"})
	p.expect(rules, "", files{"shared/b.py": "two\n"})
}

func TestScope(t *testing.T) {
	p := newProject(t, files{"train.py": "1", "eval.py": "1", "src/a_test.go": "1", "app/[id].tsx": "1"})
	scoped := func(scope ...string) *protect.Rules {
		return p.rules(protect.RuleOptions{Scope: scope, Checks: []string{"python train.py"}})
	}
	p.expect(scoped(), checkEdit, files{"train.py": "2"})
	p.expect(scoped("*.py"), checkEdit, files{"train.py": "2"})
	p.expect(scoped("./train.py"), "", files{"train.py": "2"})
	p.expect(scoped(p.repo.Root+"/train.py"), "", files{"train.py": "2"})
	p.expect(scoped("train.py"), outOfScope, files{"eval.py": gone})
	p.expect(scoped("train.py"), outOfScope, files{"sub/train.py": "2"})
	p.expect(scoped("src/"), "", files{"src/deep/a.go": "2"})
	p.expect(scoped("src"), outOfScope, files{"src2/a.go": "2"})
	p.expect(scoped("src/**"), checkEdit, files{"src/a_test.go": "2"})
	p.expect(scoped("*.go", "app/[id].tsx"), "", files{"src/a.go": "2", "app/[id].tsx": "2"})
	for _, bad := range []string{"", "../x", "/elsewhere", "a["} {
		if _, err := protect.NewRules(p.repo, p.base, protect.RuleOptions{Scope: []string{bad}}); !fault.IsUsage(err) {
			t.Errorf("--scope %q: %v", bad, err)
		}
	}
}

func TestStraysAndPatternsThatMatchNothing(t *testing.T) {
	p := newProject(t, files{"api/data/golden.csv": "1", "train.py": "1"})
	rules := p.rules(protect.RuleOptions{Scope: []string{"train.py", "new/"}, Protect: []string{"data/*.csv"}})
	strays, err := rules.Strays(p.base, p.edit(p.base, files{"run.log": "1", "new/a": "1", "api/data/golden.csv": "2"}))
	if err != nil || !slices.Equal(strays, []string{"run.log"}) {
		t.Errorf("strays: %v, %v", strays, err)
	}
	if notices, err := rules.Unmatched(""); err != nil || len(notices) != 2 {
		t.Errorf("from the top: %v, %v", notices, err)
	}
	if _, err := rules.Unmatched("api"); !fault.IsUsage(err) || !strings.Contains(err.Error(), "api/data/*.csv") {
		t.Errorf("from a folder: %v", err)
	}
}

func TestTestsInsideASourceFile(t *testing.T) {
	const module = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {\n        check();\n    }\n}\n"
	p := newProject(t, files{"src/lib.rs": "fn old() {}\n\n" + module, "src/plain.rs": "fn a() {}\n"})
	rules, code := p.rules(checks("true")), files{"src/lib.rs": "fn new() {}\n\n" + module}
	p.expect(rules, "", code)
	p.expect(rules, checkEdit, files{"src/lib.rs": gone})
	p.expectGraft(rules, files{"src/lib.rs": "fn new() {}\n\n" + strings.Replace(module, "check()", "true", 1)}, code)
	p.expectGraft(rules, files{"src/lib.rs": "fn new() {}\n"}, code)
	p.expectGraft(rules, files{"src/plain.rs": "fn b() {}\n\n" + module}, files{"src/plain.rs": "fn b() {}\n"})
	moved := files{"src/lib.rs": gone, "src/new.rs": module}
	p.expectGraft(rules, moved, moved)
}

func TestOnlyTheChecksPartOfAManifestIsGrafted(t *testing.T) {
	const (
		npm    = "{\n  \"scripts\": {\n    \"test\": \"%s\"\n  },\n  \"version\": \"%s\"%s\n}\n"
		python = "[project]\nversion = \"%s\"\nlist = [\n  [1],\n]\n\n[tool.pytest.ini_options]\naddopts = \"%s\"\n"
		cargo  = "[lib]\n%sname = \"%s\"\n"
	)
	f := fmt.Sprintf
	p := newProject(t, files{
		"package.json": f(npm, "jest", "1", ""), "pyproject.toml": f(python, "1", "-q"),
		"Cargo.toml": f(cargo, "", "a"), "go.mod": "module a\n",
	})
	p.expectGraft(p.rules(checks("npm test")), files{
		"package.json": f(npm, "true", "2", ",\n  \"jest\": {}"), "pyproject.toml": f(python, "2", "--co"),
		"Cargo.toml": f(cargo, "test = false\n", "b"), "go.mod": "module b\nignore ./failing\n",
	}, files{
		"package.json": f(npm, "jest", "2", ""), "pyproject.toml": f(python, "2", "-q"),
		"Cargo.toml": f(cargo, "", "b"), "go.mod": "module b\n",
	})
}

// Once one manifest's checks are grafted on another, the two no longer differ in them.
func FuzzGraft(f *testing.F) {
	f.Add("package.json", `{"a": 1, "jest": {}}`, `{"scripts": {"test": "x"}}`)
	f.Add("Cargo.toml", "[lib]\ntest = false\n", "[[test]]\nname = \"a\"\n[package]\nautotests = false\n")
	f.Add("setup.cfg", "[tool:pytest]\naddopts =\n  -q\n", "[metadata]\nname = a\n")
	p := newProject(f, files{"README": ""})
	rules := p.rules(checks("npm test"))
	f.Fuzz(func(t *testing.T, name, code, checks string) {
		if !slices.Contains([]string{"package.json", "Cargo.toml", "setup.cfg", "go.mod", "a.rs"}, name) {
			return
		}
		p.TB = t
		wanted := p.edit(p.base, files{name: checks})
		grafted, err := rules.Graft(p.edit(p.base, files{name: code}), wanted, func(protect.Role) bool { return false })
		if err != nil {
			t.Fatal(err)
		}
		wellFormed := json.Valid([]byte(code)) && json.Valid([]byte(checks)) || strings.HasSuffix(code, "false\n")
		if left, err := rules.Edits(wanted, grafted); err != nil || wellFormed && name != "a.rs" && len(left) > 0 {
			t.Errorf("still differs: %v, %v", left, err)
		}
	})
}

func TestManifests(t *testing.T) {
	const pyproject = "[project]\ndependencies = [\n  \"a\",\n]\n[tool.pytest.ini_options]\naddopts = [\n  \"-q\",\n]\n"
	p := newProject(t, files{
		"package.json": `{"scripts": {"test": "jest", "b": "x"}}`, "pyproject.toml": pyproject, "Cargo.toml": "[lib]\n",
		"go.mod": "module a\n",
	})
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
		p.expect(rules, checkEdit, change)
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
	p.expect(rules, protected, files{"secret.sh": "x"})
	v := protect.Protected(odd, fact.Text("is odd"))
	advice := v.Advice.String()
	if strings.ContainsAny(v.Message.String()+advice, "\n\x1b") ||
		!strings.Contains(advice, `--unprotect $'tests/a b\n`) {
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
				if _, err := rules.Edits(p.base, changed); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
