package testnames

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/autosure/autosure/state/text"
)

func captured(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// expect ignores the order, since runners order files by their size or their last duration.
func expect(t *testing.T, label string, got Tests, failed, passed []string) {
	t.Helper()
	sorted := func(names []string) []string { return slices.Sorted(slices.Values(names)) }
	if !slices.Equal(sorted(got.Failed), sorted(failed)) {
		t.Errorf("%s: failed %q, want %q", label, got.Failed, failed)
	}
	if !slices.Equal(sorted(got.Passed), sorted(passed)) {
		t.Errorf("%s: passed %q, want %q", label, got.Passed, passed)
	}
}

var runners = []struct {
	brief, verbose []string
	failed, passed []string
}{
	{
		[]string{"go.txt"}, []string{"go-v.txt", "go-json.txt"},
		[]string{
			"example.com/shop/broken", "example.com/shop/exits", "TestHangs (example.com/shop/hangs)",
			"TestTotal/two_items (example.com/shop/cart)", "TestRound (example.com/shop/cart)",
		},
		[]string{
			"TestEmpty (example.com/shop/cart)", "TestTotal/one_item (example.com/shop/cart)",
			"TestRound (example.com/shop/price)",
		},
	},
	{
		[]string{"pytest.txt"},
		[]string{"pytest-v-colour.txt", "pytest-v-s.txt", "pytest-rA.txt", "pytest-xdist.txt"},
		[]string{
			"test_cart.py::test_total[two - items]", "test_cart.py::TestRound::test_down", "test_broken.py",
			"test_cart.py::test_saved",
		},
		[]string{"test_cart.py::test_empty", "test_cart.py::test_total[one item]", "test_cart.py::TestRound::test_up"},
	},
	{
		[]string{"unittest.txt"}, []string{"unittest-v.txt"},
		[]string{"test_broken", "test_cart.Cart.test_saved", "test_cart.Cart.test_round", "test_cart.Cart.test_total"},
		[]string{"test_cart.Cart.test_documented", "test_cart.Cart.test_empty", "test_cart.Cart.test_noisy"},
	},
	{
		[]string{"jest.txt"}, []string{"jest-v.txt", "jest-v-colour.txt"},
		[]string{"cart.test.js > total > with tax > two items", "broken.test.js"},
		[]string{
			"cart.test.js > is empty", "cart.test.js > total > one item", "price.test.js > is free",
			"cart.test.js > total > with tax > rounds (up)", "cart.test.js > later > runs",
		},
	},
	{
		[]string{"vitest.txt"}, []string{"vitest-v.txt", "vitest-v-colour.txt"},
		[]string{"cart.test.js > total > with tax > two items", "broken.test.js"},
		[]string{
			"cart.test.js > is empty", "cart.test.js > total > one item", "price.test.js > is free",
			"cart.test.js > total > with tax > rounds (up)",
		},
	},
	{
		[]string{"cargo-q.txt"}, []string{"cargo.txt", "cargo-nocapture-colour.txt"},
		[]string{"tests::total", "src/lib.rs - total"},
		[]string{"tests::empty", "tests::panics"},
	},
	{[]string{"cargo-broken.txt"}, nil, []string{"shop"}, nil},
}

func TestEachRunnerGivesTheSameNamesInEveryMode(t *testing.T) {
	for _, runner := range runners {
		for _, file := range runner.brief {
			expect(t, file, FromOutput(captured(t, file)), runner.failed, nil)
		}
		for _, file := range runner.verbose {
			output := captured(t, file)
			expect(t, file, FromOutput(output), runner.failed, runner.passed)
			expect(t, file+" with CRLF", FromOutput(strings.ReplaceAll(output, "\n", "\r\n")), runner.failed,
				runner.passed)
		}
	}
}

func TestRunnersInARowDoNotDisturbEachOther(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	for _, first := range files {
		for _, second := range files {
			a, b := captured(t, filepath.Base(first)), captured(t, filepath.Base(second))
			want := Join(FromOutput(a), FromOutput(b))
			expect(t, first+" then "+second, FromOutput(a+b), want.Failed, want.Passed)
		}
	}
}

func TestNamesAreInOrderOfAppearance(t *testing.T) {
	got := FromOutput("--- FAIL: TestB (0.00s)\n--- FAIL: TestA (0.00s)\n--- PASS: TestB (0.00s)\n--- FAIL: " +
		"TestB (0.00s)\n")
	if !slices.Equal(got.Failed, []string{"TestB", "TestA"}) || got.Passed != nil {
		t.Errorf("got %q", got)
	}
}

func TestUnittestBeforePython311(t *testing.T) {
	output := "test_a (m.C) ... ok\n" + strings.Repeat("=", 70) + "\nFAIL: test_b (m.C)\n"
	expect(t, "unittest", FromOutput(output), []string{"m.C.test_b"}, []string{"m.C.test_a"})
}

func TestLogLinesAreNotTests(t *testing.T) {
	output := "ERROR connection - refused\nFAILED upload\nFAIL: disk (sda)\nfailures:\n    none\nok\nFAIL\n" +
		"  ● bullet\nstd::vector<int> grew\n"
	expect(t, "log", FromOutput(output), nil, nil)
}

func TestListsAreBounded(t *testing.T) {
	var found collector
	for i := range MaxTests + 5 {
		found.failed.add(fmt.Sprint(i))
	}
	if got := len(found.tests().Failed); got != MaxTests {
		t.Errorf("kept %d names", got)
	}
}

func TestJUnit(t *testing.T) {
	for file, want := range map[string]Tests{
		"pytest.xml": {
			[]string{
				"test_broken", "test_cart > test_total[two - items]", "test_cart.TestRound > test_down",
				"test_cart > test_saved",
			},
			[]string{"test_cart > test_empty", "test_cart > test_total[one item]", "test_cart.TestRound > test_up"},
		},
		"jest.xml": {
			[]string{"total with tax two items"},
			[]string{"is empty", "total one item", "total with tax rounds (up)", "later runs", "is free"},
		},
		"vitest.xml": {
			[]string{"broken.test.js", "cart.test.js > total > with tax > two items"},
			[]string{
				"cart.test.js > is empty", "cart.test.js > total > one item", "price.test.js > is free",
				"cart.test.js > total > with tax > rounds (up)",
			},
		},
	} {
		got, err := FromJUnit([]byte(captured(t, file)))
		if err != nil {
			t.Errorf("%s: %v", file, err)
		}
		expect(t, file, got, want.Failed, want.Passed)
	}
}

func TestJUnitAsWindowsSavesIt(t *testing.T) {
	report := []byte{0xff, 0xfe}
	for _, c := range "<?xml version='1.0' encoding='utf-16'?>\r\n<testsuite><testcase name='é'>" +
		"<failure>\x1b[31mno</failure></testcase></testsuite>" {
		report = append(report, byte(c), 0)
	}
	got, err := FromJUnit(report)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "UTF-16", got, []string{"é"}, nil)
}

