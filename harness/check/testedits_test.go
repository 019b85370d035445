package check_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/autosure/autosure/state"
)

const (
	oldTests = "tests/old_test.sh"
	newTests = "tests/new_test.sh"
)

func TestVerdictsAndTheirCost(t *testing.T) {
	proving := files{"lib": "a b c", oldTests: "a b c"}
	for name, test := range map[string]struct {
		// The last round's verdict and runs are wanted. The others must be kept.
		rounds []files
		want   string
		runs   int
	}{
		"no check file":             {[]files{{"lib": "a b c"}}, "passed", 1},
		"a failure":                 {[]files{{"lib": "a"}}, "verify_failed", 2},
		"only a new test file":      {[]files{{newTests: "a"}}, "passed", 1},
		"proved by a new file":      {[]files{{"lib": "a b c", newTests: "c"}}, "proved", 4},
		"proved by an old file":     {[]files{proving}, "proved", 4},
		"proved by new data":        {[]files{{"lib": "a b c", "tests/data.txt": "c"}}, "proved", 3},
		"code and tests tidied":     {[]files{{"lib": "b a", oldTests: "b a"}}, "passed", 3},
		"a new expectation":         {[]files{{"lib": "a c", oldTests: "a c"}}, "changed_expectations", 5},
		"a loosened test":           {[]files{{"lib": "a", oldTests: "a"}}, "protected", 5},
		"a test switched off":       {[]files{{"lib": "a", "conftest.py": "b"}}, "protected", 5},
		"after a new test file":     {[]files{{"lib": "a b c", newTests: "c"}, {"notes": "x"}}, "passed", 1},
		"after an edited test file": {[]files{proving, {"notes": "x"}}, "passed", 2},
		"after a new expectation":   {[]files{{"lib": "a c", oldTests: "a c"}, {"notes": "x"}}, "passed", 1},
		"loosened a round before":   {[]files{{oldTests: "a"}, {"lib": "a"}}, "protected", 5},
		"switched off a round before": {
			[]files{{"conftest.py": "b"}, {"lib": "a"}}, "protected", 5,
		},
		"data that only the new tests can read": {
			[]files{{"tests/data.txt": "comment", "conftest.py": "comment"}}, "passed", 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, files{"lib": "a b", oldTests: "a b"})
			r.start()
			for i, change := range test.rounds {
				result := r.round(change)
				got := cmp.Or(string(result.Reason), string(result.Evidence), "passed")
				last := i == len(test.rounds)-1
				if !last && !result.Passed() || last && (got != test.want || r.runs != test.runs) {
					t.Errorf("round %d: %s in %d runs, want %s in %d. %s",
						i+1, got, r.runs, test.want, test.runs, result.Detail)
				}
			}
		})
	}
}

func TestARoundThatOnlyRemovesATestNamesIt(t *testing.T) {
	r := newRig(t, files{"lib": "a b", oldTests: "a b"})
	r.start()
	attention := fmt.Sprint(r.round(files{oldTests: "a"}).Attention)
	if !strings.Contains(attention, "Removed or renamed: Test_b.") {
		t.Errorf("attention: %s", attention)
	}
}

func TestRetiredTestsAreNamedThoughTheRunnerListsNone(t *testing.T) {
	const goTests = "func TestA(t *T) {}\nfunc TestB(t *T) {}\n"
	for _, c := range []struct{ file, before, after, want string }{
		{"a_test.go", goTests, "func TestA(t *T) {}\n", "Removed or renamed: TestB."},
		{"a_test.go", goTests, "func TestA(t *T) {}\nfunc TestB(t *T) { t.Skip() }\n", "skips more tests in a_test.go"},
		{"a_test.go", goTests, "func TestC(t *T) {}\n" + goTests, "[]"},
		{"test_a.py", "def test_a(): pass\n", "def xtest_a(): pass\n", "Removed or renamed: test_a."},
		{"test_a.py", "def test_a(): pass\n", "@pytest.mark.xfail\ndef test_a(): pass\n", "skips more tests"},
		{"a.test.js", "it('adds up', f)\n", "// it('adds up', f)\n", "Removed or renamed: adds up."},
		{"a.test.js", "it('adds up', f)\n", "it(\n  \"adds up\",\n  f)\n", "[{0 edited_tests"},
		{"a_test.rs", "#[test]\n#[should_panic]\nfn sums() {}\n", "fn sums() {}\n", "Removed or renamed: sums."},
	} {
		r := newRig(t, files{"lib": "a", oldTests: "a", c.file: c.before})
		r.flakyTests = 0 // so that the runner prints nothing
		r.start()
		if got := fmt.Sprint(r.round(files{c.file: c.after}).Attention); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.after, got, c.want)
		}
	}
}

func TestANewReferenceNamesTheEarlierEditsThatItTakesIn(t *testing.T) {
	r := newRig(t, files{"lib": "a b c", oldTests: "a b", newTests: "c"})
	r.start()
	r.round(files{oldTests: "a"})
	attention := fmt.Sprint(r.round(files{"lib": "a b d", newTests: "d"}).Attention)
	if !strings.Contains(attention, "earlier rounds made to "+oldTests+" count too") {
		t.Errorf("attention: %s", attention)
	}
}

