package learn

import (
	"strings"
	"testing"

	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
)

func TestOnlyRunsStartedHereAreReplayed(t *testing.T) {
	l := newLedger(t)
	run, cfg := state.Run{ID: "june", Last: 2}, config.Default()
	cfg.Run.AgentCmd = "cat .claude/skills/*/SKILL.md >june.md || echo none >june.md"
	cfg.Run.Verify = "grep helpful june.md"
	head := git.Hash(l.git("rev-parse", "HEAD"))
	must(t, l.Journal.Append(func(tx *state.Tx) error {
		tx.PutRun(run)
		tx.PutGoal(run.ID, "Write the June summary.")
		tx.PutOptions(run.ID, cfg.Run)
		tx.PutRound(run.ID, state.Round{N: 1, Verdict: state.Reverted, From: head})
		tx.PutRound(run.ID, state.Round{N: 2, Verdict: state.Kept, From: head})
		return tx.Record(state.Event{Kind: state.EventRound, Subject: "Record a run"})
	}))
	cfg.Propose.SkillsDirs = Options{}.defaultSkillsDirs(l.root)
	tester, err := newTester(l.Project, config.Config{}, head, "propose")
	must(t, err)
	p := &proposer{
		Project: l.Project,
		cfg:     cfg,
		tester:  tester,
		result:  &Result{},
		options: Options{Replay: 5, Progress: func(string, int64, int64) {}},
	}
	helpful, useless := registry.Package{
		registry.Manifest: []byte("helpful"),
	}, registry.Package{
		registry.Manifest: []byte("useless"),
	}

	if r, err := p.replay(t.Context(), "report", helpful, nil); r != nil || err != nil || len(p.result.Warnings) != 1 {
		t.Errorf("a run from another clone was replayed: %+v, %v", r, err)
	}
	must(t, l.Home.SaveLocal(run, state.Local{Checkout: l.root, Options: cfg.Run}))
	if r, err := p.replay(t.Context(), "report", helpful, nil); err != nil || r.Rounds != 1 ||
		r.With.SuccessRate != 1 ||
		r.Without.Succeeded != 0 {
		t.Errorf("%+v, %v", r, err)
	}
	if _, err := p.replay(t.Context(), "report", useless, helpful); err == nil ||
		!strings.Contains(err.Error(), "does worse with it: 0 of 1") {
		t.Errorf("an upgrade that does worse than the active version: %v", err)
	}
}

func TestTokensDecideOnlyBetweenEqualSuccesses(t *testing.T) {
	without := state.ReplayArm{Succeeded: 2, Tokens: 1000}
	for with, want := range map[state.ReplayArm]bool{
		{Succeeded: 2, Tokens: 1200}: false,
		{Succeeded: 2, Tokens: 1201}: true,
		{Succeeded: 3, Tokens: 9000}: false,
		{Succeeded: 1, Tokens: 10}:   true,
	} {
		if got := worse(with, without); got != want {
			t.Errorf("worse(%+v) = %v", with, got)
		}
	}
}
