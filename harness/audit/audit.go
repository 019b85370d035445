// Package audit checks that the journal agrees with the branches.
package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// Findings is what the audit of one run found.
type Findings struct {
	Problems []string
	// Kept holds the kept rounds in the order of the run's branch.
	Kept []state.Round
	// Changed describes the changes that a person made to its checks. They are no problem, and must be known.
	Changed []string
	// Absent says that this clone has fetched the run's record but not its commits.
	Absent bool
}

type auditor struct {
	Findings
	repo   *git.Repo
	run    state.Run
	rounds map[int]state.Round
}

// Run audits one run as of view.
func Run(project *state.Project, view state.View, run state.Run) (Findings, error) {
	rounds, err := view.Rounds(run.ID, 1, run.Last)
	if err != nil {
		return Findings{}, err
	}
	a := &auditor{repo: project.Repo, run: run, rounds: map[int]state.Round{}}
	attention, err := view.Attention(run)
	if err != nil {
		return Findings{}, err
	}
	for _, entry := range attention {
		if entry.Kind == state.AttentionOptions {
			a.Changed = append(a.Changed, entry.Detail)
		}
	}
	counts := map[state.Verdict]int{}
	for _, round := range rounds {
		a.rounds[round.N] = round
		counts[run.FateOf(round)]++
	}
	if counts[state.Kept] != run.Kept || counts[state.Reverted] != run.Reverted {
		a.problem("its record counts %d kept and %d reverted, but its rounds are %d and %d", run.Kept, run.Reverted,
			counts[state.Kept], counts[state.Reverted])
	}
	_, local, err := project.Home.Local(run)
	a.Absent = !local && (!a.repo.HasCommit(run.Head) || !a.repo.HasCommit(run.Attempts))
	if err != nil || a.Absent {
		return a.Findings, err
	}
	for _, check := range []func() error{
		func() error { return a.branch(run.Ref(), run.Head, local) },
		func() error { return a.branch(run.AttemptsRef(), run.Attempts, local) },
		a.kept, a.attempts,
	} {
		if err := check(); err != nil {
			a.problem("its history cannot be read: %v", err)
		}
	}
	return a.Findings, nil
}

func (a *auditor) problem(format string, args ...any) { //nolint:forbidigo // the arguments of fmt
	a.Problems = append(a.Problems, fmt.Sprintf(format, args...))
}

// branch checks a branch's tip. A round's refs move before the journal does, so a branch of an
// active run may be ahead by rounds that this view does not hold yet.
func (a *auditor) branch(ref string, want git.Hash, local bool) error {
	at, err := a.repo.Ref(ref)
	name := state.ShortRef(ref)
	if err != nil || at == want || at == "" && !local {
		return err
	}
	if at == "" {
		a.problem("%s is missing; put it back with: git update-ref %s %s", name, ref, want)
		return nil
	}
	for tip := at; a.run.Active(); {
		commit, err := a.repo.ReadCommit(tip)
		if err != nil {
			return err
		}
		n := state.ParseEvent(commit.Message).Round
		if _, recorded := a.rounds[n]; recorded || n == 0 || len(commit.Parents) != 1 {
			break
		}
		tip = commit.Parents[0]
		if tip == want {
			return nil
		}
	}
	a.problem("%s is at %s, but the journal says %s", name, at.Short(), want.Short())
	return nil
}

// walk visits the commits between base and tip, oldest first.
func (a *auditor) walk(base, tip git.Hash, visit func(git.Hash, git.Commit)) error {
	line, err := a.repo.Line(context.Background(), tip, base)
	if err != nil {
		return err
	}
	at, linear := base, true
	err = a.repo.EachCommit(line, func(hash git.Hash, commit git.Commit) {
		linear = linear && slices.Equal(commit.Parents, []git.Hash{at})
		if linear {
			visit(hash, commit)
			at = hash
		}
	})
	if err == nil && at != tip {
		return fmt.Errorf("%s does not descend in a line from the base", tip.Short())
	}
	return err
}

// kept checks that the run's branch holds the kept rounds and nothing else. A rebase stands for those before it.
func (a *auditor) kept() error {
	err := a.walk(a.run.Base, a.run.Head, func(hash git.Hash, commit git.Commit) {
		round := a.rounds[state.ParseEvent(commit.Message).Round]
		if round.Verdict != state.Kept || round.Commit != hash {
			a.problem("commit %s on its branch is no kept round", hash.Short())
			return
		}
		a.Kept = append(a.Kept, round)
	})
	want := 0
	for _, round := range a.rounds {
		if round.Verdict == state.Kept && round.N >= a.run.Rebased {
			want++
		}
	}
	if err == nil && len(a.Kept) != want {
		a.problem("its branch holds %d of its %d kept rounds", len(a.Kept), want)
	}
	return err
}

// attempts checks that every attempt is on the attempts branch, and each reverted one is followed by its revert.
func (a *auditor) attempts() error {
	present, reverted := map[git.Hash]bool{}, map[git.Hash]bool{}
	absent := 0 // a push may have left the attempts up to this round behind
	err := a.walk(a.run.Start(), a.run.Attempts, func(hash git.Hash, commit git.Commit) {
		event := state.ParseEvent(commit.Message)
		present[hash] = true
		reverted[commit.Parents[0]] = event.Attempt == commit.Parents[0]
		if event.Kind == state.EventSync {
			absent = max(absent, event.Round)
		}
	})
	for n := absent + 1; err == nil && n <= a.run.Last; n++ {
		switch round := a.rounds[n]; {
		case round.Attempt != "" && !present[round.Attempt]:
			a.problem("the attempt of round %d is not on its attempts branch", n)
		case round.Verdict == state.Reverted && round.Attempt != "" && !reverted[round.Attempt]:
			a.problem("round %d has no revert commit", n)
		}
	}
	return err
}
