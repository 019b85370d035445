package remote

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// maxRaces bounds how often a push starts again after another clone was faster.
const maxRaces = 8

// push plans on the remote as last fetched, guards the plan and carries it out. It plans again
// whenever another clone got there first.
func (l *link) push(ctx context.Context, plan func() ([]git.RefUpdate, error)) error {
	for race := 1; ; race++ {
		updates, err := plan()
		if err != nil {
			return err
		}
		err = l.send(ctx, updates)
		if !errors.Is(err, git.ErrRemoteMoved) || race == maxRaces {
			return err
		}
		if err := l.fetch(ctx); err != nil {
			return err
		}
	}
}

// send pushes updates in one step. Only a run's attempts may stay behind: nobody chose to keep them, so they must
// never hold up what was kept.
func (l *link) send(ctx context.Context, updates []git.RefUpdate) error {
	at := slices.IndexFunc(updates, func(u git.RefUpdate) bool { return attemptsOf(u.Name) != "" })
	if at < 0 {
		if err := l.guard(ctx, updates); err != nil {
			return err
		}
		return l.move(ctx, updates)
	}
	attempts, needed := updates[at], slices.Delete(slices.Clone(updates), at, at+1)
	if err := l.guard(ctx, needed); err != nil {
		return err
	}
	attempts, why, err := l.trimAttempts(ctx, attempts, needed)
	if err != nil {
		return err
	}
	err = l.move(ctx, append(slices.Clip(needed), attempts))
	if err != nil && attempts.New != attempts.Old && !errors.Is(err, git.ErrRemoteMoved) && ctx.Err() == nil {
		// An atomic push does not say which ref was at fault. If the rest goes through, it was this one.
		why = fact.Of("{1} did not take them: {2}", l.remote.Name, state.Within(git.Refusal(err), state.Brief, 600))
		err = l.move(ctx, needed)
	}
	if err == nil && why != nil && why.String() != l.leftBehind {
		l.say(fact.Of("Some attempts of run {1} stayed behind, because {2}\nThey are in this clone, "+
			"up to commit {3}. Kept work and the journal do not need them.",
			attemptsOf(attempts.Name), why, updates[at].New.Short()))

	}
	if err == nil {
		l.leftBehind = why.String()
	}
	return err
}

func (l *link) move(ctx context.Context, updates []git.RefUpdate) error {
	if err := l.remote.Push(ctx, updates...); err != nil {
		return err
	}
	for _, u := range updates {
		l.refs[u.Name] = u.New
	}
	return nil
}

// attemptsOf gives the run whose attempts a remote's ref holds, or "".
func attemptsOf(ref string) state.ID {
	name, ok := strings.CutPrefix(ref, state.ID("").RemoteAttemptsRef())
	if !ok {
		return ""
	}
	id, _ := state.ParseID(name) // a branch with any other name is not ours
	return id
}

// trimAttempts shortens an update of attempts to end before the first commit that must not go, and says why it did.
// The commits of needed have passed the guard.
func (l *link) trimAttempts(
	ctx context.Context, attempts git.RefUpdate, needed []git.RefUpdate,
) (trimmed git.RefUpdate, why *fact.Fact, err error) {
	commits, err := l.onlyIn(ctx, attempts, needed)
	if err != nil {
		return attempts, nil, err
	}
	if err := l.refuseUncommitted(commits); err != nil {
		return attempts, nil, err
	}
	end, why, err := l.firstLarge(ctx, commits)
	if err != nil {
		return attempts, nil, err
	}
	found, err := l.findSecrets(ctx, commits[:end])
	if err != nil {
		return attempts, nil, err
	}
	for _, f := range found {
		if i := slices.Index(commits, f.commit); i < end {
			end = i
			why = fact.Of("seems to hold a secret in {1} ({2}). If it is none, add --allow-secret {3}.",
				f.place, f.rule, f.commit.Short())
		}
	}
	if end == len(commits) {
		return attempts, nil, nil
	}
	first, err := l.Repo.ReadCommit(commits[end])
	if err != nil {
		return attempts, nil, err
	}
	attempts.New = attempts.Old
	if len(first.Parents) > 0 {
		attempts.New = first.Parents[0]
	}
	round := state.ParseEvent(first.Message).Round
	return attempts, fact.Of("the attempt of round {1}, which the later ones follow, {2}", round, why), nil
}

// onlyIn lists, oldest first, the commits that one update would publish and the others would not.
func (l *link) onlyIn(ctx context.Context, update git.RefUpdate, others []git.RefUpdate) ([]git.Hash, error) {
	commits, err := l.outgoing(ctx, update)
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	theirs, err := l.outgoing(ctx, others...)
	shared := map[git.Hash]bool{}
	for _, commit := range theirs {
		shared[commit] = true
	}
	return slices.DeleteFunc(commits, func(commit git.Hash) bool { return shared[commit] }), err
}

// firstLarge gives the index of the first commit that adds a large file, or else the number of commits.
func (l *link) firstLarge(ctx context.Context, commits []git.Hash) (index int, why *fact.Fact, err error) {
	changes, err := l.Repo.SizedChanges(ctx, commits)
	for _, c := range changes {
		if c.NewSize > git.LargeFile {
			why = fact.Of("holds {1}, of {2} MiB. No attempt with a file over {3} MiB is sent.",
				state.Brief(c.Path, 200), c.NewSize>>20, git.LargeFile>>20)
			return slices.Index(commits, c.Commit), why, err
		}
	}
	return len(commits), nil, err
}
