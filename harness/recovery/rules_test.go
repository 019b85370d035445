package recovery_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

// run drives the rules as the loop does, on a clock of its own.
type run struct {
	recovery.Rules
	state state.Recovery
	now   time.Time
}

func newRun() *run {
	return &run{
		Rules: recovery.Rules{Recovery: config.Default().Recovery}, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
	}
}

func (r *run) send(e recovery.Event) (a recovery.Action) {
	r.state, a = r.Next(r.state, e, r.now)
	return a
}

// play ends one turn with each event, and tells the story of what the rules did.
func (r *run) play(turns ...recovery.Event) string {
	var story []string
	for a := r.send(recovery.Event{Kind: recovery.NewRound}); ; {
		word := map[recovery.ActionKind]string{recovery.Proceed: "judge", recovery.FailRound: "fail",
			recovery.SkipItem: "skip",
			recovery.FailRun:  "end", recovery.Block: "block", recovery.Halt: "halt"}[a.Kind]
		switch a.Kind {
		case recovery.Wait:
			word, r.now = fmt.Sprint(a.Reason, " ", a.Until.Sub(r.now)), a.Until
			a = r.send(recovery.Event{Kind: recovery.WaitEnded})
		case recovery.Launch:
			for _, flag := range []struct {
				set  bool
				word string
			}{{true, "turn"}, {a.Cause != "", "resume"}, {r.state.Circuit() == state.CircuitHalfOpen, "probe"},
				{a.Fresh, "fresh"}, {a.Fallback, "fallback"}} {
				if flag.set {
					word = flag.word
				}
			}
			if len(turns) == 0 {
				return strings.Join(append(story, word), ", ")
			}
			turns[0].Kind = recovery.TurnEnded
			a, turns = r.send(turns[0]), turns[1:]
		case recovery.Proceed, recovery.FailRound, recovery.SkipItem:
			a = r.send(recovery.Event{Kind: recovery.NewRound})
		default:
			return strings.Join(append(story, word), ", ")
		}
		story = append(story, word)
	}
}

func TestStories(t *testing.T) {
	type turns = []recovery.Event
	on := func(cause state.Cause) recovery.Event { return recovery.Event{Cause: cause} }
	ok, down, full, limit := on(""), on(state.CauseOverload), on(state.CauseContext), on(state.CauseRateLimit)
	resets := func(d time.Duration) recovery.Event {
		return recovery.Event{Cause: state.CauseRateLimit, ResetAt: newRun().now.Add(d)}
	}
	silent := recovery.Event{Cause: state.CauseStalled, Silent: true}
	for name, c := range map[string]struct {
		set   func(*run)
		turns turns
		want  string
	}{
		"a resume": {nil, turns{down, ok, down}, "turn, cooldown 22.5s, resume, judge, turn, cooldown 22.5s, resume"},
		"an outage": {nil, turns{down, down, down, down, down, down, down, down},
			"turn, cooldown 22.5s, resume, cooldown 30s, resume, fail, circuit_open 2m0s, probe, circuit_open 4m0s, " +
				"probe, circuit_open 8m0s, probe, fail, circuit_open 16m0s, probe, circuit_open 30m0s, probe, end"},
		"a good probe": {func(r *run) { r.CircuitThreshold = 1 }, turns{down, ok},
			"turn, circuit_open 2m0s, probe, judge, turn"},
		"two probes": {func(r *run) { r.CircuitThreshold, r.HalfOpenProbes, r.MaxResumes = 1, 2, 9 },
			turns{down, down, down},
			"turn, circuit_open 2m0s, probe, cooldown 30s, probe, circuit_open 4m0s, probe"},
		"cooldown bounds": {func(r *run) {
			r.MinCooldown, r.MaxCooldown = config.Duration(24*time.Second), config.Duration(25*time.Second)
		},
			turns{down, down}, "turn, cooldown 24s, resume, cooldown 25s, resume"},
		"overflows": {nil, turns{full, full, ok},
			"turn, cooldown 1m0s, resume, cooldown 1m0s, fresh, judge, turn"},
		"lite": {func(r *run) { r.Lite = true }, turns{down, down, down},
			"turn, cooldown 22.5s, resume, cooldown 30s, resume, fail, cooldown 37.5s, turn"},
		"disabled": {func(r *run) { r.Enabled = false }, turns{down, limit, down},
			"turn, fail, turn, fail, turn, fail, turn"},
		"stuck":    {nil, turns{on(state.CauseStuck)}, "turn, fail, cooldown 22.5s, turn"},
		"a denial": {nil, turns{on(state.CausePermission)}, "turn, block"},
		"a denied item": {func(r *run) { r.Batch = true }, turns{on(state.CausePermission), on(state.CauseAuth)},
			"turn, skip, fresh, block"},
		"a known reset": {func(r *run) { r.MaxResumes = 0 }, turns{resets(time.Hour), ok},
			"turn, rate_limit 1h0m0s, resume, judge, turn"},
		"a far reset":   {nil, turns{resets(25 * time.Hour)}, "turn, end"},
		"a stall":       {nil, turns{on(state.CauseStalled)}, "turn, cooldown 22.5s, resume"},
		"only promises": {nil, turns{on(state.CauseNonAction)}, "turn, judge, turn"},
		"a second agent": {func(r *run) { r.Fallback = true }, turns{resets(time.Hour), ok, resets(2 * time.Hour)},
			"turn, fallback, judge, fallback, rate_limit 1h0m0s, resume"},
		"a silent limit": {func(r *run) { r.MaxLimitWait = config.Duration(time.Minute) },
			turns{silent, limit, silent, silent},
			"turn, rate_limit 15s, resume, rate_limit 30s, resume, rate_limit 15s, resume, end"},
	} {
		r := newRun()
		if c.set != nil {
			c.set(r)
		}
		if got := r.play(c.turns...); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestAWaitSurvivesARestartButNotAPerson(t *testing.T) {
	for kind, want := range map[recovery.EventKind]string{
		recovery.Restart: "circuit_open 2m0s, probe", recovery.Message: "turn", recovery.Stop: "halt",
	} {
		r := newRun()
		r.CircuitThreshold = 1
		r.send(recovery.Event{Kind: recovery.TurnEnded, Cause: state.CauseAgent})
		r.send(recovery.Event{Kind: kind})
		got := r.play()
		if got != want || kind != recovery.Restart && (r.state.Streak > 0 || r.state.Circuit() != state.CircuitClosed) {
			t.Errorf("event %d: got %s with %+v", kind, got, r.state)
		}
	}
}

func TestSleepUntil(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		until := time.Now().Add(time.Hour + time.Second)
		if err := recovery.SleepUntil(t.Context(), until); err != nil || !time.Now().Equal(until) {
			t.Errorf("woke at %v: %v", time.Now(), err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := recovery.SleepUntil(ctx, until.Add(time.Hour)); err == nil || time.Since(until) != time.Second {
			t.Errorf("woke at %v: %v", time.Now(), err)
		}
	})
}
