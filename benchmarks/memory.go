package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// procField gives a number, such as kB, from one of a process's files in /proc. It is 0 once the process is gone.
func procField(pid, file, key string) float64 {
	data, _ := os.ReadFile(filepath.Join("/proc", pid, file))
	for line := range strings.Lines(string(data)) {
		if rest, ok := strings.CutPrefix(line, key+":"); ok {
			return must(strconv.ParseFloat(strings.Fields(rest)[0], 64))
		}
	}
	return 0
}

// footprint sums the resident memory of every process that runs the lab's binary, in MB. They
// share most of their pages, so it overstates.
func (l *lab) footprint() (total float64) {
	for _, entry := range must(os.ReadDir("/proc")) {
		if program, _ := os.Readlink(filepath.Join("/proc", entry.Name(), "exe")); program == filepath.Join(l.dir, "bin", "autosure") {
			total += procField(entry.Name(), "status", "VmRSS") / 1024
		}
	}
	return total
}

func memory(l *lab) {
	header("The agent prints 500 MB", "Peak resident memory, with both helper processes", "Time")
	dir := l.repo(100)
	for _, shape := range [][2]string{{"In short lines", "yes a line of output"}, {"As one line", `tr "\0" x </dev/zero`}} {
		done, peak := make(chan time.Duration), 0.0
		go func() { done <- l.time(dir, autosureLoop(1, shape[1]+" | head -c 500000000; "+edit)) }()
		for took := time.Duration(0); took == 0; {
			select {
			case took = <-done:
				row(shape[0], fmt.Sprintf("%.0f MB", peak), ms(took))
			case <-time.After(10 * time.Millisecond):
				peak = max(peak, l.footprint())
			}
		}
	}
}
