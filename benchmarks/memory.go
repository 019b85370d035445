package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// procField gives a number, such as kB, from one of a process's files in /proc.
// It is 0 once the process is gone.
func procField(pid, file, key string) float64 {
	data, _ := os.ReadFile(filepath.Join("/proc", pid, file))
	for line := range strings.Lines(string(data)) {
		if rest, ok := strings.CutPrefix(line, key+":"); ok {
			return must(strconv.ParseFloat(strings.Fields(rest)[0], 64))
		}
	}
	return 0
}

// footprint sums the resident memory of every process that runs the built binary, in MB. They
// share most of their pages, so it overstates.
func (f *fixture) footprint() (total float64) {
	for _, entry := range must(os.ReadDir("/proc")) {
		program, _ := os.Readlink(filepath.Join("/proc", entry.Name(), "exe"))
		if program == filepath.Join(f.dir, "bin", "autosure") {
			total += procField(entry.Name(), "status", "VmRSS") / 1024
		}
	}
	return total
}

func memory(f *fixture) {
	header("The agent prints 500 MB", "Peak resident memory, with its helper processes", "Time")
	dir := f.repo(100)
	for _, shape := range []struct{ name, command string }{
		{"In short lines", "yes a line of output"},
		{"As one line", `tr "\0" x </dev/zero`},
	} {
		done, peak := make(chan time.Duration), 0.0
		go func() { done <- f.time(dir, autosureLoop(1, shape.command+" | head -c 500000000; "+edit)) }()
		for took := time.Duration(0); took == 0; {
			select {
			case took = <-done:
				row(shape.name, fmt.Sprintf("%.0f MB", peak), ms(took))
			case <-time.After(10 * time.Millisecond):
				peak = max(peak, f.footprint())
			}
		}
	}
}
