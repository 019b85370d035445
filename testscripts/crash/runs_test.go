//go:build linux

package crash

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/state"
)

// job is a run that succeeds after a known number of rounds, whichever of them are interrupted.
type job struct {
	rounds int
	// rejects says that the checks fail on what every third round leaves.
	rejects bool
	options []string
}

func jobs() map[string]job {
	// Checks of unequal length let parallel rounds overtake each other.
	const verify = `[ $((${AUTOSURE_ROUND:-1} % 2)) = 1 ] || sleep 0.04; test ! -e bad`
	return map[string]job{
		"plain":  {4, true, []string{"--rounds", "4", "--verify", verify}},
		"repair": {4, false, []string{"--verify", "test $(ls | grep -c ^work-) -ge 4"}},
		"metric": {3, true,
			[]string{"--rounds", "3", "--maximize", "--metric", "if [ -e bad ]; then echo 0; else ls | wc -l; fi"}},
		"review": {3, true, []string{
			"--rounds", "3", "--verify", verify, "--review", "all", "--reviewer-cmd", "touch bad; echo AUTOSURE: pass",
		}},
		"plan":     {4, false, []string{"--plan", "PLAN.md", "--verify", "true"}},
		"parallel": {6, true, []string{"--rounds", "6", "--parallel", "3", "--verify", verify}},
	}
}

func (j job) args() []string { return append([]string{"run", "Work.", "--name", "job"}, j.options...) }

// next is what a person does: start the run again if it never began, and otherwise resume it.
func (j job) next(s *site) []string {
	switch runs := s.runs(); {
	case len(runs) == 0:
		return j.args()
	case runs[0].Status == state.Succeeded:
		return nil
	}
	return []string{"resume", "job"}
}

// finish takes the run to its end, and checks that it has all its rounds.
func (j job) finish(s *site) {
	s.Helper()
	if args := j.next(s); args != nil {
		s.succeed(args...)
	}
	s.sound()
	j.complete(s)
}

// complete checks the result of a run that has ended. Call it after sound.
func (j job) complete(s *site) {
	s.Helper()
	s.hasRounds("job", j.rounds)
	if slices.Contains(j.options, "--plan") {
		s.tasksDone(j.rounds)
		if plan := s.output("git", "show", "autosure/run/job:PLAN.md"); strings.Count(plan, "[x]") != j.rounds {
			s.Fatalf("the plan ends as:\n%s", plan)
		}
	}
	if kept := s.output("git", "log", "--oneline", "autosure/run/job", "--", "bad"); j.rejects && kept != "" {
		s.Fatalf("a commit that fails the checks was kept:\n%s", kept)
	}
}

func (j job) scenario(*testing.T) func(*testing.T, *rand.Rand) trial {
	return func(t *testing.T, _ *rand.Rand) trial {
		s := newSite(t)
		untouched := s.untouched()
		return trial{
			site: s, next: func() []string { return j.next(s) }, resumes: true, afterKill: untouched,
			atEnd: func() {
				untouched()
				j.complete(s)
				s.workIsCommitted()
			},
		}
	}
}

// droppedCommands has a watcher serve commands whose effect would show if one were carried out twice.
func droppedCommands(*testing.T) func(*testing.T, *rand.Rand) trial {
	commands := [][2]string{
		{"1.txt", "Say hello."}, {"2.txt", "Say more."}, {"3.toml", "goal = 'Work.'\nname = 'job'\nrounds = 2"},
		{"4.txt", "/autosure steer Be brief."}, {"5.txt", "/autosure 2"},
	}
	return func(t *testing.T, _ *rand.Rand) trial {
		s := newSite(t)
		for _, command := range commands {
			s.drop(command[0], command[1])
		}
		untouched := s.untouched()
		accountedFor := func() {
			untouched()
			records := s.sh("git grep -h '^file = ' autosure/state -- .autosure/commands 2>/dev/null || true")
			for _, command := range commands {
				s.accountFor(command[0], strings.Count(records, command[0]))
			}
		}
		next := func() []string {
			runs := s.runs()
			if len(runs) == 2 && runs[0].Status == state.Succeeded && runs[1].Status == state.Succeeded &&
				!exists(s.repo+"/.autosure/inbox/5.txt") {
				return nil
			}
			if strings.Count(s.said.String(), "$ autosure") > killsInARow {
				s.Fatalf("the watcher left work undone: %+v", runs)
			}
			return []string{"watch", "--once"}
		}
		return trial{site: s, next: next, afterKill: accountedFor, atEnd: func() {
			accountedFor()
			s.hasRounds("job", 4)
			s.hasRounds(s.runs()[1].Run, 2)
			s.workIsCommitted()
		}}
	}
}

// drop puts a whole file in the inbox.
func (s *site) drop(name, text string) {
	s.check(os.MkdirAll(s.repo+"/.autosure/inbox", 0o700))
	if !exists(s.repo + "/.autosure/.gitignore") {
		s.check(os.WriteFile(s.repo+"/.autosure/.gitignore", []byte("*\n"), 0o644))
	}
	s.check(os.WriteFile(s.root+"/dropping", []byte(text+"\n"), 0o644))
	s.check(os.Rename(s.root+"/dropping", s.repo+"/.autosure/inbox/"+name))
}

// accountFor checks that a dropped file still waits or was answered, and is recorded once if it was.
func (s *site) accountFor(name string, records int) {
	s.Helper()
	reply, err := os.ReadFile(s.repo + "/.autosure/outbox/" + name + ".json")
	switch answered := err == nil; {
	case records > 1, answered && records == 0:
		s.Fatalf("%s has %d records, and the reply %s", name, records, reply)
	case answered && !strings.Contains(string(reply), `"ok":true`):
		s.Fatalf("%s was refused: %s", name, reply)
	case !answered && !exists(s.repo+"/.autosure/inbox/"+name):
		s.Fatalf("%s has left the inbox without a reply", name)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
