package numbers_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/autosure/autosure/harness/check/numbers"
	"github.com/autosure/autosure/state"
)

const goBench = `goos: linux
cpu: 12th Gen Intel(R) Core(TM) i7 @ 2.20GHz
BenchmarkParse-8   	    1000	   1200 ns/op	      64 B/op	       2 allocs/op
BenchmarkParse-8   	    1000	   9000 ns/op	      64 B/op	       2 allocs/op
BenchmarkParse-8   	    1000	   1100 ns/op	      64 B/op	       2 allocs/op
PASS
ok  	example.com/p	1.234s
`

const (
	libtest   = "running 2 tests\ntest parse ... bench:       1,234.50 ns/iter (+/- 56)\ntest print ... bench:          99 ns/iter (+/- 1)\n"
	criterion = "fib 20                  time:   [26.029 µs 26.251 µs 26.505 µs]\n  change: [-1.2% +0.1% +1.4%] (p = 0.91 > 0.05)\n" +
		"a group/with a long name\n                        time:   [990.1 ns 1.0021 µs 1.0103 µs]\n"
	hyperfine = "Benchmark 1: ./a\n  Time (mean ± σ):       5.6 ms ±   5.9 ms    [User: 0.7 ms, System: 0.0 ms]\n  Range (min … max):     0.8 ms …  12.1 ms    3 runs\n"
	goCover   = "ok  \tx/a\t0.01s\tcoverage: 85.3% of statements\n\tx/b\t\tcoverage: 0.0% of statements\n"
)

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
		{libtest, "parse", 1234.5},
		{criterion, "fib 20", 26.251},
		{criterion, "a group/with a long name", 1.0021},
		{hyperfine, "", 5.6},
		{hyperfine, "user", 0.7},
		{"20000 loops, best of 5: 12.3 usec per loop", "", 12.3},
		{goCover, "x/a coverage", 85.3},
		{goCover + "x/a/a.go:3:\tA\t100.0%\ntotal:\t\t(statements)\t61.5%\n", "", 61.5},
		{"a.py     120     10    92%\nTOTAL     120     10    92%\n3 passed in 0.12s", "", 92},
		{"items: 1000\nTook 12 ms", "took", 12},
		{"ran 3 cases\nscore: 0.9", "", 0.9},
		{goBench, "ns/op", 1200},
		{goBench, "BenchmarkParse", 1200},
		{goBench, "BenchmarkParse.allocs/op", 2},
		{"cpu: 12th Gen\nBenchmarkA/n=10-2 50 2.5 ns/op\nok p 1s", "", 2.5},
		{strings.Repeat("noise 1\n", numbers.OutputLimit/7) + "METRIC n=5", "", 5},
	} {
		got, form, err := numbers.ReadMetric(c.output, state.MetricForm{Name: c.name})
		if err != nil || got != c.want {
			t.Errorf("%.80q: got %v, %v; want %v", c.output, got, err, c.want)
		} else if again, _, err := numbers.ReadMetric(c.output, form); err != nil || again != got {
			t.Errorf("%.80q: read again as %+v, got %v, %v", c.output, form, again, err)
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
		{"speed: 1\nsize: 2", "", "size, speed; choose one with --metric-name"},
		{"train_loss: 1", "loss", "it printed train_loss"},
		{"train loss: 1\nval loss: 2", "loss", "train loss, val loss"},
		{goBench, "", "BenchmarkParse.B/op, BenchmarkParse.allocs/op, BenchmarkParse.ns/op"},
		{libtest, "", "parse bench, print bench"},
		{goCover, "coverage", "x/a coverage, x/b coverage"},
		{"items: 1000\nTook 12 ms", "", "Took, items"},
		{"1\n2\n", "", "several numbers"},
		{"10 200 300", "", "several numbers"},
		{"n: 1 234", "", "without spaces"},
		{"1,2,3", "", "ambiguous"},
	} {
		if got, _, err := numbers.ReadMetric(c[0], state.MetricForm{Name: c[1]}); err == nil || !strings.Contains(err.Error(), c[2]) {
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
		{"1,200", "0,950", "ambiguous"},
		{"1,5", "1.234", "ambiguous"},
		{"5ms", "5MB", "cannot be compared"},
		{"95%", "0.96", "cannot be compared"},
		{"8 Mb/s", "2 MB/s", "16"},
	} {
		_, form, err := numbers.ReadMetric(c[0], state.MetricForm{})
		if err != nil {
			t.Fatal(err)
		}
		got, _, err := numbers.ReadMetric(c[1], form)
		if err == nil && strconv.FormatFloat(got, 'f', -1, 64) != c[2] || err != nil && !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q after %q: got %v, %v; want %s", c[1], c[0], got, err, c[2])
		}
	}
}

func TestAnyPrintedNumberIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Float64Range(-1e30, 1e30).Draw(t, "value")
		number := strconv.FormatFloat(want, rapid.SampledFrom([]byte("efgE")).Draw(t, "format"), -1, 64)
		layout := rapid.SampledFrom([]string{"#", "METRIC x=#\r\n", "x: # ms", `{"x": #}`, "BenchmarkX 1 # ns/op"}).Draw(t, "layout")
		if got, _, err := numbers.ReadMetric(strings.Replace(layout, "#", number, 1), state.MetricForm{}); err != nil || got != want {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func FuzzReadMetric(f *testing.F) {
	for _, seed := range []string{goBench, "METRIC a=1,234.5ms", `{"a": [1, {"b": "2s"}]}`, "real 1m2,5s", "x: 1.2k req/s y=nan"} {
		f.Add(seed, "")
	}
	f.Fuzz(func(t *testing.T, output, name string) {
		value, form, err := numbers.ReadMetric(output, state.MetricForm{Name: name})
		if err != nil {
			return
		}
		again, _, err := numbers.ReadMetric(output, form)
		if math.IsNaN(value) || math.IsInf(value, 0) || err != nil || again != value {
			t.Errorf("read %v as %+v, then %v, %v", value, form, again, err)
		}
	})
}
