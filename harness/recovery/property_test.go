package recovery_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"

	"github.com/autosure/autosure/harness/recovery"
	_ "github.com/autosure/autosure/internal/seeded"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

func drawRun(t *rapid.T) *run {
	r := newRun()
	count := func(name string, least int) int { return rapid.IntRange(least, 4).Draw(t, name) }
	seconds := func(name string) config.Duration {
		return config.Duration(count(name, 0)) * config.Duration(20*time.Second)
	}
	r.Lite, r.Fallback, r.Batch = rapid.Bool().Draw(t, "lite"), rapid.Bool().Draw(t, "fallback"),
		rapid.Bool().Draw(t, "batch")
	r.Enabled, r.ResumeNonAction = count("enabled", 0) != 1, true
	r.MaxResumes, r.CircuitThreshold, r.HalfOpenProbes, r.MaxOpens = count("resumes", 0), count("threshold", 1),
		count("probes", 1), count("opens", 1)
	r.Cooldown, r.MinCooldown, r.CircuitOpen, r.MaxLimitWait = seconds("cooldown"), 0, seconds("open"), seconds("limit")
	return r
}

func failures() []state.Cause {
	return []state.Cause{state.CauseAgent, state.CauseContext, state.CauseTimeout, state.CauseStalled, state.CauseTool,
		state.CauseOverload, state.CauseRateLimit, state.CauseNonAction, state.CauseStuck}
}

func drawTurn(t *rapid.T, r *run, slot int, causes []state.Cause) recovery.Event {
	return recovery.Event{
		Kind: recovery.TurnEnded, Slot: slot, Cause: rapid.SampledFrom(causes).Draw(t, "cause"),
		Silent:  rapid.Bool().Draw(t, "silent"),
		ResetAt: r.now.Add(time.Duration(rapid.IntRange(-2, 2).Draw(t, "reset")) * 10 * time.Second),
	}
}

// Events come in any order here, also in ones that the loop never produces.
func TestNoResumeAfterADenialAndNoRoundAfterAStop(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, halted := drawRun(t), false
		var resumes [3]int
		var denied [3]bool
		t.Repeat(map[string]func(*rapid.T){"event": func(t *rapid.T) {
			e := recovery.Event{
				Kind: recovery.EventKind(rapid.IntRange(0, 9).Draw(t, "kind")),
				Slot: rapid.IntRange(0, 2).Draw(t, "slot"),
			}
			if e.Kind > recovery.Restart || e.Kind == recovery.TurnEnded {
				e = drawTurn(t, r, e.Slot,
					append(failures(), "", state.CausePermission, state.CauseAuth, state.CauseCanceled))
				denied[e.Slot] = e.Cause == state.CausePermission
			}
			r.now = r.now.Add(time.Duration(rapid.IntRange(0, 60).Draw(t, "seconds")) * time.Second)
			before, slots := r.state, slices.Clone(r.state.Slots)
			a := r.send(e)
			if e.Kind == recovery.Message || e.Kind == recovery.Restart && halted {
				halted, resumes = false, [3]int{}
			}
			if e.Kind == recovery.NewRound || e.Kind == recovery.TurnEnded && e.Cause == "" ||
				a.Kind == recovery.SkipItem {
				resumes[e.Slot] = 0
			}
			goesOn := a.Kind == recovery.Launch || a.Kind == recovery.Wait
			if goesOn && e.Kind == recovery.TurnEnded && a.Cause != state.CauseRateLimit {
				resumes[e.Slot]++
			}
			halted = halted || e.Kind == recovery.Stop || a.Kind == recovery.Block || a.Kind == recovery.FailRun
			switch {
			case goesOn && halted:
				t.Fatalf("%+v after a stop, a block or a failed run", a)
			case goesOn && denied[e.Slot] && a.Cause != "":
				t.Fatalf("%+v after a denial", a)
			case resumes[e.Slot] > r.MaxResumes:
				t.Fatalf("%d resumes in one round", resumes[e.Slot])
			case a.Kind == recovery.Launch && r.now.Before(r.state.WaitUntil),
				a.Kind == recovery.Wait && !a.Until.After(r.now):
				t.Fatalf("%+v at %v with %+v", a, r.now, r.state)
			case r.Lite && r.state.Circuit() != state.CircuitClosed:
				t.Fatal("lite mode has a circuit")
			case !slices.Equal(before.Slots, slots):
				t.Fatal("Next changed its argument")
			}
			survivesTheJournal(t, r.state)
		}})
	})
}

func survivesTheJournal(t *rapid.T, s state.Recovery) {
	var back state.Recovery
	data, err := toml.Marshal(s)
	if err != nil || toml.Unmarshal(data, &back) != nil || !reflect.DeepEqual(back, s) {
		t.Fatalf("%+v came back as %+v from %s (%v)", s, back, data, err)
	}
}

// Three slots with no round limit, on an agent that never succeeds, always come to an end.
func TestRetriesAreBounded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRun(t)
		var next [3]recovery.Action
		for turns, steps := 0, 0; !r.state.Halted; steps++ {
			if turns > 1000 || steps > 100_000 {
				t.Fatalf("still going after %d turns: %+v", turns, r.state)
			}
			slot := steps % len(next)
			switch next[slot].Kind {
			case recovery.Launch:
				turns++
				next[slot] = r.send(drawTurn(t, r, slot, failures()))
			case recovery.Wait:
				if next[slot].Until.After(r.now) {
					r.now = next[slot].Until
				}
				next[slot] = r.send(recovery.Event{Kind: recovery.WaitEnded, Slot: slot})
			default:
				next[slot] = r.send(recovery.Event{Kind: recovery.NewRound, Slot: slot})
			}
			probes := slices.DeleteFunc(slices.Clone(r.state.Slots), func(s state.Slot) bool { return !s.Probe })
			if len(probes) > r.HalfOpenProbes {
				t.Fatalf("%d probes at once", len(probes))
			}
		}
	})
}
