//go:build linux

package crash

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/autosure/autosure/state"
)

const (
	// A cycle is two runs at once, of which one gets more rounds, and five commands.
	cycleRounds = 100
	// In soakRun the agent changes one file, and every fourth round fails verify.
	soakRun = `goal = 'Work.'
agent_cmd = 'echo $AUTOSURE_ROUND $((AUTOSURE_ROUND %% 4)) >count; echo Counted.'
verify = '! grep -qs " 0" count'
name = '%s'
rounds = %d`
)

// sample is what an idle watcher holds.
type sample struct{ memoryKiB, descriptors, children int }

func TestSoak(t *testing.T) {
	if *soakRounds == 0 {
		t.Skip("a measurement; give -soak ROUNDS")
	}
	_, few := soak(t, 2)
	samples, many := soak(t, max(10, *soakRounds/cycleRounds))
	fifth := len(samples) / 5
	for i := range 5 {
		t.Logf("fifth %d, medians: %+v", i+1, median(samples[i*fifth:][:fifth]))
	}
	t.Logf("goroutines: %d after %d rounds, %d after %d", few, 2*cycleRounds, many, len(samples)*cycleRounds)
	// The first fifth fills the caches.
	early, late := median(samples[fifth:][:fifth]), median(samples[4*fifth:])
	if late.memoryKiB > early.memoryKiB*5/4 || late.descriptors > early.descriptors+4 ||
		late.children > early.children+1 || many > few+4 {
		t.Errorf("the watcher grows: from %+v and %d goroutines to %+v and %d", early, few, late, many)
	}
}

// soak gives a sample after each cycle, and the number of goroutines at the end.
func soak(t *testing.T, cycles int) (samples []sample, goroutines int) {
	s := newSite(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var dump strings.Builder
	watcher := s.commandUntil(ctx, "autosure", "watch")
	watcher.Stderr = &dump
	s.check(watcher.Start())
	started := time.Now()
	for cycle := range cycles {
		s.cycle(cycle)
		samples = append(samples, measure(watcher.Process.Pid))
		if (cycle+1)%10 == 0 {
			t.Logf("%d rounds after %s: %+v",
				(cycle+1)*cycleRounds, time.Since(started).Round(time.Second), samples[cycle])
		}
	}
	s.check(watcher.Process.Signal(syscall.SIGQUIT))
	_ = watcher.Wait() // SIGQUIT ends a Go program with a failure, and with its stacks
	s.sound()
	if len(s.recorded) != cycles*cycleRounds {
		t.Errorf("the journal has %d rounds, want %d", len(s.recorded), cycles*cycleRounds)
	}
	for _, stack := range strings.Split(dump.String(), "\n\n") {
		// The runtime starts its own as it sees fit.
		if strings.HasPrefix(stack, "goroutine ") && !strings.HasPrefix(stack, "goroutine 0 ") &&
			!strings.Contains(stack, "created by runtime.") {
			goroutines++
		}
	}
	if goroutines == 0 {
		t.Fatalf("no stacks in:\n%s", &dump)
	}
	return samples, goroutines
}

func (s *site) cycle(n int) {
	first, second := fmt.Sprint("a", n), fmt.Sprint("b", n)
	s.ask("first.toml", fmt.Sprintf(soakRun, first, cycleRounds/2))
	s.ask("second.toml", fmt.Sprintf(soakRun, second, cycleRounds/2-10))
	s.ask("steer.txt", "/autosure steer Be brief.")
	s.ask("more.txt", "/autosure 10")
	s.ask("status.txt", "/autosure status")
	s.await("the runs of cycle "+strconv.Itoa(n), func() bool {
		time.Sleep(50 * time.Millisecond)
		var overview state.Overview
		data, _ := os.ReadFile(s.repo + "/.autosure/status.json")
		if json.Unmarshal(data, &overview) != nil || len(overview.Runs) < 2 ||
			overview.Runs[0].Run != state.ID(second) {
			return false
		}
		return !slices.ContainsFunc(overview.Runs[:2], func(run state.RunStatus) bool {
			if run.Status != state.Running && run.Status != state.Succeeded {
				s.Fatalf("%s is %s: %s", run.Run, run.Status, run.Message)
			}
			return run.Status == state.Running || run.Kept+run.Reverted < cycleRounds/2
		})
	})
}

func (s *site) ask(name, text string) {
	s.drop(name, text)
	s.await("the reply to "+name, func() bool { return !exists(s.repo + "/.autosure/inbox/" + name) })
	s.accountFor(name, 1)
}

func measure(pid int) sample {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))
	memory := regexp.MustCompile(`RssAnon:\s*(\d+)`).FindSubmatch(status)[1]
	return sample{
		must(strconv.Atoi(string(memory))), len(must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid)))), len(children(pid)),
	}
}

func median(samples []sample) sample {
	of := func(field func(sample) int) int {
		var values []int
		for _, s := range samples {
			values = append(values, field(s))
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	return sample{
		of(func(s sample) int { return s.memoryKiB }), of(func(s sample) int { return s.descriptors }),
		of(func(s sample) int { return s.children }),
	}
}
