//go:build linux

package crash

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/autosure/autosure/state"
)

// killsInARow bounds the kills of one trial. All but the first fall in a recovery or after one.
const killsInARow = 4

// trial is one job on a fresh site, which is killed and taken up again until it is done.
type trial struct {
	*site
	// next gives the command that takes the job on, or nil when nothing is left to do.
	next func() []string
	// resumes says that `resume job` takes it on, so that a script might send that right after the kill.
	resumes bool
	// afterKill and atEnd check what is particular to the job.
	afterKill, atEnd func()
}

// scenario prepares what its trials share, and gives the function that makes one.
type scenario func(*testing.T) func(*testing.T, *rand.Rand) trial

func TestKills(t *testing.T) {
	scenarios := map[string]scenario{
		"watcher": droppedCommands, "apply": applying, "approve": approving, "amend": amending,
		"follow": following, "written plan": planning,
	}
	for name, job := range jobs() {
		scenarios[name] = job.scenario
	}
	for i, name := range slices.Sorted(maps.Keys(scenarios)) {
		t.Run(name, func(t *testing.T) {
			c := campaign{dice: dice(t), left: (*killCount + i) / len(scenarios), counts: map[string]int{}}
			newTrial := scenarios[name](t)
			for n := 0; c.left > 0 && !t.Failed(); n++ {
				t.Run(fmt.Sprint(n), func(t *testing.T) { c.play(newTrial(t, c.dice)) })
			}
			t.Logf("%d writes undisturbed; kills: %v", c.whole.writes, c.counts)
		})
	}
}

// campaign spends one scenario's kills. Its first trial is left alone, to learn how long the job is.
type campaign struct {
	dice   *rand.Rand
	left   int
	whole  span
	counts map[string]int
}

func (c *campaign) play(t trial) {
	for kills := 0; ; {
		args := t.next()
		if args == nil {
			break
		}
		var instant span
		switch {
		case c.whole.writes == 0, c.left == 0, kills == killsInARow:
		case kills == 0:
			instant = c.whole.instant(c.dice)
		default:
			instant = c.whole.half().instant(c.dice)
		}
		way := slices.Sorted(maps.Keys(ways()))[c.dice.IntN(len(ways()))]
		strike, resumed := ways()[way], func() {}
		if t.resumes && c.dice.IntN(4) == 0 {
			way += ", and resumed at once"
			strike, resumed = t.resumingAtOnce(strike)
		}
		end := t.strikeAt(instant, strike, args...)
		resumed()
		if !end.struck || !killed(end.err) {
			t.check(end.err)
			if c.whole.writes == 0 {
				c.whole = end.span
			}
			continue
		}
		fmt.Fprintf(&t.said, "(killed %s at %+v)\n", way, instant)
		kills, c.left = kills+1, c.left-1
		c.counts[way]++
		t.noSurvivors()
		if t.hasLocks() {
			c.counts["leaving a lock of git's"]++
		} else if c.dice.IntN(4) == 0 {
			t.output("git", "gc", "-q", "--prune=now")
		}
		t.sound()
		t.afterKill()
	}
	t.sound()
	t.atEnd()
}

// resumingAtOnce gives a strike that starts resume while its victim may still be dying, and the wait for that.
func (s *site) resumingAtOnce(strike func(pid int)) (both func(pid int), wait func()) {
	var said bytes.Buffer
	resume := s.command("autosure", "resume", "job")
	resume.Stdout, resume.Stderr = &said, &said
	both = func(pid int) {
		if resume.Process == nil {
			strike(pid)
			s.check(resume.Start())
		}
	}
	return both, func() {
		if resume.Process == nil {
			return
		}
		err := resume.Wait()
		fmt.Fprintf(&s.said, "$ autosure resume job\n%s", &said)
		// It may refuse only a run that never began, or had ended.
		if runs := s.runs(); len(runs) > 0 && runs[0].Status != state.Succeeded {
			s.Fatalf("resume gave %v, and left the run %s", err, runs[0].Status)
		}
	}
}

func (s *site) hasLocks() bool {
	return slices.ContainsFunc([]string{"", "reftable/", "refs/*/", "refs/*/*/", "refs/*/*/*/"}, func(dir string) bool {
		return len(must(filepath.Glob(s.repo+"/.git/"+dir+"*.lock"))) > 0
	})
}
