//go:build linux

package crash

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

// applying brings in work that adds, changes and deletes files, by fast-forward or as one commit.
func applying(t *testing.T) func(*testing.T, *rand.Rand) trial {
	model := newSite(t)
	model.succeed("run", "Work.", "--name", "job", "--from", "HEAD", "--rounds", "2", "--agent-cmd",
		`rm -f PLAN.md; mkdir -p new; for n in 1 2 3 4 5 6; do seq 9999 >new/$AUTOSURE_ROUND$n; done
		echo more >>src/code`)
	plain, squash := changing(model, nil, "apply"), changing(model, nil, "apply", "--squash")
	return func(t *testing.T, dice *rand.Rand) trial {
		if dice.IntN(2) == 0 {
			return squash(t)
		}
		return plain(t)
	}
}

// approving publishes the skill that the bundled example proposes.
func approving(t *testing.T) func(*testing.T, *rand.Rand) trial {
	model := emptySite(t)
	model.check(os.CopyFS(model.repo, os.DirFS("../../examples/learn")))
	model.sh("git init -q -b main --template=; git add -A; git commit -qm 'Add files'")
	model.succeed("propose", "--source", "claude", "--memory", "history", "--proposal-only")
	model.dirty()
	id := model.sh("git branch --list 'autosure/proposal/*' --format='%(refname:lstrip=4)' | grep -v ^agents-")
	approvals := func(s *site) string { return s.sh("git log --format=%s autosure/state | grep ^Approve || true") }
	approve := changing(model, approvals, "approve", strings.TrimSpace(id))
	return func(t *testing.T, _ *rand.Rand) trial { return approve(t) }
}

// changing makes trials of a command that changes the checkout, each on a copy of the model. Once
// autosure has started again, the checkout, with whatever more describes, is as before or as after.
func changing(model *site, more func(*site) string, args ...string) func(*testing.T) trial {
	describe := func(s *site) string {
		if more == nil {
			return s.checkout()
		}
		return s.checkout() + more(s)
	}
	copyModel := func(t *testing.T) *site {
		s := emptySite(t)
		s.check(os.CopyFS(s.repo, os.DirFS(model.repo)))
		return s
	}
	done := copyModel(model.T)
	before := describe(done)
	done.succeed(args...)
	after := describe(done)
	if before == after {
		model.Fatalf("autosure %q changed nothing", args)
	}
	return func(t *testing.T) trial {
		s, now, tried := copyModel(t), before, false
		look := func() {
			now = describe(s)
			if now != before && now != after {
				s.Fatalf("the checkout is neither as before:\n%s\nnor as after:\n%s\nbut:\n%s", before, after, now)
			}
		}
		next := func() []string {
			if tried || now == after {
				return nil
			}
			tried = true
			return args
		}
		return trial{site: s, next: next, afterKill: func() { look(); tried = false }, atEnd: func() {
			look()
			if now != after {
				s.Fatal("the command succeeded, and changed nothing")
			}
		}}
	}
}
