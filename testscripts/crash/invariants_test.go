//go:build linux

package crash

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"

	"github.com/autosure/autosure/state"
)

// sound checks what must hold whenever no autosure runs, however the last one ended.
func (s *site) sound() {
	s.Helper()
	s.noSurvivors()
	s.output("git", "fsck", "--strict", "--no-dangling")
	s.output("autosure", "audit")
	now := s.rounds()
	for round, was := range s.recorded {
		if now[round] != was {
			s.Fatalf("round %s was recorded as %q, and is now %q", round, was, now[round])
		}
	}
	s.recorded = now
	roundLine := regexp.MustCompile(`round (\d+) (\w+).*: Wrote work-(\S+)-\d+-\d+\n`)
	for _, told := range roundLine.FindAllStringSubmatch(s.said.String(), -1) {
		if !strings.HasPrefix(now[told[3]+" "+told[1]], told[2]+" ") {
			s.Fatalf("the journal lacks what autosure reported: %s", told[0])
		}
	}
}

// rounds maps "RUN N" to "VERDICT ATTEMPT", as git alone reads the journal.
func (s *site) rounds() map[string]string {
	s.Helper()
	format := "--format="
	for _, key := range []string{"Event", "Run", "Round", "Verdict", "Attempt"} {
		format += "%(trailers:key=Autosure-" + key + ",valueonly,separator=) "
	}
	rounds := map[string]string{}
	for line := range strings.Lines(s.output("git", "log", format, "--ignore-missing", "autosure/state", "--")) {
		if event := strings.Split(line, " "); event[0] == "round" {
			key := event[1] + " " + event[2]
			if rounds[key] != "" {
				s.Fatalf("round %s is recorded twice", key)
			}
			rounds[key] = event[3] + " " + event[4]
		}
	}
	return rounds
}

func (s *site) runs() []state.RunStatus {
	s.Helper()
	var overview state.Overview
	s.check(json.Unmarshal([]byte(s.output("autosure", "status", "--json")), &overview))
	return overview.Runs
}

// hasRounds checks that a run has exactly so many rounds that count. Call it after sound.
func (s *site) hasRounds(run state.ID, want int) {
	s.Helper()
	count := 0
	for round, verdict := range s.recorded {
		if strings.HasPrefix(round, string(run)+" ") && !strings.HasPrefix(verdict, string(state.RoundInterrupted)) {
			count++
		}
	}
	if count != want {
		s.Fatalf("%s has %d rounds, want %d: %v", run, count, want, s.recorded)
	}
}

func (s *site) written() []string {
	return strings.Fields(string(must(os.ReadFile(s.home + "/signals/written"))))
}

// workIsCommitted checks that a branch holds each file that an agent finished, with its content.
func (s *site) workIsCommitted() {
	s.Helper()
	history := s.output("git", "log", "-p", "--format=", "--branches=autosure/attempts",
		"--glob=refs/autosure/attempts")
	for _, work := range s.written() {
		if !strings.Contains(history, "\n+"+work+"\n") {
			s.Fatalf("the agent wrote %s, and no commit has it", work)
		}
	}
}
