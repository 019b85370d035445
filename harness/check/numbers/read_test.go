package numbers_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/autosure/autosure/harness/check/numbers"
	_ "github.com/autosure/autosure/internal/seeded"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/redact"
)

const goBench = `goos: linux
cpu: 12th Gen Intel(R) Core(TM) i7 @ 2.20GHz
BenchmarkParse-8   	    1000	   1200 ns/op	      64 B/op	       2 allocs/op
BenchmarkParse-8   	    1000	   9000 ns/op	      64 B/op	       2 allocs/op
BenchmarkParse-8   	    1000	   1100 ns/op	      64 B/op	       2 allocs/op
PASS
ok  	example.com/p	1.234s
`

const goCover = "ok  \tx/a\t0.01s\tcoverage: 85.3% of statements\n\tx/b\t\tcoverage: 0.0% of statements\n"

// first reads a command's first output, which has nothing on standard error.
func first(output, name string) (float64, state.MetricForm, error) {
	return numbers.Parse(output, output).Read(numbers.Query{Name: name}, state.MetricForm{})
}

func again(output string, form state.MetricForm) (float64, error) {
	value, _, err := numbers.Parse(output, output).Read(numbers.Query{}, form)
	return value, err
}

func TestReadMetric(t *testing.T) {
	for _, c := range []struct {
		output, name string
		want         float64
	}{
		{"42\n", "", 42},
		{"  -1.5e-3  ", "", -0.0015},
		{"−.5", "", -0.5},
		{"building\n93.5%\n\n", "", 93.5},
		{"\xef\xbb\xbf\x1b[32mscore\x1b[0m: 7\r\n", "", 7},
		{"\xff\xfe4\x002\x00\r\x00\n\x00", "", 42},
		{"耗时：１２．５ 毫秒", "", 12.5},
		{"seed: 1\nMETRIC ms=41.2\n", "", 41.2},
		{"METRIC ms=41.2\nMETRIC kb=7\n", "kb", 7},
		{"METRIC a=1 b=2 s=3", "b", 2},
		{"METRIC ms=41.2\nms: 1\n", "ms", 41.2},
		{"---\nval_bpb:          0.997900\ntraining_seconds: 300.1\n", "VAL_BPB", 0.9979},
		{"step 1 loss: 3\rstep 2 loss: 2\nstep 3 loss: 1.5", "", 1.5},
		{"[3] train loss: 1.2, val loss: 1.4", "val_loss", 1.4},
		{"epoch 9 done, final loss = 0.25.", "loss", 0.25},
		{"Total time (ms): 12", "", 12},
		{"ok  \tp\t0.01s\tcoverage: 85.3% of statements", "", 85.3},
		{"date: 2026-01-02\nversion: 1.2.3\ncommit: 3fa9c01\nsize: 1,234,567 bytes", "", 1234567},
		{"1,234", "", 1234},
		{"1,234.5", "", 1234.5},
		{"1.234,5", "", 1234.5},
		{"1.234.567", "", 1234567},
		{"12,34,567", "", 1234567},
		{"0,125", "", 0.125},
		{"1'234", "", 1234},
		{"1\u202f234,5", "", 1234.5},
		{"cost: $1,200.50", "", 1200.5},
		{"rate: 1.2k req/s", "", 1200},
		{"Took 12 ms", "", 12},
		{"  120 main.go", "", 120},
		{"\nreal\t1m2.500s\nuser\t0m0.100s\n", "real", 62.5},
		{"real\t0m1,250s", "", 1.25},
		{"Elapsed: 1:02.50", "", 62.5},
		{`{"accuracy": 0.9, "model": "gpt-2"}`, "", 0.9},
		{"log\n{\n \"results\": [\n  {\"mean\": 0.25, \"times\": [1, 2]}\n ]\n}\ndone", "mean", 0.25},
		{"{\"loss\": 2}\n{\"loss\": 1}\n", "", 1},
		{`{"time": "12 ms"}`, "", 12},
		{`{'eval_loss': 0.5, 'epoch': 3.0}`, "eval_loss", 0.5},
		{"20000 loops, best of 5: 12.3 usec per loop", "", 12.3},
		{goCover, "x/a coverage", 85.3},
		{goCover + "x/a/a.go:3:\tA\t100.0%\ntotal:\t\t(statements)\t61.5%\n", "", 61.5},
		{"a.py     120     10    92%\nTOTAL     120     10    92%\n3 passed in 0.12s", "", 92},
		{"items: 1000\nTook 12 ms", "took", 12},
		{"ran 3 cases\nscore: 0.9", "", 0.9},
		{"step 10 loss 0.5", "loss", 0.5},
		{"iter 10: loss 0.5, time 12ms, mfu 3%", "time", 12},
		{"mean 12 ms, max 30 ms over all", "mean", 12},
		{"accuracy: 0.93 at step 500", "accuracy", 0.93},
		{"val_loss: 0.31 (best 0.29 of 12 runs)", "", 0.31},
		{"latency: 12.5 ± 0.3", "", 12.5},
		{"latency: 12.5 ms +/- 0.3 ms", "", 12.5},
		{"2026-01-02 12:00:01 Took 12 ms", "", 12},
		{"[12:00:01] Took 12 ms", "took", 12},
		{"model: small\nstatus: ok\nloss: 0.5", "", 0.5},
		{"passed: 12/15", "", 12},
		{"Found 3 errors", "", 3},
		{goBench, "ns/op", 1200},
		{goBench, "BenchmarkParse", 1200},
		{goBench, "BenchmarkParse.allocs/op", 2},
		{"cpu: 12th Gen\nBenchmarkA/n=10-2 50 2.5 ns/op\nok p 1s", "", 2.5},
		{strings.Repeat("noise 1\n", numbers.OutputLimit/7) + "METRIC n=5", "", 5},
	} {
		got, form, err := first(c.output, c.name)
		if err != nil || got != c.want {
			t.Errorf("%.80q: got %v, %v; want %v", c.output, got, err, c.want)
		} else if second, err := again(c.output, form); err != nil || second != got {
			t.Errorf("%.80q: read again as %+v, got %v, %v", c.output, form, second, err)
		}
	}
}