func TestJUnitRefusesOtherFiles(t *testing.T) {
	for report, want := range map[string]string{
		"":                                "no <testsuite>",
		`{"tests": 3}`:                    "no <testsuite>",
		"<coverage/>":                     "no <testsuite>",
		`<testsuite><testcase name="a"/>`: "not valid XML",
	} {
		if _, err := FromJUnit([]byte(report)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", report, err, want)
		}
	}
}

func seed(f *testing.F, pattern string) {
	files, _ := filepath.Glob(filepath.Join("testdata", pattern))
	for _, file := range files {
		f.Add(captured(f, filepath.Base(file)))
	}
}

func checkNames(t *testing.T, tests Tests) {
	seen := map[string]bool{}
	for _, name := range slices.Concat(tests.Failed, tests.Passed) {
		plain := name == text.Plain(name) && !strings.Contains(name, "\n")
		if name == "" || seen[name] || !plain || utf8.RuneCountInString(name) > maxName {
			t.Errorf("the name %q is empty, repeated, too long or not one plain line", name)
		}
		seen[name] = true
	}
}

func FuzzFromOutput(f *testing.F) {
	seed(f, "*.txt")
	f.Fuzz(func(t *testing.T, output string) {
		checkNames(t, FromOutput(output))
		if count := CountIn(output); count.Ran < 0 || count.Skipped < 0 {
			t.Errorf("count: %+v", count)
		}
	})
}

func FuzzFromJUnit(f *testing.F) {
	seed(f, "*.xml")
	f.Fuzz(func(t *testing.T, report string) {
		tests, _ := FromJUnit([]byte(report))
		checkNames(t, tests)
	})
}
