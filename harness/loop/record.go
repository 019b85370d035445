package loop

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// maxNames is how many files or tests a round's record names.
const maxNames = 10

func firstNames(names []string) (first []string) {
	for _, name := range names[:min(len(names), maxNames)] {
		first = append(first, state.Brief(name, 200))
	}
	return first
}

// record commits a round: its attempt and any revert, its kept commit, and its journal entry, in one step.
func (r *runner) record(a *attempt) ([]run.Action, error) {
	if err := r.complete(a); err != nil {
		return nil, err
	}
	event := run.RoundEnded{
		Job: a.job, After: a.next, Result: a.result, Against: a.candidate.Run.Head,
		ClaimsDone: a.candidate.ClaimsDone, Closer: r.memory.closer(a), Notes: a.notes,
		Carried: a.carried, Plan: a.planned, Conflicts: a.conflicts, Task: a.task, Undone: a.undone(),
	}
	actions, err := r.recorder.commit(func(s run.State) (_ run.Event, err error) {
		event.Tip, err = r.extendAttempts(s, a)
		event.Round = a.round
		return event, err
	})
	if errors.Is(err, git.ErrCheckedOut) || errors.Is(err, git.ErrRefMoved) {
		return nil, fact.Error("{1}; switch away from that branch, or put it back, then: autosure resume {2}",
			err, r.recorder.id)
	}
	if err != nil {
		return nil, err
	}
	r.memory.remember(a)
	r.tasks.update(actions)
	return actions, nil
}

// complete fills in the round's record, and makes the commit for the run's branch if it is kept.
func (r *runner) complete(a *attempt) error {
	round, found := &a.round, a.result
	round.Amendment = a.job.Amendment()
	round.Reason, round.Output, round.Metric = found.Reason, found.Output, found.Value
	round.Change, round.Metrics, round.Moved = found.Numbers.Change, found.Numbers.All, found.Numbers.Moved
	round.Failing, round.Review = firstNames(found.Failing), found.Review
	round.Took = config.Duration(time.Since(round.Started).Round(time.Millisecond))
	details := []*fact.Fact{found.Detail}
	if len(round.Strays) > 0 {
		details = append(details, fact.Of("New files outside the scope were left out: {1}.", round.Strays))
	}
	details = append(details, a.submoduleEdits())
	round.Explain(fact.Join(details...), found.Advice)
	if a.edited || round.Verdict == state.Kept {
		from, err := r.repo.TreeOf(round.From)
		if err != nil {
			return err
		}
		changes, err := r.repo.DiffTrees(from, a.tree)
		if err != nil {
			return err
		}
		round.Changed = len(changes)
		for _, change := range changes[:min(len(changes), maxNames)] {
			round.Files = append(round.Files, state.Brief(change.Path, 200))
		}
	}
	if round.Verdict != state.Kept {
		return nil
	}
	return r.keep(a)
}

// keep makes the commit that a kept round adds to the run's branch.
func (r *runner) keep(a *attempt) (err error) {
	round, kept := &a.round, a.candidate.Run
	round.Evidence = state.Unchecked
	if kept.Checked {
		round.Evidence = cmp.Or(a.result.Evidence, state.Passed)
	}
	subject, body := round.Describe()
	paragraphs := []string{state.Opening(body, 2500), a.result.Detail.String()}
	if carried := r.memory.carriedInto(a); len(carried) > 0 {
		paragraphs = append(paragraphs, "It builds on:\n- "+strings.Join(carried, "\n- "))
	}
	if round.Amendment.Onto != "" {
		subject, body, err = r.describeKeptWork(round)
		if err != nil {
			return err
		}
		paragraphs = []string{body}
	}
	event := state.Event{Subject: subject, Run: kept.ID, Round: round.N, Evidence: round.Evidence}
	for _, paragraph := range paragraphs {
		event.Body = strings.TrimSpace(event.Body + "\n\n" + paragraph)
	}
	round.Commit, err = r.repo.WriteCommit(git.Commit{
		Tree: a.candidate.Tree, Parents: []git.Hash{kept.Head}, Message: event.Message(), Sign: true,
	})
	return err
}

// extendAttempts puts the attempt, and any revert of it, on top of the attempts branch, and gives the new tip.
func (r *runner) extendAttempts(s run.State, a *attempt) (tip git.Hash, err error) {
	round := &a.round
	if !a.edited && round.Verdict != state.Kept {
		return s.Attempts, nil
	}
	round.Attempt = a.held
	if a.held == "" || a.heldParent != s.Attempts {
		round.Attempt, err = r.attemptCommit(*round, a.tree, s.Attempts)
		if err != nil {
			return "", err
		}
	}
	if !s.Reverts(*round) {
		return round.Attempt, nil
	}
	work, err := r.repo.TreeOf(s.Work)
	if err != nil {
		return "", err
	}
	event := state.Event{
		Subject: fmt.Sprintf("Revert round %d: %s", round.N, round.Reason), Body: round.Detail,
		Run: s.ID, Round: round.N, Verdict: round.Verdict, Attempt: round.Attempt,
	}
	return r.repo.WriteCommit(git.Commit{Tree: work, Parents: []git.Hash{round.Attempt}, Message: event.Message()})
}

func (r *runner) attemptCommit(round state.Round, tree, parent git.Hash) (git.Hash, error) {
	subject, body := round.Describe()
	event := state.Event{
		Subject: fmt.Sprintf("Round %d: %s", round.N, subject), Body: state.Opening(body, 2500),
		Run: r.recorder.id, Round: round.N,
	}
	return r.repo.WriteCommit(git.Commit{Tree: tree, Parents: []git.Hash{parent}, Message: event.Message()})
}
