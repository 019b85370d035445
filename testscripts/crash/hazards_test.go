//go:build linux

package crash

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// repeat measures a plain and a parallel run, and then gives each trial one of them and an instant in it.
func repeat(t *testing.T, play func(t *testing.T, dice *rand.Rand, j job, instant span)) {
	dice, lengths := dice(t), map[string]span{}
	for n := range *trialCount {
		name := []string{"plain", "parallel"}[n%2]
		j := jobs()[name]
		t.Run(fmt.Sprint(name, n), func(t *testing.T) {
			if lengths[name].writes == 0 {
				s := newSite(t)
				end := s.strikeAt(span{}, nil, j.args()...)
				s.check(end.err)
				lengths[name] = end.span
			}
			play(t, dice, j, lengths[name].instant(dice))
		})
	}
}

// explains checks that a command which failed has named one of the causes, and has not panicked.
func (s *site) explains(err error, causes ...string) {
	s.Helper()
	said := strings.ToLower(s.said.String())
	for _, cause := range causes {
		if err == nil || strings.Contains(said, cause) && !strings.Contains(said, "goroutine ") {
			return
		}
	}
	s.Fatalf("autosure ended with %v, and said none of %q", err, causes)
}

// What an agent has written only there goes with its workspace, but no recorded round and no run does.
func TestDeletedWorkspace(t *testing.T) {
	repeat(t, func(t *testing.T, dice *rand.Rand, j job, instant span) {
		s := newSite(t)
		untouched := s.untouched()
		pattern, crash := []string{"*/workspaces/*/work", "*/workspaces"}[dice.IntN(2)], dice.IntN(3) == 0
		end := s.strikeAt(instant, func(pid int) {
			if crash {
				kill(pid)
			}
			// Moving it away first makes the deletion one instant.
			for n, dir := range must(filepath.Glob(s.home + "/.local/state/autosure/" + pattern)) {
				gone := fmt.Sprint(s.root, "/gone", n)
				s.check(os.Rename(dir, gone))
				_ = os.RemoveAll(gone) // a process may still be writing there
			}
		}, j.args()...)
		fmt.Fprintf(&s.said, "(deleted %s at %+v)\n", pattern, instant)
		if !killed(end.err) {
			s.explains(end.err, "workspace")
		}
		s.sound()
		j.finish(s)
		untouched()
	})
}

func TestReadOnlyRepository(t *testing.T) {
	repeat(t, func(t *testing.T, _ *rand.Rand, j job, instant span) {
		s := newSite(t).ordinary()
		untouched := s.untouched()
		t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+w", s.repo).Run() })
		// Files come and go while chmod walks.
		end := s.strikeAt(instant, func(int) { s.sh("chmod -R a-w . 2>/dev/null || true") }, j.args()...)
		s.explains(end.err, "writable", "permission")
		s.sh("chmod -R a-w .")
		s.sound()
		s.said.Reset()
		err := s.start("run", "More.", "--rounds", "1").Wait()
		s.explains(err, "writable")
		if err == nil {
			t.Fatal("a run succeeded in a read-only repository")
		}
		s.sh("chmod -R u+w .")
		j.finish(s)
		s.workIsCommitted()
		untouched()
	})
}

// ordinary hands the site to a user whom permissions bind, if the tests run as root.
func (s *site) ordinary() *site {
	if os.Getuid() != 0 {
		return s
	}
	const nobody = 65534
	s.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	for _, dir := range []string{filepath.Dir(s.root), filepath.Dir(must(exec.LookPath("autosure")))} {
		s.check(os.Chmod(dir, 0o755))
	}
	s.check(exec.Command("chown", "-R", fmt.Sprint(nobody, ":", nobody), s.root).Run())
	return s
}

// userAtWork rewrites the commit that the run started from, and prunes all that no ref holds.
const userAtWork = `n=$(date +%s)$$
git switch -q -c topic$n main; echo $n >topic; git add topic; git commit -qm Topic
git gc -q --prune=now
git switch -q main; echo $n >>README.md; git commit -qa --amend -m Rewritten
git switch -q topic$n; git rebase -q --onto main HEAD^
git reflog expire --expire=now --all; git gc -q --prune=now
git switch -q main; git branch -q -D topic$n`

func TestUserAtWork(t *testing.T) {
	for n := range *trialCount {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			s, j := newSite(t), job{30, true,
				[]string{"--rounds", "30", "--parallel", fmt.Sprint(1 + n%3), "--verify", "test ! -e bad"}}
			s.sh("git add -A; git commit -qm Mine")
			run, ended := s.start(j.args()...), make(chan error, 1)
			go func() { ended <- run.Wait() }()
			// The run starts from the checkout as it stands, so that has to stand until it has been read.
			s.await("the first turn", func() bool { return len(s.written()) > 0 || len(ended) > 0 })
			var failure error
			cycles := 0
			for ; failure == nil && len(ended) == 0; cycles++ {
				if out, err := s.command("sh", "-ec", userAtWork).CombinedOutput(); err != nil {
					failure = fmt.Errorf("the user's git failed: %w\n%s", err, out)
				}
			}
			s.check(<-ended)
			s.check(failure)
			t.Logf("%d cycles of the user's", cycles)
			j.finish(s)
			s.workIsCommitted()
			status := s.sh("git status --porcelain; git log --format=%s")
			if cycles > 0 && status != "Rewritten\nAdd files\n" {
				t.Fatalf("the checkout is not as its user left it:\n%s", status)
			}
		})
	}
}