func TestReadMetricRefuses(t *testing.T) {
	for _, c := range [][3]string{
		{"", "", "no number"},
		{"all done", "", "no number"},
		{"NaN", "", "not a finite number"},
		{"loss: 0.5\nloss: nan", "loss", "not a finite number"},
		{"METRIC ms=-Inf", "", "not a finite number"},
		{"METRIC ms=1\nMETRIC ms=", "ms", "not a finite number"},
		{`{"loss": null}`, "", "not a finite number"},
		{`{"loss": NaN}`, "loss", "not a finite number"},
		{"1e999", "", "not a finite number"},
		{"speed: 1\nsize: 2", "", "size, speed"},
		{"train_loss: 1", "loss", "it printed train_loss"},
		{"train loss: 1\nval loss: 2", "loss", "train loss, val loss"},
		{goBench, "", "BenchmarkParse.B/op, BenchmarkParse.allocs/op, BenchmarkParse.ns/op"},
		{goCover, "coverage", "x/a coverage, x/b coverage"},
		{"items: 1000\nTook 12 ms", "", "Took, items"},
		{"1\n2\n", "", "several numbers"},
		{"10 200 300", "", "several numbers"},
		{"n: 1 234", "", "several numbers"},
		{"12 errors 3 warnings", "", "which is which"},
		{"12 errors 3 warnings", "errors", "which is which"},
		{"12 errors 3 warnings", "warnings", "which is which"},
		{"12 errors, 3 warnings", "errors", "which is which"},
		{"Found 12 errors in 3 files (checked 40 source files)", "found", "which is which"},
		{"✖ 15 problems (12 errors, 3 warnings)", "errors", "no number named"},
		{"✖ 15 problems (12 errors, 3 warnings)", "", "several numbers"},
		{"Tests: 1 failed, 5 passed, 6 total", "tests", "which is which"},
		{"name  min  max\nsort  1.5  9.5", "sort", "which is which"},
		{"METRIC ms=12 15", "ms", "which is which"},
		{"loss: 0.5\nloss: diverged", "loss", `"diverged" is not a finite number`},
		{"loss: 0.5\nstep: 2 loss: 1.2.3", "loss", "not a finite number"},
		{"METRIC ms=1\nMETRIC ms=error", "", "not a finite number"},
		{"{\"loss\": 0.5}\n{\"loss\": \"diverged\"}", "", "not a finite number"},
		{"{\"loss\": 0.5}\n{\"loss\": ", "", "not a finite number"},
		{"1,2,3", "", "ambiguous"},
	} {
		if got, _, err := first(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v, %v; want %q", c[0], got, err, c[2])
		}
	}
}

