package state

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// ErrHostedHere says that another clone changed a run on which a process of this machine is working.
var ErrHostedHere = fact.Error("is running here, and another clone has changed it too")

// Joined says what Join did.
type Joined struct {
	// Gained counts the events that were new here.
	Gained int
	// Forks lists the runs that both sides wrote to.
	Forks []Fork
	// Contested names the other records on which the two sides differ. Both versions are in the history.
	Contested []string
}

// Fork says that ID now names the other clone's run, and that this clone's goes on as As.
type Fork struct{ ID, As ID }

// Join makes the journal a single line that holds every event of this clone and of theirs, a
// journal commit from another clone. If both have events that the other lacks, those of one side are
// made again on top of the other's.
//
// The branches of the runs that changed, and of those in shared, follow their records wherever this
// repository has the commits. Nothing is started, and this machine's watcher keeps its own record.
func (j *Journal) Join(ctx context.Context, home Home, theirs git.Hash, shared []ID) (joined Joined, err error) {
	their, err := j.At(theirs)
	if err != nil {
		return Joined{}, err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for range 20 {
		attempt := &join{journal: j, home: home, theirs: their, locks: map[ID]*HeldLock{}, begun: map[ID]bool{}}
		err = attempt.run(ctx, shared)
		for id, held := range attempt.locks {
			// A watcher resumes what was left unfinished, and must not do so with another clone's orders.
			held.Release(err == nil || !slices.Contains(attempt.unfinished, id))
		}
		if !errors.Is(err, git.ErrRefMoved) {
			return attempt.Joined, err
		}
	}
	return Joined{}, fact.Error("the journal keeps changing while it is merged with the remote's: {1}; "+
		"try again between rounds", err)
}

// Excerpt gives a commit that can be pushed without force: theirs, which must have been joined, followed by the
// chosen ones of the events that it lacks. The journal stays as it is, and a later Join knows those events for its own.
func (v View) Excerpt(ctx context.Context, theirs git.Hash, chosen func(Event) bool) (git.Hash, error) {
	journal := Open(v.repo)
	their, err := journal.At(theirs)
	if err != nil {
		return "", err
	}
	j := &join{journal: journal, ours: v, theirs: their, tx: &Tx{}}
	mine, _, err := j.unshared(ctx)
	if err != nil {
		return "", err
	}
	err = j.replayAll(their, slices.DeleteFunc(mine, func(e entry) bool { return !chosen(ParseEvent(e.Message)) }))
	return j.tx.Commit, err
}

// join is one attempt, which fails as a whole if another process appends meanwhile.
type join struct {
	Joined
	journal      *Journal
	home         Home
	ours, theirs View
	tx           *Tx
	unfinished   []ID
	locks        map[ID]*HeldLock
	begun        map[ID]bool // the forks that have their first commit
}

func (j *join) run(ctx context.Context, shared []ID) error {
	ours, local, err := j.journal.tip()
	if err != nil {
		return err
	}
	j.ours, j.tx, j.unfinished = ours, &Tx{View: ours}, j.home.Unfinished()
	mine, yours, err := j.unshared(ctx)
	if err != nil {
		return err
	}
	changed := runsIn(yours)
	if j.Gained > 0 {
		if err := j.rebuild(mine, yours, changed); err != nil {
			return err
		}
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(append(changed, shared...)))) {
		if err := j.moveBranches(id); err != nil {
			return err
		}
	}
	j.tx.Move(git.RefUpdate{Name: Branch, Old: local, New: j.tx.Commit})
	if len(j.tx.moves) == 0 {
		return nil
	}
	return j.journal.repo.UpdateRefs(j.tx.moves...)
}

