package history

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkImportGigabyte imports 1 GiB of generated Claude Code transcripts. Every line belongs to
// this repository, half of the commands are work that is stored, and outputs are source code.
// Run it with -benchtime 1x.
func BenchmarkImportGigabyte(b *testing.B) {
	p := newProject(b, nil)
	code := strings.SplitAfter(string(must(os.ReadFile("import.go")))+string(must(os.ReadFile("conversation.go"))),
		"\n")
	r := rand.New(rand.NewPCG(1, 2))
	for size, n := 0, 0; size < 1<<30; n++ {
		s := p.session(fmt.Sprint(n))
		var lines strings.Builder
		for i := range 400 {
			if i%20 == 0 {
				lines.WriteString(s.say(fmt.Sprintf("Look into failure %d, and keep the API as it is.", r.Int())))
			}
			from := r.IntN(len(code))
			output := fmt.Sprintf("commit %040x\n", r.Uint64()) +
				strings.Join(code[from:min(len(code), from+r.IntN(250))], "")
			lines.WriteString(
				s.ran(
					fmt.Sprintf([]string{"go test ./p%d 2>&1 | tail -40", "cat p%d.go", "make build P=%d",
						"rg token%d"}[r.IntN(4)],
						r.IntN(500)),
					output,
				),
			)
		}
		p.save(s.id, lines.String())
		size += lines.Len()
	}
	cpu := func() (time.Duration, int64) {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		if runtime.GOOS == "darwin" {
			usage.Maxrss /= 1024
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), usage.Maxrss
	}
	for b.Loop() {
		if tip := must(p.repo.Ref(Ref)); tip != "" {
			b.Fatal("only the first import has anything to do: use -benchtime 1x")
		}
		before, _ := cpu()
		b.ReportMetric(float64(p.run(Options{}).Imported), "records")
		after, peak := cpu()
		b.ReportMetric((after - before).Seconds(), "cpu-s")
		b.ReportMetric(float64(peak)/1024, "peak-MiB")
	}
	start := time.Now()
	p.run(Options{})
	b.ReportMetric(time.Since(start).Seconds(), "repeat-s")
	start = time.Now()
	must(Load(p.repo, Options{}))
	b.ReportMetric(time.Since(start).Seconds(), "load-s")
}
