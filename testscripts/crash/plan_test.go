//go:build linux

package crash

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/autosure/autosure/state"
)

// planningAgent first writes a plan. The test that its first task adds fails until the second is done.
const planningAgent = `set -e
case $AUTOSURE_ITEM in
"") printf -- '- [ ] %s\n' test code docs >autosure-plan.md; echo Planned ;;
test) mkdir -p tests; echo 'test -e code' >tests/code_test.sh; echo Tested ;;
*) touch "$AUTOSURE_ITEM"; sh ~/agent.sh; rm -f bad ;;
esac
`

// planning has a plan written and worked through, with a reviewer, and with work that one task carries into the next.
func planning(*testing.T) func(*testing.T, *rand.Rand) trial {
	work := job{options: []string{
		"--plan", "auto", "--agent-cmd", "sh ~/planning.sh", "--reviewer-cmd", "echo AUTOSURE: pass",
		"--verify", `for test in tests/*; do [ ! -e "$test" ] || sh "$test"; done`,
	}}
	return func(t *testing.T, _ *rand.Rand) trial {
		s := newSite(t)
		s.check(os.WriteFile(s.home+"/planning.sh", []byte(planningAgent), 0o644))
		untouched := s.untouched()
		return trial{
			site: s, next: func() []string { return work.next(s) }, resumes: true, afterKill: untouched,
			atEnd: func() {
				untouched()
				s.hasRounds("job", 4)
				s.tasksDone(3)
				s.workIsCommitted()
				s.sh("git show autosure/run/job:tests/code_test.sh autosure/run/job:code autosure/run/job:docs")
			},
		}
	}
}

// tasksDone checks that the latest run has so many tasks, and that all are done.
func (s *site) tasksDone(want int) {
	s.Helper()
	items := s.runs()[0].Items
	open := slices.ContainsFunc(items, func(item state.Item) bool { return item.Status != state.ItemDone })
	if open || len(items) != want {
		s.Fatalf("want %d tasks done, and got %+v", want, items)
	}
}
