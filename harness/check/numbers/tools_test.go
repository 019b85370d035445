package numbers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/check/numbers"
	"github.com/autosure/autosure/state"
)

func captured(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

const minimize, maximize = false, true

// toolCases wants a value with its unit, or a part of the error.
var toolCases = []struct {
	file, name string
	maximize   bool
	want       string
}{
	{"go-logs", "BenchmarkTotal", minimize, "18.93 ns/op"},
	{"go-logs", "Logs", minimize, "39.51 ns/op"},
	{"go-logs", "BenchmarkLogs.B/op", minimize, "65 B/op"},
	{"go-logs", "BenchmarkPrints", minimize, "23.57 ns/op"},
	{"go-logs-v", "BenchmarkLogs", minimize, "103.6 ns/op"},
	{"go-logs-v", "BenchmarkPrints", minimize, "30.41 ns/op"},
	{"go-json", "BenchmarkTotal", minimize, "22.56 ns/op"},
	{"go-json", "BenchmarkLogs", minimize, "143.2 ns/op"},
	{"go-packages", "BenchmarkTotal", minimize, "several numbers: example.com/shop/cart.BenchmarkTotal.ns/op, example"},
	{"go-packages", "price.BenchmarkTotal", minimize, "0.311 ns/op"},
	{"go-cpus", "", minimize, "several numbers: BenchmarkTotal-2.ns/op, BenchmarkTotal.ns/op"},
	{"go-cpus", "BenchmarkTotal-2", minimize, "19.58 ns/op"},
	{"go-cover", "", maximize, "50 %"},
	{"go-cover", "example.com/shop/cart coverage", maximize, "66.7 %"},

	{"pytest-benchmark", "test_total[a few]", minimize, "320.3935 ns"},
	{"pytest-benchmark", "test_total[a few]", maximize, "3121.1623 Kops/s"},
	{"pytest-benchmark", "test_total[100000] min", minimize, "490242.0001 ns"},
	{"pytest-benchmark", "test_save", minimize, "5.0697 ms"},
	{"pytest-benchmark", "test_save median", minimize, "5.0704 ms"},
	{"pytest-benchmark", "", minimize,
		"several numbers: test_save mean, test_total[100000] mean, test_total[a few] mean"},
	{"pytest-benchmark-columns", "", minimize, "5.0675 ms"},
	{"pytest-benchmark-columns", "", maximize, "197.3361 ops/s"},
	{"coverage-py", "", maximize, "67 %"},
	{"timeit", "", minimize, "4.27 usec"},
	{"hyperfine", "sleep 0.02", minimize, "20.8 ms"},
	{"hyperfine", "mean", minimize, "several numbers"},
	{"hyperfine", "sleep 0.01 user", minimize, "0.5 ms"},
	{"hyperfine-once", "", minimize, "10.9 ms"},
	{"hyperfine-once", "system", minimize, "0.7 ms"},

	{"vitest-bench", "many items", maximize, "299.55 ops/s"},
	{"vitest-bench", "many items mean", minimize, "3.3384 ms"},
	{"vitest-bench", "total > 10 items", minimize, "0.000742998 ms"},
	{"vitest-bench", "10 items", maximize, "several numbers: tax > 10 items hz, total > 10 items hz"},
	{"vitest-bench-colour", "", maximize, "338159.38 ops/s"},
	{"vitest-bench-colour", "p99", minimize, "0.0039 ms"},
	{"vitest5-bench", "many items", maximize, "225.99 ops/s"},
	{"vitest5-bench", "sizes > 10 items mean", minimize, "0.0022 ms"},
	{"vitest5-bench", "tax > 10 items", maximize, "345746.03 ops/s"},

	{"istanbul-jest", "total", maximize, "80 %"},
	{"istanbul-jest", "All files", maximize, "80 %"},
	{"istanbul-jest", "% Stmts", maximize, "66.66 %"},
	{"istanbul-jest", "", maximize, "several numbers: total branches, total functions, total lines, total statements"},
	{"istanbul-c8", "lines", maximize, "75 %"},
	{"istanbul-c8", "cart.js branches", maximize, "66.66 %"},
	{"istanbul-summary", "Lines", maximize, "83.33 %"},
	{"istanbul-summary", "statements", maximize, "71.42 %"},

	{"jmh", "Cart.tax", maximize, "3.2121381074e+07 ops/s"},
	{"jmh", "tax", minimize, "3.2121381074e+07 ops/s"},
	{"jmh", "Cart.total/1000", minimize, "1387.501 ns/op"},
	{"jmh", "Cart.total", minimize, "several numbers: Cart.total/10 avgt, Cart.total/1000 avgt"},
	{"jmh-german-gc", "total", minimize, "21.408 ns/op"},
	{"jmh-german-gc", "total:gc.alloc.rate.norm", minimize, "56.006 B/op"},
	{"jmh-german-gc", "total:gc.count", minimize, "0 counts"},

	{"google-benchmark", "BM_Total/8", minimize, "7.93 ns"},
	{"google-benchmark", "BM_Total/8 cpu", minimize, "7.92 ns"},
	{"google-benchmark", "BM_Total/1048576", minimize, "0.236 ms"},
	{"google-benchmark", "BM_Total/8 carts", maximize, "1500 "},
	{"google-benchmark", "BM_Total/8 bytes_per_second", maximize, "4.03896577032192e+09 /s"},
	{"google-benchmark-repeated", "BM_Total/8", minimize, "7.91 ns"},
	{"google-benchmark-repeated", "BM_Total/8_mean", minimize, "7.96 ns"},
	{"google-benchmark-repeated", "BM_Total/8 carts", minimize, "1500 "},
	{"google-benchmark-json", "benchmarks.0.carts", minimize, "1500 "},

	{"libtest", "total", minimize, "561.93 ns/iter"},
	{"libtest", "", minimize, "several numbers: tax bench, total bench"},
	{"criterion", "total 20", minimize, "920.08 ns"},
	{"criterion", "tax/with a rather long name", minimize, "19.983 ns"},
}

func TestToolsOutput(t *testing.T) {
	for _, c := range toolCases {
		output := captured(t, c.file)
		for _, output := range []string{output, strings.ReplaceAll(output, "\n", " \r\n")} {
			value, form, err := numbers.Parse(output, output).Read(
				numbers.Query{Name: c.name, Maximize: c.maximize}, state.MetricForm{})
			if err != nil && strings.Contains(err.Error(), c.want) {
				continue
			}
			if got := fmt.Sprint(value, " ", form.Unit); err != nil || got != c.want {
				t.Errorf("%s, %q: got %s, %v; want %s", c.file, c.name, got, err, c.want)
			} else if second, err := again(output, form); err != nil || second != value {
				t.Errorf("%s, %q: read again as %v, %v", c.file, c.name, second, err)
			}
		}
	}
}

func TestPytestBenchmarkPicksItsUnitAnew(t *testing.T) {
	fast := strings.Replace(captured(t, "pytest-benchmark"), "test_save  ", "test_other ", 1)
	_, form, _ := first(strings.Replace(fast, "test_total[a few]", "test_save        ", 1), "test_save")
	if got, err := again(captured(t, "pytest-benchmark"), form); err != nil || got != 5069700 || form.Unit != "ns" {
		t.Errorf("got %v %s, %v", got, form.Unit, err)
	}
}

func TestJMHWithTinyScoresAndWithoutUTF8(t *testing.T) {
	const table = `Benchmark   Mode  Cnt  Score   Error  Units
A.b                      avgt    5  7.500 ? 0.200  ns/op
A.b:·gc.alloc.rate.norm  avgt    5  ≈ 10⁻⁵          B/op`
	for name, want := range map[string]float64{"A.b": 7.5, "b:gc.alloc.rate.norm": 1e-5} {
		if got, _, err := first(table, name); err != nil || got != want {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestAllLeavesOutTheToolsChatter(t *testing.T) {
	for file, want := range map[string]string{
		"go-packages":      "example.com/shop/cart.BenchmarkTotal.ns/op, example.com/shop/price.BenchmarkTotal.ns/op",
		"pytest-benchmark": "test_total[a few] mean, test_total[100000] mean, test_save mean",
		"vitest-bench":     "total > 10 items time, total > many items time, tax > 10 items time",
		"jmh":              "Cart.tax thrpt, Cart.total/10 avgt, Cart.total/1000 avgt",
		"istanbul-c8":      "total statements, total branches, total functions, total lines",
		"criterion":        "total 20 time, tax/with a rather long name time",
		"hyperfine":        "sleep 0.01 mean, sleep 0.02 mean",
	} {
		var names []string
		for _, n := range numbers.Parse("", captured(t, file)).All(minimize, nil, 40) {
			names = append(names, n.Name)
		}
		if got := strings.Join(names, ", "); got != want {
			t.Errorf("%s: got %s", file, got)
		}
	}
}
