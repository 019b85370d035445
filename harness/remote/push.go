package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/state"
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
		why = fmt.Sprintf("%s did not take them: %s", l.remote.Name, state.Brief(git.Refusal(err), 600))
		err = l.move(ctx, needed)
	}
	if err == nil && why != "" && why != l.leftBehind {
		l.say(fmt.Sprintf("Some attempts of run %s stayed behind, because %s\n"+
			"They are in this clone, up to commit %s. Kept work and the journal do not need them.",
			attemptsOf(attempts.Name), why, updates[at].New.Short()))
	}
	if err == nil {
		l.leftBehind = why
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
) (trimmed git.RefUpdate, why string, err error) {
	commits, err := l.onlyIn(ctx, attempts, needed)
	if err != nil {
		return attempts, "", err
	}
	if err := l.refuseUncommitted(commits); err != nil {
		return attempts, "", err
	}
	end, why, err := l.firstLarge(commits)
	if err != nil {
		return attempts, "", err
	}
	found, err := l.findSecrets(ctx, commits[:end])
	if err != nil {
		return attempts, "", err
	}
	for _, f := range found {
		if i := slices.Index(commits, f.commit); i < end {
			end = i
			why = fmt.Sprintf("seems to hold a secret in %s (%s). If it is none, add --allow-secret %s.",
				f.place, f.rule, f.commit.Short())
		}
	}
	if end == len(commits) {
		return attempts, "", nil
	}
	first, err := l.Repo.ReadCommit(commits[end])
	if err != nil {
		return attempts, "", err
	}
	attempts.New = attempts.Old
	if len(first.Parents) > 0 {
		attempts.New = first.Parents[0]
	}
	round := state.ParseEvent(first.Message).Round
	return attempts, fmt.Sprintf("that of round %d, which the later ones follow, %s", round, why), nil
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
func (l *link) firstLarge(commits []git.Hash) (index int, why string, err error) {
	for i, commit := range commits {
		changes, err := l.Repo.SizedChanges(commit)
		if err != nil {
			return 0, "", err
		}
		for _, c := range changes {
			if c.NewSize > git.LargeFile {
				return i, fmt.Sprintf("holds %s, of %d MiB. No attempt with a file over %d MiB is sent.",
					state.Brief(c.Path, 200), c.NewSize>>20, git.LargeFile>>20), nil
			}
		}
	}
	return len(commits), "", nil
}
