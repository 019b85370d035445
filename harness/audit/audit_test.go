package audit_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/audit"
	"github.com/autosure/autosure/internal/testrepo"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// history is a sound run of one kept round and one reverted round, for a test to spoil.
type history struct {
	t       *testing.T
	project *state.Project
	run     state.Run
	rounds  []state.Round
	// refs overrides where the two branches stand. An empty hash leaves one out.
	refs map[string]git.Hash
}

func (h *history) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *history) commit(event state.Event, parents ...git.Hash) git.Hash {
	event.Run = "r"
	hash, err := h.project.Repo.WriteCommit(git.Commit{Tree: git.EmptyTree, Parents: parents, Message: event.Message()})
	h.must(err)
	return hash
}

func newHistory(t *testing.T) *history {
	project, err := state.OpenProject(testrepo.New(t, testrepo.Files{"a": "1"}))
	h := &history{t: t, project: project, refs: map[string]git.Hash{}}
	h.must(err)
	t.Cleanup(func() { project.Close() })
	base, err := project.Repo.Ref("HEAD")
	h.must(err)
	kept := h.commit(state.Event{Subject: "kept", Round: 1}, base)
	first := h.commit(state.Event{Subject: "first", Round: 1}, base)
	second := h.commit(state.Event{Subject: "second", Round: 2}, first)
	revert := h.commit(state.Event{Subject: "revert", Round: 2, Attempt: second}, second)
	h.run = state.Run{
		ID: "r", Phase: state.Ended, Base: base, Head: kept, Attempts: revert, Last: 2, Kept: 1, Reverted: 1,
	}
	h.rounds = []state.Round{
		{N: 1, Verdict: state.Kept, Attempt: first, Commit: kept}, {N: 2, Verdict: state.Reverted, Attempt: second},
	}
	return h
}

func (h *history) audit() []string {
	h.must(h.project.Home.SaveLocal(h.run, state.Local{}))
	h.must(h.project.Journal.Append(func(tx *state.Tx) error {
		tx.PutRun(h.run)
		for _, round := range h.rounds {
			tx.PutRound("r", round)
		}
		for ref, tip := range map[string]git.Hash{h.run.Ref(): h.run.Head, h.run.AttemptsRef(): h.run.Attempts} {
			if other, set := h.refs[ref]; set {
				tip = other
			}
			tx.Move(git.RefUpdate{Name: ref, New: tip})
		}
		return tx.Record(state.Event{Subject: "run"})
	}))
	view, err := h.project.Journal.View()
	h.must(err)
	found, err := audit.Run(h.project, view, h.run)
	h.must(err)
	return found.Problems
}

func TestEachProblemIsFound(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	ahead := func(h *history) { h.refs[h.run.Ref()] = h.commit(state.Event{Round: 3}, h.run.Head) }
	for _, c := range []struct {
		want  string
		spoil func(*history)
	}{
		{"", func(*history) {}},
		{"", func(h *history) { ahead(h); h.run.Phase = state.Looping }},
		{"", func(h *history) {
			h.run.Attempts = h.commit(state.Event{Kind: state.EventSync, Round: 2}, h.run.Base)
		}},
		{"but the journal says", ahead},
		{"counts 1 kept and 2 reverted", func(h *history) { h.run.Reverted = 2 }},
		{"autosure/run/r is missing", func(h *history) { h.refs[h.run.Ref()] = "" }},
		{"autosure/attempts/r is at", func(h *history) { h.refs[h.run.AttemptsRef()] = h.run.Base }},
		{"is no kept round", func(h *history) { h.run.Head = h.commit(state.Event{Subject: "foreign"}, h.run.Head) }},
		{"holds 0 of its 1 kept rounds", func(h *history) { h.run.Head = h.run.Base }},
		{"does not descend in a line", func(h *history) {
			h.run.Head = h.commit(state.Event{}, h.run.Head, h.run.Attempts)
		}},
		{"attempt of round 2 is not on", func(h *history) { h.run.Attempts = h.rounds[0].Attempt }},
		{"round 2 has no revert", func(h *history) { h.run.Attempts = h.rounds[1].Attempt }},
	} {
		h := newHistory(t)
		c.spoil(h)
		problems := h.audit()
		found := slices.ContainsFunc(problems, func(problem string) bool { return strings.Contains(problem, c.want) })
		if found != (c.want != "") {
			t.Errorf("want %q, got %q", c.want, problems)
		}
	}
}
