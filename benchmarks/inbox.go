package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// drop writes a command file, and gives the wait for its reply.
func (l *lab) drop(dir, extension, content string) (replied func()) {
	l.made++
	name := fmt.Sprintf("%06d.%s", l.made, extension)
	check(os.WriteFile(filepath.Join(dir, ".autosure/inbox", name), []byte(content), 0o600))
	return func() { await(exists(filepath.Join(dir, ".autosure/outbox", name+".json"))) }
}

func (l *lab) watch(dir string) (pid int, end func()) {
	pid, end = l.background(dir, "autosure watch")
	await(exists(filepath.Join(dir, ".autosure/status.json")))
	return pid, end
}

func runFile(agent string) string {
	return fmt.Sprintf("goal = 'goal'\nrounds = 1\nagent_cmd = '%s'\nverify = '%s'\n", agent, verify)
}

func (l *lab) awaitIdle(dir string) {
	await(func() bool { return !strings.Contains(l.sh(dir, "autosure status"), ": running") })
}

func inbox(l *lab) {
	dir := l.repo(100)
	pid, end := l.watch(dir)
	defer end()
	header("Measure", "Result")
	time.Sleep(2 * time.Second)
	cpu := func() float64 {
		fields := strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)))))
		return 10 * (must(strconv.ParseFloat(fields[13], 64)) + must(strconv.ParseFloat(fields[14], 64)))
	}
	before := cpu()
	time.Sleep(20 * time.Second)
	row("An idle watcher", fmt.Sprintf("%.0f MB resident; %.0f ms of CPU in 20 s", procField(fmt.Sprint(pid), "status", "VmRSS")/1024, cpu()-before))

	row("Dropped run to first turn", ms(medianOf(9, func() time.Duration {
		defer l.awaitIdle(dir)
		return l.toFirstTurn(func(agent string) { l.drop(dir, "toml", runFile(agent))() })
	})))
	for _, command := range []string{"/autosure status", "/autosure steer keep it small"} {
		row("Drop to reply, `"+command+"`", ms(medianOf(101, func() time.Duration {
			time.Sleep(20 * time.Millisecond)
			return timed(func() { l.drop(dir, "txt", command)() })
		})))
	}
	row("`autosure send`, to its exit", ms(medianOf(21, func() time.Duration { return l.time(dir, "autosure send /autosure steer keep it small") })))
	row("Dropped `stop` to agent gone", ms(medianOf(9, func() time.Duration { return l.stopping(dir, func() { l.drop(dir, "txt", "/autosure stop")() }) })))
	row("`autosure stop` to agent gone", ms(medianOf(9, func() time.Duration { return l.stopping(dir, func() { l.sh(dir, "autosure stop") }) })))

	l.throughThePage(dir)

	took := timed(func() {
		var replies []func()
		for i := range 1000 {
			replies = append(replies, l.drop(dir, "txt", fmt.Sprint("/autosure steer burst ", i)))
		}
		for _, replied := range replies {
			replied()
		}
	})
	subjects := `git log --format=%s autosure/state | grep 'steer burst'`
	row("A burst of 1,000 commands", fmt.Sprintf("%s; %s commits, %s distinct", ms(took), l.sh(dir, subjects+" | wc -l"), l.sh(dir, subjects+" | sort -u | wc -l")))
}

func (l *lab) stopping(dir string, stop func()) time.Duration {
	signal := filepath.Join(l.signals(), "pid")
	_ = os.Remove(signal)
	l.drop(dir, "toml", runFile("echo $$ > $SIGNALS/pid; exec sleep 600"))()
	await(exists(signal))
	agent := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(signal))))))
	done := make(chan struct{})
	defer l.awaitIdle(dir)
	defer func() { <-done }()
	return timed(func() {
		go func() {
			defer close(done)
			stop()
		}()
		await(func() bool { return syscall.Kill(agent, 0) != nil })
	})
}
