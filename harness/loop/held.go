package loop

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// holdAfter is how long checks may run before the attempt gets a ref of its own. Until then its
// marked workspace holds it, and checks that end sooner save the round one write to disk.
const holdAfter = 25 * time.Millisecond

// held is an attempt's commit while it is judged. That of a round which changed nothing is empty.
type held struct {
	repo           *git.Repo
	ref            string
	commit, parent git.Hash
	once           sync.Once
	err            error
}

// save makes the attempt's tree a commit, and sees that neither a crash nor git gc can lose it.
func (s *slot) save(a *attempt) (err error) {
	merged := a.saved != nil
	if merged {
		a.saved.drop()
	}
	h := &held{repo: s.repo, ref: s.heldRef(), parent: s.current().Attempts}
	if a.saved = h; a.tree == a.start {
		return nil
	}
	if h.commit, err = s.attemptCommit(a.round, a.tree, h.parent); err != nil {
		return err
	} else if merged {
		return h.now() // the workspace is about to be rewritten with the merge
	}
	time.AfterFunc(holdAfter, func() { _ = h.now() }) // the round's own commit meets the same error
	return nil
}

func (s *slot) heldRef() string { return s.id.HeldRefs() + strconv.Itoa(s.n) }

// now gives the commit its ref, if it still needs one.
func (h *held) now() error {
	h.once.Do(func() {
		if h.commit != "" {
			old, err := h.repo.Ref(h.ref)
			h.err = cmp.Or(err, h.repo.UpdateRefs(git.RefUpdate{Name: h.ref, Old: old, New: h.commit}))
		}
	})
	return h.err
}

// drop says that the commit needs no ref of its own any more.
func (h *held) drop() { h.once.Do(func() {}) }

func (r *runner) attemptCommit(round state.Round, tree, parent git.Hash) (git.Hash, error) {
	subject, body := describe(round)
	event := state.Event{Subject: fmt.Sprintf("Round %d: %s", round.N, subject), Body: body, Run: r.id, Round: round.N}
	return r.repo.WriteCommit(git.Commit{Tree: tree, Parents: []git.Hash{parent}, Message: event.Message()})
}

// describe gives a commit's subject and body from the agent's summary.
func describe(round state.Round) (subject, body string) {
	first, rest, _ := strings.Cut(round.Summary, "\n")
	subject = strings.TrimSuffix(strings.Trim(first, " \t#*`"), ".")
	if subject = state.Brief(subject, 72); strings.HasSuffix(subject, "…") {
		rest = round.Summary
	}
	switch {
	case subject != "":
	case round.Item != "":
		subject = state.Brief(round.Item, 72)
	case len(round.Files) > 0:
		subject = state.Brief("Change "+strings.Join(round.Files, ", "), 72)
	default:
		subject = "Work without a summary"
	}
	return subject, strings.TrimSpace(rest)
}

// present makes git in the lab show a candidate as committed, as it will be for anyone who checks
// it out. A check such as `make generate && git diff --exit-code` depends on that.
func (b *bench) present(ctx context.Context, tree git.Hash, a *attempt) (err error) {
	commit := a.saved.commit
	if commit == "" || tree != a.tree {
		if commit, err = b.runner.attemptCommit(a.round, tree, a.saved.parent); err != nil {
			return err
		}
	}
	if err := b.Restore(ctx, tree); err != nil {
		return err
	}
	return b.Present(ctx, commit)
}
