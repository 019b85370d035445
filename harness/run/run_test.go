package run_test

import (
	"strings"
	"testing"
	"time"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

func after(s run.State, events ...run.Event) run.State {
	for _, event := range events {
		s, _ = run.Next(s, event, time.Time{})
	}
	return s
}

func started(opts config.Options) run.State {
	record := state.Run{ID: "r", Base: "base", Head: "base", Work: "base"}
	return after(run.State{Run: record, Settings: run.SettingsOf(config.Default(), opts)}, run.Start{})
}

func TestMoreRoundsReplaceADefaultLimitAndAddToACountedOne(t *testing.T) {
	s := started(config.Options{})
	for _, want := range []config.Rounds{3, 6} {
		s = after(s, run.Continue{Rounds: 3})
		if s.Loop.Remaining() != want {
			t.Errorf("%d rounds remain, want %d", s.Loop.Remaining(), want)
		}
	}
}

func TestGuidanceHasACeiling(t *testing.T) {
	s := started(config.Options{})
	for _, letter := range "abc" {
		s = after(s, run.Steer{Text: strings.Repeat(string(letter), 7000)})
	}
	if len(s.Steer) != 2 || s.Steer[0][0] != 'b' {
		t.Errorf("%d pieces, the first of %c", len(s.Steer), s.Steer[0][0])
	}
}

func TestALimitIsASuccessOnlyWithAConfirmedGain(t *testing.T) {
	metric := &state.Metric{Baseline: 10, Best: 5}
	kept := run.RoundEnded{Round: state.Round{N: 1, Verdict: state.Kept, Commit: "kept"},
		Result: check.Result{Metric: metric}}
	idle := run.RoundEnded{Round: state.Round{N: 2, Verdict: state.Unchanged}}
	closing := after(started(config.Options{Metric: "m", Patience: new(1)}),
		run.Rehearsed{Result: check.Result{Metric: metric}}, kept, idle, run.Idle{})
	for want, results := range map[state.Status][]check.Result{
		state.Succeeded: {{Gain: &state.Gain{Low: 1, High: 2}}},
		state.Exhausted: {{Gain: &state.Gain{Low: -1, High: 2}}, {}},
		state.Failed:    {{Reason: state.NotBetter}},
	} {
		for _, result := range results {
			got := after(closing, run.Rechecked{Commit: "kept", Result: result}, run.HostLeft{})
			if got.Status != want {
				t.Errorf("%+v gives %+v, want %s", result, got.Ending, want)
			}
		}
	}
}

// amended gives a run of one kept round as it ends after its closing check, and then an amendment with that verdict.
func amended(closing check.Result, asked state.Amendment, verdict state.Verdict) state.Ending {
	kept := run.RoundEnded{Round: state.Round{N: 1, Verdict: state.Kept, Commit: "kept"}}
	amend := run.Amend{Command: "c", Amendment: asked, Round: state.Round{N: 1, Verdict: state.Reverted, Attempt: "a"}}
	if asked.Drop > 0 {
		amend.Round.Verdict = state.Kept
	}
	s := after(started(config.Options{Rounds: 1}), run.Rehearsed{}, kept, run.Idle{},
		run.Rechecked{Commit: "kept", Result: closing}, run.HostLeft{}, amend)
	judged := run.RoundEnded{
		Job: run.Job{Message: &s.Messages[0]}, Round: state.Round{N: 2, Verdict: verdict, Commit: "amended"},
	}
	return after(s, judged).Outcome
}

func TestAnAcceptThatChangesNothingLeavesAFailedClosingCheck(t *testing.T) {
	got := amended(check.Result{Reason: state.VerifyFailed}, state.Amendment{Accept: 1}, state.Unchanged)
	if got.Reason != state.RecheckFailed {
		t.Errorf("got %+v", got)
	}
}

func TestARunWhoseOnlyRoundIsDroppedIsNoSuccess(t *testing.T) {
	if got := amended(check.Result{}, state.Amendment{Drop: 1}, state.Kept); got.Status != state.Stopped {
		t.Errorf("got %+v", got)
	}
}
