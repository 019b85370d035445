// Benchmarks times the built binary with default settings, beside a plain shell loop, and prints
// Markdown tables. Name the parts to run, or none for all:
//
//	go run ./benchmarks [round start commands history memory inbox parallel noise large]
//
// It needs Linux, git, sh, about 3 GB in the temporary folder, and a machine that does nothing else.
//
// It can also replay any repository's commits as rounds, to see how well they are judged:
//
//	go run ./benchmarks judge REPO --verify CMD
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "judge" {
		judgeMain(os.Args[2:])
		return
	}
	parts := []struct {
		name string
		run  func(*fixture)
	}{
		{"round", rounds}, {"start", starts}, {"commands", commands}, {"history", history}, {"memory", memory},
		{"inbox", inbox}, {"parallel", parallel}, {"noise", noise}, {"large", large},
	}
	dir := must(os.MkdirTemp("", "autosure-benchmarks-"))
	defer os.RemoveAll(dir)
	f := &fixture{dir: dir, repos: map[int]string{}}
	buildInto(dir)
	say(fmt.Sprintf("%d cores, %s, %s", runtime.NumCPU(), runtime.Version(), f.sh(dir, "git version")))
	for _, part := range parts {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], part.name) {
			load, _, _ := strings.Cut(string(must(os.ReadFile("/proc/loadavg"))), " ")
			say("\n## " + part.name + " (load " + load + " at its start)\n")
			part.run(f)
		}
	}
}

// buildInto builds the binary in dir, and gives its folder.
func buildInto(dir string) string {
	bin := filepath.Join(dir, "bin")
	build := exec.Command("go", "build", "-o", bin+"/", "github.com/autosure/autosure/cmd/autosure")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(build.Run())
	return bin
}

// A benchmark that meets an error has no figure to give. The panic lets main clean up.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func say(line string) { fmt.Fprintln(os.Stdout, line) }

func header(cells ...string) {
	row(cells...)
	say(strings.Repeat("|---", len(cells)) + "|")
}

func row(cells ...string) { say("| " + strings.Join(cells, " | ") + " |") }

func ms(d time.Duration) string {
	if d >= 10*time.Second {
		return fmt.Sprintf("%.1f s", d.Seconds())
	} else if d >= 100*time.Millisecond {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

func ratio(a, b time.Duration) string { return fmt.Sprintf("%.2f×", float64(a)/float64(b)) }

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func mean(times []time.Duration) (sum time.Duration) {
	for _, t := range times {
		sum += t
	}
	return sum / time.Duration(len(times))
}

func timed(job func()) time.Duration {
	began := time.Now()
	job()
	return time.Since(began)
}

// medianRow prints the median of n runs of a job.
func medianRow(label string, n int, job func() time.Duration) { row(label, ms(medianOf(n, job))) }

func medianOf(n int, job func() time.Duration) time.Duration {
	times := make([]time.Duration, n)
	for i := range times {
		times[i] = job()
	}
	return median(times)
}