func TestLaterReadingsUseTheFirstUnit(t *testing.T) {
	for _, c := range [][3]string{
		{"950ms", "1.2s", "1200"},
		{"time: 1100 ms", "other: 3\ntime: 1.1 seconds", "1100"},
		{"59s", "1m1s", "61"},
		{"2µs", "1500ns", "1.5"},
		{"900 KiB", "1 MiB", "1024"},
		{"900 MB/s", "1.1 GB/s", "1100"},
		{"950 ops/s", "1.2 Kops/s", "1200"},
		{"950", "1.2K", "1200"},
		{"0,950", "1,200", "1.2"},
		{"5ms", "0", "0"},
		{"2 errors", "1 error", "1"},
		{"score: 8/10", "score: 9/10", "9"},
		{"score: 8/10", "score: 9/100", `"9/100" cannot be compared`},
		{"1,200", "0,950", "ambiguous"},
		{"1,5", "1.234", "ambiguous"},
		{"5ms", "5MB", "cannot be compared"},
		{"95%", "0.96", "cannot be compared"},
		{"8 Mb/s", "2 MB/s", "16"},
		{"950", "1.2s", "which has no unit"},
		{"12 errors", "3 warnings", "which counts something else"},
		{"12 errors", "0 warnings", "cannot be compared"},
		{"12 errors", "9 errors 3 warnings", "several numbers"},
		{"Tests: 5 passed", "Tests: 1 failed", "cannot be compared"},
		{"METRIC ms=5", "ms: 1", "in the form that it has on the base"},
		{"time: 5", "lookup time 1", "in the form that it has on the base"},
		{"loss: 5", "train loss: 1", "it printed train loss"},
		{"Time (ms): 900", "Time (s): 1.2", "it printed Time (s)"},
	} {
		_, form, err := first(c[0], "")
		if err != nil {
			t.Fatal(err)
		}
		got, err := again(c[1], form)
		matches := err == nil && fmt.Sprint(got) == c[2] || err != nil && strings.Contains(err.Error(), c[2])
		if !matches {
			t.Errorf("%q after %q: got %v, %v; want %s", c[1], c[0], got, err, c[2])
		}
	}
}

func TestPattern(t *testing.T) {
	for _, c := range [][3]string{
		{"12 errors 3 warnings", `(\d+) warnings`, "3"},
		{"9 errors\n4 errors", `(\d+) errors`, "4"},
		{"p50 1.5ms 9ms", `p50 (\S+)`, "1.5"},
		{"错误：１２", `错误：(.+)`, "12"},
		{"loss=9e-05", `loss=([0-9.]+)`, "9e-05"},
		{"2.5e+3 loss", `([0-9.]+) loss`, "2500"},
		{"mean -4.5 reward", `(\d+) reward`, "-4.5"},
		{"run-4 errors", `(\d+) errors`, "4"},
		{"checking...4 errors", `(\d+) errors`, "4"},
		{"served 1.2k", `served ([0-9.]+)`, "1200"},
		{"1,200 errors", `([0-9.]+) errors`, `matches only "200" of "1,200"`},
		{"1,200 errors", `([0-9,]+) errors`, "1200"},
		{"12,200", `,(\d+)$`, "200"},
		{"12:30:a", `^(\d+)`, "12"},
		{"clean", `(\d+) errors`, "matches --metric-pattern"},
		{"9 errors\nmany errors", `(\w+) errors`, `"many" is not a finite number`},
	} {
		got, _, err := numbers.Parse("", c[0]).Read(numbers.Query{Pattern: regexp.MustCompile(c[1])},
			state.MetricForm{})
		if !strings.Contains(fmt.Sprint(got, err), c[2]) || err == nil && fmt.Sprint(got) != c[2] {
			t.Errorf("%q: got %v, %v", c, got, err)
		}
	}
}

