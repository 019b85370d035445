package remote

import (
	"fmt"
	"testing"
)

// BenchmarkShare1000Rounds scans and pushes a long run, then joins it into a clone that has events of its own.
func BenchmarkShare1000Rounds(b *testing.B) {
	for range b.N {
		b.StopTimer()
		w := newWorld(b, "")
		other := w.clone("other")
		other.propose("p")
		for n := range 1000 {
			w.must(w.keep(fmt.Sprint("round ", n)))
		}
		b.StartTimer()
		before := b.Elapsed()
		w.must(Push(b.Context(), w.Project, "x", Options{}))
		pushed := b.Elapsed()
		other.must(Sync(b.Context(), other.Project, Options{}))
		b.ReportMetric((pushed - before).Seconds(), "s/push")
		b.ReportMetric((b.Elapsed() - pushed).Seconds(), "s/sync")
	}
}