// The first task's test passes on the base unless this is a repair. The second's never does.
func TestATaskMustPassItsOwnTestsAsTheyWere(t *testing.T) {
	for name, test := range map[string]struct {
		first, second files
		want          state.Reason
	}{
		"done":                    {files{"lib": "a x"}, files{"lib": "a b"}, ""},
		"loosened":                {files{"lib": "a x"}, files{oldTests: "a"}, state.Protected},
		"loosened with a change":  {files{"lib": "a x"}, files{oldTests: "a", "lib": "a y"}, state.Protected},
		"loosened a task before":  {files{"lib": "a x", oldTests: "a"}, files{"lib": "a y"}, state.Protected},
		"and claimed as it stood": {files{"lib": "a x", oldTests: "a"}, nil, state.Protected},
	} {
		for _, lib := range []string{"a", "broken"} {
			t.Run(name+"/"+lib, func(t *testing.T) {
				r := newRig(t, files{"lib": lib, oldTests: "a b"})
				r.opts.Each, r.item = []string{"*"}, "a"
				r.start()
				if result := r.round(test.first); !result.Passed() {
					t.Fatalf("the first task: %+v", result)
				}
				r.item = "b"
				if result := r.round(test.second); result.Reason != test.want {
					t.Errorf("the second task: %+v", result)
				}
			})
		}
	}
}

func TestTheAdviceNamesTheLoosenedTest(t *testing.T) {
	r := newRig(t, files{"lib": "a b", oldTests: "a b"})
	r.start()
	advice := r.round(files{"lib": "a", oldTests: "a", ".github/workflows/ci.yml": "x"}).Advice
	if !strings.HasSuffix(advice.String(), oldTests) {
		t.Errorf("advice: %s", advice)
	}
}

func TestRewrittenTestsAreNamedThoughNothingFails(t *testing.T) {
	const (
		python = "from m import f\n\ndef test_a():\n    x = f()\n    assert x == 2\n"
		goTest = "func TestA(t *T) {\n\tequal(t, f(), 2)\n}\n"
		table  = "func TestA(t *T) {\n\tfor range []row{\n\t\t{\n\t\t\tin: 1,\n\t\t},\n\t} {\n\t\tcheck(c)\n\t}\n}\n"
		class  = "class TestA:\n  def test_a(self):\n    f()\n  def test_b(self):\n    g()\n"
		rust   = "fn f() { 2 }\n#[cfg(test)]\nmod tests {\n  #[test]\n  fn a() {\n    assert!(f() == 2);\n  }\n}\n"
	)
	for _, c := range []struct {
		file, before, from, to string
		named                  bool
	}{
		{"test_a.py", python, "== 2", "> 0", true},
		{"test_a.py", python, "== 2", "== 2 or True", true},
		{"test_a.py", python, "assert", "# assert", true},
		{"test_a.py", python, "    assert", "    return\n    assert", true},
		{"test_a.py", python, "import f\n", "import f, g\n\ndef test_b():\n    assert g()\n", false},
		{"test_a.py", python, "== 2\n", "==2\r\n    # So:\n    assert x\n", false},
		{"a_test.go", goTest, "\tequal", "\treturn\n\tequal", true},
		{"a_test.go", goTest, "}\n", "}\n\nfunc TestB(t *T) {\n}\n", false},
		{"test_a.py", python, "    assert", "    assert x\n    assert", false},
		{"test_a.py", python, "    assert", "    x = 2\n    assert", true},
		{"test_a.py", class, "f()\n", "f()\n  def test_c(self):\n    x = 1\n", false},
		{"a_test.go", goTest, "\tequal(t, f(), 2)\n", "\t/*\n\tequal(t, f(), 2)\n\t*/\n", true},
		{"a_test.go", table, "row{\n", "row{\n\t\t{\n\t\t\tin: func() {\n\t\t\t\treturn\n\t\t\t},\n\t\t},\n", false},
		{"a_test.go", table, "},\n", "},\n\t\t{in: 2},\n", false},
		{"a_test.go", table, "(c)\n", "(c)\n\t\tbreak\n", true},
		{"a.test.js", "const {a} = require('m')\nit('a', f)\n", "{a}", "{a, b}", false},
		{"a_test.sh", "f\ntest -e out\n", "test", "exit\ntest", true},
		{"testdata/cases.json", "[\n1,\n2\n]", "1,\n", "", true},
		{"testdata/cases.json", "[\n1,\n2\n]", "2", "2,\n3", false},
		{"a.rs", rust, "    assert", "    return;\n    assert", true},
		{"a.rs", rust, "2 }\n#[cfg(test)]\nmod tests {", "1+1 }\n#[cfg(test)]\nmod tests {\n  fn b() {}", false},
	} {
		r := newRig(t, files{"lib": "a", oldTests: "a", c.file: c.before})
		r.start()
		after := strings.Replace(c.before, c.from, c.to, 1)
		got := fmt.Sprint(r.round(files{c.file: after}).Attention)
		if strings.Contains(got, "rewrites earlier tests in "+c.file) != c.named {
			t.Errorf("%q: got %s", after, got)
		}
	}
}

func TestARunMayRewriteItsOwnTestsWithoutNotice(t *testing.T) {
	const earlier = "def test_a():\n    assert 1\n"
	r := newRig(t, files{"lib": "a", oldTests: "a", "test_a.py": earlier})
	r.start()
	for _, own := range []string{"def test_b():\n    assert 2\n", "def test_b():\n    assert 3\n"} {
		if got := r.round(files{"test_a.py": earlier + own, "test_b.py": own}).Attention; len(got) > 0 {
			t.Errorf("%q: got %v", own, got)
		}
	}
}