// rebuild puts mine on top of their journal. Runs that are never pushed would be made again at each join, so if mine
// are more, and nothing has to be settled between the sides, it puts yours on top of this journal instead.
func (j *join) rebuild(mine, yours []entry, changed []ID) error {
	var ownRuns []ID
	proposals := false
	for _, e := range mine {
		event := ParseEvent(e.Message)
		ownRuns, proposals = append(ownRuns, event.Run), proposals || event.OfProposal()
	}
	ownRuns = slices.Compact(ownRuns)
	for _, id := range changed {
		if err := j.lock(id); err != nil {
			return err
		}
		if slices.Contains(ownRuns, id) {
			j.Forks = append(j.Forks, Fork{id, j.freeID(id)})
		}
	}
	onto, replayed := j.theirs, mine
	if len(mine) > len(yours) && len(j.Forks) == 0 && !proposals {
		onto, replayed = j.ours, yours
	}
	if err := j.replayAll(onto, replayed); err != nil {
		return err
	}
	for _, fork := range j.Forks {
		if err := j.settle(fork); err != nil {
			return err
		}
	}
	if err := j.keepOrder(ownRuns); err != nil {
		return err
	}
	return j.keepWatcher()
}

// keepOrder puts this clone's recent runs first and back in their order, down to the last of own. Otherwise the replay
// would change which run a command without an id means.
func (j *join) keepOrder(own []ID) error {
	ours, ourErr := j.ours.Recent()
	joined, joinedErr := j.tx.Recent()
	if err := errors.Join(ourErr, joinedErr); err != nil {
		return err
	}
	var first []ID
	for i, id := range ours {
		fork, _ := j.forkOf(id)
		ours[i] = cmp.Or(fork.As, id)
		if slices.Contains(own, id) {
			first = ours[:i+1]
		}
	}
	if slices.Equal(first, joined[:min(len(first), len(joined))]) {
		return nil
	}
	if err := j.tx.MakeLatest(first...); err != nil {
		return err
	}
	return j.tx.Record(Event{Kind: EventSync, Subject: "Keep the order of this clone's runs"})
}

// lock keeps this machine's processes off a run while its record is replaced.
func (j *join) lock(id ID) error {
	if _, err := j.ours.Run(id); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	held, err := j.home.RunLock(id).Take("autosure sync")
	if err != nil {
		return err
	}
	if held == nil {
		return fact.Error("run {1} {2}; wait for it or use autosure stop {1}, then sync again, which keeps both",
			id, ErrHostedHere)
	}
	j.locks[id] = held
	return nil
}

// keepWatcher undoes what the other journal says of this machine, which it can only be when two
// machines have the same name and path.
func (j *join) keepWatcher() error {
	before, err := j.ours.Watcher(j.home)
	if err != nil {
		return err
	}
	if after, err := j.tx.Watcher(j.home); err == nil && after == before {
		return nil
	}
	j.tx.PutWatcher(j.home, before)
	return j.tx.Record(Event{Kind: EventSync, Subject: "Keep this machine's own watcher state"})
}

// moveBranches brings a run's branches to its record. It never drops a commit that only a branch holds.
func (j *join) moveBranches(id ID) error {
	run, err := j.tx.Run(id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	before, _ := j.ours.Run(id) // a run that is new here has no earlier tips
	_, forked := j.forkOf(id)
	if forked && before.Private != run.Private {
		// Our side has its new names by now, and the old ones would hide theirs or be hidden by them.
		for _, ref := range []string{before.Ref(), before.AttemptsRef()} {
			if err := j.moveBranch(ref, "", "", true); err != nil {
				return err
			}
		}
	}
	if err := j.moveBranch(run.Ref(), before.Head, run.Head, forked); err != nil {
		return err
	}
	if !forked {
		if err := j.keepLeftBehind(id, before.Attempts, run.Attempts); err != nil {
			return err
		}
	}
	return j.moveBranch(run.AttemptsRef(), before.Attempts, run.Attempts, forked)
}

// moveBranch moves a ref whose record changed from one tip to another.
func (j *join) moveBranch(ref string, before, target git.Hash, forked bool) error {
	repo := j.journal.repo
	at, err := repo.Ref(ref)
	if err != nil {
		return err
	}
	if target != "" && !repo.HasCommit(target) {
		target = ""
	}
	move := forked || target != "" && (at == "" || at == before)
	if !move && target != "" && at != target {
		move, err = repo.IsAncestor(at, target)
		if err != nil {
			return err
		}
	}
	if move {
		j.tx.Move(git.RefUpdate{Name: ref, Old: at, New: target})
	}
	return nil
}
