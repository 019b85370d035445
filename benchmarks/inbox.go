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
func (f *fixture) drop(dir, extension, content string) (replied func()) {
	f.made++
	name := fmt.Sprintf("%06d.%s", f.made, extension)
	check(os.WriteFile(filepath.Join(dir, ".autosure/inbox", name), []byte(content), 0o600))
	return func() { await(exists(filepath.Join(dir, ".autosure/outbox", name+".json"))) }
}

func (f *fixture) watch(dir string) (end func()) {
	end = f.background(dir, "autosure watch")
	await(exists(filepath.Join(dir, ".autosure/status.json")))
	return end
}

func runFile(agent string) string {
	return fmt.Sprintf("goal = 'goal'\nrounds = 1\nagent_cmd = '%s'\nverify = '%s'\n", agent, verify)
}

func (f *fixture) awaitIdle(dir string) {
	await(func() bool { return !strings.Contains(f.sh(dir, "autosure status"), ": running") })
}

func inbox(f *fixture) {
	dir := f.repo(100)
	defer f.watch(dir)()
	header("Measure", "Result")
	medianRow("Dropped run to first turn", 9, func() time.Duration {
		defer f.awaitIdle(dir)
		return f.toFirstTurn(func(agent string) { f.drop(dir, "toml", runFile(agent))() })
	})
	for _, command := range []string{"/autosure status", "/autosure steer keep it small"} {
		medianRow("Drop to reply, `"+command+"`", 101, func() time.Duration {
			time.Sleep(20 * time.Millisecond)
			return timed(func() { f.drop(dir, "txt", command)() })
		})
	}
	medianRow("`autosure send`, to its exit", 21, func() time.Duration {
		return f.time(dir, "autosure send /autosure steer keep it small")
	})
	medianRow("Dropped `stop` to agent gone", 9, func() time.Duration {
		return f.stopping(dir, func() { f.drop(dir, "txt", "/autosure stop")() })
	})
	medianRow("`autosure stop` to agent gone", 9, func() time.Duration {
		return f.stopping(dir, func() { f.sh(dir, "autosure stop") })
	})
	f.throughThePage(dir)
	f.burst(dir)
}

func (f *fixture) burst(dir string) {
	took := timed(func() {
		var replies []func()
		for i := range 1000 {
			replies = append(replies, f.drop(dir, "txt", fmt.Sprint("/autosure steer burst ", i)))
		}
		for _, replied := range replies {
			replied()
		}
	})
	subjects := `git log --format=%s autosure/state | grep 'steer burst'`
	commits := f.sh(dir, subjects+" | wc -l")
	distinct := f.sh(dir, subjects+" | sort -u | wc -l")
	row("A burst of 1,000 commands", fmt.Sprintf("%s; %s commits, %s distinct", ms(took), commits, distinct))
}

// stopping starts a run, and gives the time from stop until its agent is gone.
func (f *fixture) stopping(dir string, stop func()) time.Duration {
	signal := filepath.Join(f.signals(), "pid")
	_ = os.Remove(signal)
	f.drop(dir, "toml", runFile("echo $$ > $SIGNALS/pid; exec sleep 600"))()
	await(exists(signal))
	agent := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(signal))))))
	done := make(chan struct{})
	defer f.awaitIdle(dir)
	defer func() { <-done }()
	return timed(func() {
		go func() {
			defer close(done)
			stop()
		}()
		await(func() bool { return syscall.Kill(agent, 0) != nil })
	})
}
