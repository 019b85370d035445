package loop

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

// For any verdicts, a loop ends within its limit, and never succeeds with an end unreached or nothing verified.
func TestEveryLoopEndsHonestly(t *testing.T) {
	verdicts := []state.Verdict{state.Kept, state.Reverted, state.Carried, state.Unchanged, state.RoundFailed}
	rapid.Check(t, func(t *rapid.T) {
		opts := config.Options{Verify: "v", Until: rapid.SampledFrom([]string{"", "u"}).Draw(t, "until"), Converge: rapid.IntRange(0, 3).Draw(t, "converge")}
		target := rapid.IntRange(1, 12).Draw(t, "rounds")
		run := state.Run{Checked: true, Repair: rapid.Bool().Draw(t, "repair"), Loop: state.Loop{Active: true, Target: config.Rounds(target)}}
		for n := 1; ; n++ {
			if ending, over := endingOf(run, opts); over {
				unreached := run.Repair || run.Kept == 0 || opts.Until != "" && run.Reached == "" && ending.Reason != state.Converged
				if ending.Status == state.Succeeded && unreached {
					t.Fatalf("%+v for %+v", ending, run)
				}
				return
			}
			if n > target {
				t.Fatalf("round %d of %d", n, target)
			}
			a := &attempt{ticket: &ticket{}, round: state.Round{N: n}, verdict: verdict{is: rapid.SampledFrom(verdicts).Draw(t, "verdict")}}
			a.outcome.Done = rapid.Bool().Draw(t, "claim")
			if opts.Until != "" && rapid.Bool().Draw(t, "reached") {
				a.reached = state.UntilPassed
			}
			tally(&run, a, rapid.Bool().Draw(t, "novel"), opts, time.Time{})
		}
	})
}

func TestTheGraceDelaysARoundAndAMessageTakesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		book := &ledger{changed: make(chan struct{}), since: began, run: state.Run{
			Ending: state.Ending{Status: state.Running},
			Loop:   state.Loop{Active: true, Target: 3, Next: began.Add(15 * time.Second)},
		}}
		r := newRunner(Host{Project: &state.Project{}}, book)
		r.board = newBoard(1)
		first := r.take(context.Background(), &slot{runner: r})
		if first.message != nil || time.Since(began) != 15*time.Second {
			t.Fatalf("got %+v after %s", first, time.Since(began))
		}
		r.land(first)

		book.run.Loop.Next = began.Add(30 * time.Second)
		time.AfterFunc(2*time.Second, func() { book.set(func() { _ = Send(&book.run, "hello") }) })
		second := r.take(context.Background(), &slot{runner: r})
		if second.message == nil || time.Since(began) != 17*time.Second || r.valid(first, false) {
			t.Fatalf("got %+v after %s", second, time.Since(began))
		}
	})
}

func TestMoreRoundsReplaceADefaultLimitAndAddToACountedOne(t *testing.T) {
	run := state.Run{Ending: state.Ending{Status: state.Running}, Loop: state.Loop{Active: true, Target: 50, Completed: 2}}
	for _, want := range []config.Rounds{3, 6} {
		if Continue(&run, 3, "/autosure 3"); run.Loop.Remaining() != want {
			t.Errorf("%d rounds remain, want %d", run.Loop.Remaining(), want)
		}
	}
}

func TestGuidanceHasACeiling(t *testing.T) {
	var run state.Run
	for _, letter := range "abc" {
		if _, err := Steer(&run, strings.Repeat(string(letter), 7000)); err != nil {
			t.Fatal(err)
		}
	}
	if len(run.Steer) != 2 || run.Steer[0][0] != 'b' {
		t.Errorf("%d pieces, the first of %c", len(run.Steer), run.Steer[0][0])
	}
}