func TestAPatternReadsTheUnitAfterItsGroup(t *testing.T) {
	query := numbers.Query{Pattern: regexp.MustCompile(`took ([0-9.]+)`)}
	_, form, _ := numbers.Parse("", "took 950 ms").Read(query, state.MetricForm{})
	if got, _, err := numbers.Parse("", "took 1.2 s").Read(query, form); got != 1200 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestInUnit(t *testing.T) {
	for _, c := range [][3]string{
		{"900ms", "2s", "2000"}, {"900ms", "950", "950"}, {"12 errors", "1k", "1000"}, {"61%", "80%", "80"},
		{"0.6", "80%", "which has no unit"}, {"9 MB", "2s", "which is in MB"}, {"1", "5 or so", "not a number"},
	} {
		_, form, _ := first(c[0], "")
		got, err := numbers.InUnit(c[1], form)
		if !strings.Contains(fmt.Sprint(got, err), c[2]) || err == nil && fmt.Sprint(got) != c[2] {
			t.Errorf("%q: got %v, %v", c, got, err)
		}
	}
}

func TestStandardError(t *testing.T) {
	for _, c := range [][4]string{
		{"done\n", "real 0m2s\n", "", "2"},
		{"sorted 100 rows\n", "real 0m2s\nuser 0m1s\n", "real", "2"},
		{"rows: 100\n", "METRIC ms=7\n", "", "7"},
		{"41\n", "warning: 3\n", "", "41"},
	} {
		output := numbers.Parse(c[0], c[0]+c[1])
		got, form, err := output.Read(numbers.Query{Name: c[2]}, state.MetricForm{})
		second, _, err2 := output.Read(numbers.Query{Name: c[2]}, form)
		if err != nil || err2 != nil || fmt.Sprint(got) != c[3] || second != got {
			t.Errorf("%q: got %v, %v, then %v, %v", c, got, err, second, err2)
		}
	}
}

func TestReadingDoesNotNeedTheStoredWords(t *testing.T) {
	_, form, _ := first("METRIC acme_prod=900ms\nMETRIC other=1", "acme_prod")
	form.Name, form.Unit = redact.Mark, redact.Mark
	if got, err := again("METRIC other=1\nMETRIC acme_prod=1.2s", form); err != nil || got != 1200 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestFormOfAnOlderRecord(t *testing.T) {
	stored := state.MetricForm{Name: "BenchmarkParse", Unit: "us/op"}
	if got, err := again(goBench, stored); err != nil || got != 1.2 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAllKeepsUnitsAndLeavesOutSecrets(t *testing.T) {
	redact.Remember("73915528046")
	list := func(output string, forms numbers.Forms) (words []string) {
		for _, n := range numbers.Parse(output, output).All(false, forms, 3) {
			forms[n.ID] = n.MetricForm
			words = append(words, fmt.Sprint(n.Name, " ", n.Value, n.Unit))
		}
		return words
	}
	forms := numbers.Forms{}
	got := list("account: 73915528046\nrows: 3\nslept 2 s\nMETRIC wall=900ms\nMETRIC bad=nan\na: 1\nb: 2", forms)
	if want := []string{"wall 900ms", "rows 3", "a 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := list("METRIC wall=1.2s", forms); !slices.Equal(got, []string{"wall 1200ms"}) {
		t.Errorf("got %q", got)
	}
}

func TestRatesAndTimes(t *testing.T) {
	for unit, want := range map[string][2]bool{
		"ops/s": {true}, "MB/sec": {true}, "/s": {true}, "ops/ms": {true}, "kHz": {true}, "Mbps": {true},
		"GFLOPS": {true},
		"ms":     {false, true}, "ns/op": {false, true}, "s/it": {false, true}, "B/op": {}, "%": {}, "": {},
	} {
		if got := [2]bool{numbers.IsRate(unit), numbers.IsTime(unit)}; got != want {
			t.Errorf("%q: rate and time are %v", unit, got)
		}
	}
}

func TestAnyPrintedNumberIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Float64Range(-1e30, 1e30).Draw(t, "value")
		number := strconv.FormatFloat(want, rapid.SampledFrom([]byte("efgE")).Draw(t, "format"), -1, 64)
		layouts := []string{"#", "METRIC x=#\r\n", "x: # ms", `{"x": #}`, "BenchmarkX 1 # ns/op"}
		layout := rapid.SampledFrom(layouts).Draw(t, "layout")
		if got, _, err := first(strings.Replace(layout, "#", number, 1), ""); err != nil || got != want {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func FuzzReadMetric(f *testing.F) {
	for _, seed := range []string{
		"METRIC a=1,234.5ms", `{"a": [1, {"b": "2s"}]}`, "real 1m2,5s", "x: 1.2k req/s y=nan",
	} {
		f.Add(seed, "")
	}
	for _, c := range toolCases {
		f.Add(captured(f, c.file), c.name)
	}
	f.Fuzz(func(t *testing.T, output, name string) {
		numbers.Parse(output, output).All(false, nil, 10)
		value, form, err := first(output, name)
		if err != nil {
			return
		}
		second, err := again(output, form)
		if math.IsNaN(value) || math.IsInf(value, 0) || err != nil || second != value {
			t.Errorf("read %v as %+v, then %v, %v", value, form, second, err)
		}
	})
}
