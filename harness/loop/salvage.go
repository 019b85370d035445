package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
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

func parseMark(note string) (m mark, ok bool) {
	_, err := fmt.Sscan(note, &m.run, &m.round, &m.from)
	return m, err == nil
}

// salvage puts right what a host that died has left: branches that are ahead of the journal, and
// attempts that were never recorded. Those become interrupted rounds.
func (r *runner) salvage(ctx context.Context) error {
	record := r.recorder.state().Run
	if !record.Busy() && !r.repo.HasCommit(record.Attempts) {
		return nil // another clone's run is being stopped
	}
	if err := r.align(record.AttemptsRef(), record.Attempts); err != nil {
		return err
	}
	if err := r.align(record.Ref(), record.Head); err != nil || !record.Rehearsed {
		return err
	}
	spaces, err := r.sandboxes.Abandoned(ctx)
	for _, space := range spaces {
		defer space.Release()
	}
	if err != nil {
		return err
	}
	began := map[int]git.Hash{}
	for _, space := range spaces {
		if m, ok := parseMark(space.Note); ok && m.run == record.Key() {
			began[m.round] = m.from
		}
	}
	// A held commit comes first: it is exactly what the agent left.
	if err := r.salvageHeld(record.ID, began); err != nil {
		return err
	}
	for _, space := range spaces {
		m, ok := parseMark(space.Note)
		if !ok || m.run != record.Key() {
			continue
		}
		snapshot, err := space.Snapshot(ctx)
		if err != nil {
			return err
		}
		if err := r.adopt(m, snapshot.Tree, snapshot.Undone); err != nil {
			return err
		}
		if err := space.Mark(""); err != nil {
			return err
		}
	}
	return nil
}

// salvageHeld records the attempts that were being judged. began says, by round, what each was made on.
func (r *runner) salvageHeld(id state.ID, began map[int]git.Hash) error {
	refs, err := r.repo.Refs(id.HeldRefs())
	if err != nil {
		return err
	}
	for _, hash := range refs {
		commit, err := r.repo.ReadCommit(hash)
		if err != nil {
			return err
		}
		n := state.ParseEvent(commit.Message).Round
		if err := r.adopt(mark{round: n, from: cmp.Or(began[n], commit.Parents[0])}, commit.Tree, nil); err != nil {
			return err
		}
	}
	return r.releaseHeld(id)
}

// adopt records a tree as an interrupted round, unless that round is recorded already.
func (r *runner) adopt(m mark, tree git.Hash, patches []string) error {
	if recorded, err := r.recorded(m.round); recorded || err != nil {
		return err
	}
	start, err := r.repo.TreeOf(m.from)
	if err != nil {
		return err
	}
	_, err = r.record(&attempt{
		round: state.Round{N: m.round, From: m.from, Started: time.Now().UTC(), Verdict: state.RoundInterrupted},
		start: start, tree: tree, edited: tree != start, patches: patches,
		result: check.Result{Reason: state.Crashed, Detail: fact.Of("its process died before the round was judged")},
	})
	return err
}

func (r *runner) recorded(round int) (bool, error) {
	view, err := r.host.Journal.View()
	if err == nil {
		_, err = view.Round(r.recorder.id, round)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// align puts a branch where the journal says it is. It never moves one that holds a person's commits.
func (r *runner) align(ref string, want git.Hash) error {
	id := r.recorder.id
	at, err := r.repo.Ref(ref)
	if err != nil || at == want {
		return err
	}
	if !r.repo.HasCommit(want) {
		return fault.Usage("this clone lacks the commits of {1}; fetch them with: autosure sync", id)
	}
	ours, err := r.holdsOnlyOurs(at, want)
	if err != nil {
		return err
	}
	if !ours {
		return fact.Error("{1} holds commits that this run did not make ({2}); build on them with: "+
			"autosure run GOAL --from {3}", state.ShortRef(ref), git.ErrRefMoved, id.Branch())
	}
	return r.repo.UpdateRefs(git.RefUpdate{Name: ref, Old: at, New: want})
}

// holdsOnlyOurs reports whether a branch is missing or behind, or ahead by a round that did not reach the journal.
func (r *runner) holdsOnlyOurs(at, want git.Hash) (bool, error) {
	if at == "" {
		return true, nil
	}
	if behind, err := r.repo.IsAncestor(at, want); behind || err != nil {
		return behind, err
	}
	commit, err := r.repo.ReadCommit(at)
	if err != nil {
		return false, err
	}
	event := state.ParseEvent(commit.Message)
	recorded, err := r.recorded(event.Round)
	return event.Run == r.recorder.id && event.Round > 0 && !recorded, err
}
