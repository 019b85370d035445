//go:build linux

package crash

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/autosure/autosure/state"
)

// amending drops a round, accepts it again, and rebases onto a commit where the agent has to mend the work.
func amending(*testing.T) func(*testing.T, *rand.Rand) trial {
	commands := [][]string{{"drop", "job", "1"}, {"accept", "job", "1"}, {"rebase", "job"}}
	return func(t *testing.T, _ *rand.Rand) trial {
		s := newSite(t)
		s.succeed("run", "Work.", "--name", "job", "--from", "HEAD", "--rounds", "2",
			"--agent-cmd", "rm -f broken; sh ~/agent.sh; rm -f bad", "--verify", "test ! -e broken")
		s.sh("touch broken; git add broken; git commit -qm Break broken")
		untouched := s.untouched()
		made := func() int { return s.keptRounds() - 2 }
		next := func() []string {
			if s.runs()[0].Status == state.Interrupted {
				return []string{"resume", "job"}
			}
			if made() < len(commands) {
				return commands[made()]
			}
			return nil
		}
		return trial{site: s, next: next, afterKill: untouched, atEnd: func() {
			untouched()
			s.workIsCommitted()
			files := s.output("git", "diff", "--name-only", "main", "autosure/run/job")
			run := s.runs()[0]
			whole := strings.Contains(files, "work-job-1-") && strings.Contains(files, "work-job-2-")
			if run.Status != state.Succeeded || made() != len(commands) || run.Kept != 2 || !whole {
				s.Fatalf("%s; it changes:\n%s", run.Line(), files)
			}
			s.output("git", "merge-base", "--is-ancestor", "main", "autosure/run/job")
		}}
	}
}

// keptRounds counts the rounds that have made a kept commit, also those that were dropped or that amend.
func (s *site) keptRounds() (count int) {
	for _, round := range s.rounds() {
		if strings.HasPrefix(round, string(state.Kept)+" ") {
			count++
		}
	}
	return count
}
