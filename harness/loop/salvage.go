package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// mark is the note on a workspace while it holds a round that is not in the journal.
type mark struct {
	run   string
	round int
	from  git.Hash
}

func (m mark) String() string { return fmt.Sprintf("%s %d %s", m.run, m.round, m.from) }

func parseMark(note string) (m mark, err error) {
	_, err = fmt.Sscan(note, &m.run, &m.round, &m.from)
	return m, err
}

// salvage puts right what a host that died has left: branches that are ahead of the journal, and
// attempts that were never recorded. Those become interrupted rounds.
func (r *runner) salvage(ctx context.Context) error {
	run := r.current()
	if !run.Busy() && !r.repo.HasCommit(run.Attempts) {
		return nil // another clone's run is being stopped
	}
	if err := cmp.Or(r.align(run.AttemptsRef(), run.Attempts), r.align(run.Ref(), run.Head)); err != nil || !run.Rehearsed {
		return err
	}
	spaces, err := workspace.Abandoned(ctx, r.repo, r.pool(), run.Key())
	if err != nil {
		return err
	}
	if r.opts.InPlace {
		space, err := r.checkout(ctx)
		if err != nil {
			return err
		}
		spaces = append(spaces, space)
	}
	marks := map[int]mark{}
	for _, space := range spaces {
		defer space.Release()
		if m, err := parseMark(space.Note); err == nil && m.run == run.Key() {
			marks[m.round] = m
		}
	}
	// A held commit comes first: it is what the agent left, while checks have since run in its workspace.
	if err := r.salvageHeld(marks); err != nil {
		return err
	}
	for _, space := range spaces {
		if m, err := parseMark(space.Note); err == nil && m.run == run.Key() {
			snapshot, err := space.Snapshot(ctx)
			if err == nil {
				err = r.adopt(m, snapshot.Tree)
			}
			if err != nil {
				return err
			}
			if err := space.Mark(""); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *runner) salvageHeld(marks map[int]mark) error {
	refs, err := r.repo.Refs(r.id.HeldRefs())
	if err != nil {
		return err
	}
	for _, hash := range refs {
		commit, err := r.repo.ReadCommit(hash)
		if err != nil {
			return err
		}
		n := state.ParseEvent(commit.Message).Round
		if err := r.adopt(mark{round: n, from: cmp.Or(marks[n].from, commit.Parents[0])}, commit.Tree); err != nil {
			return err
		}
	}
	return r.releaseHeld(refs)
}

// releaseHeld deletes held refs whose rounds are in the journal.
func (r *runner) releaseHeld(refs map[string]git.Hash) error {
	var deletions []git.RefUpdate
	for name, hash := range refs {
		if hash != "" {
			deletions = append(deletions, git.RefUpdate{Name: name, Old: hash})
		}
	}
	if len(deletions) == 0 {
		return nil
	}
	return r.repo.UpdateRefs(deletions...)
}

// adopt records a tree as an interrupted round, unless that round is recorded already.
func (r *runner) adopt(m mark, tree git.Hash) error {
	if recorded, err := r.recorded(m.round); recorded || err != nil {
		return err
	}
	start, err := r.repo.TreeOf(m.from)
	if err != nil {
		return err
	}
	return r.record(&attempt{
		ticket: &ticket{}, round: state.Round{N: m.round, From: m.from, Started: time.Now().UTC()}, start: start, tree: tree, saved: &held{},
		verdict: verdict{is: state.RoundInterrupted, reason: state.Crashed, detail: "its process died before the round was judged"},
	})
}

func (r *runner) recorded(round int) (bool, error) {
	view, err := r.host.Journal.View()
	if err == nil {
		_, err = view.Round(r.id, round)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// align puts a branch where the journal says it is. It moves only a branch that is missing or
// behind, or ahead by a round whose commit did not reach the journal.
func (r *runner) align(ref string, want git.Hash) error {
	at, err := r.repo.Ref(ref)
	if err != nil || at == want {
		return err
	}
	if !r.repo.HasCommit(want) {
		return fault.Usage(fmt.Sprintf("this clone lacks the commits of %s; fetch them with: autosure sync", r.id))
	}
	ours := at == ""
	if !ours {
		if ours, err = r.repo.IsAncestor(at, want); err != nil {
			return err
		}
	}
	if !ours {
		commit, err := r.repo.ReadCommit(at)
		if err != nil {
			return err
		}
		event := state.ParseEvent(commit.Message)
		recorded, err := r.recorded(event.Round)
		if err != nil {
			return err
		}
		ours = event.Run == r.id && event.Round > 0 && !recorded
	}
	if !ours {
		return fmt.Errorf("%s holds commits that this run did not make (%w); build on them with: autosure run GOAL --from %s",
			state.ShortRef(ref), git.ErrRefMoved, r.id.Branch())
	}
	return r.repo.UpdateRefs(git.RefUpdate{Name: ref, Old: at, New: want})
}
