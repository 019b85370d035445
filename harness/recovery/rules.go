package recovery

import (
	"slices"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
)

const (
	// longestWait caps the circuit's open time and the back-off from a rate limit.
	longestWait = 30 * time.Minute
	// shortestBackOff keeps a cooldown of zero from spinning on a rate limit.
	shortestBackOff = 50 * time.Millisecond
	probePoll       = 250 * time.Millisecond
)

// Rules are the settings that decide a run's recovery.
type Rules struct {
	config.Recovery
	// Lite has no circuit.
	Lite bool
	// Fallback is set when there is a second agent for rate limits.
	Fallback bool
	// Batch makes a denial skip the item instead of blocking the run.
	Batch bool
}

// Next gives the state after an event, and what to do. It does not change its arguments.
// Slots that work at once share one state, so they call it under one lock.
func (r Rules) Next(s state.Recovery, e Event, now time.Time) (state.Recovery, Action) {
	slots := make([]state.Slot, max(len(s.Slots), e.Slot+1))
	copy(slots, s.Slots)
	s.Slots = slots
	m := step{Rules: r, s: s, slot: &slots[e.Slot], now: now.Round(0).UTC()}
	action := m.handle(e)
	if !slices.ContainsFunc(m.s.Slots, func(s state.Slot) bool { return s != state.Slot{} }) {
		m.s.Slots = nil
	}
	return m.s, action
}

// step is one call of Next.
type step struct {
	Rules
	s    state.Recovery
	slot *state.Slot
	now  time.Time
}

func (m *step) handle(e Event) Action {
	switch {
	case e.Kind == Stop:
		m.s = state.Recovery{Halted: true}
		return Action{Kind: Halt}
	case e.Kind == Message, e.Kind == Restart && m.s.Halted:
		m.s = state.Recovery{}
		return Action{}
	case e.Kind == Restart:
		for i := range m.s.Slots {
			m.s.Slots[i].Probe = false
		}
		return Action{}
	case e.Kind == TurnEnded:
		return m.turnEnded(e)
	case e.Kind == NewRound:
		m.slot.Resume, m.slot.Resumes = "", 0
	}
	m.slot.Probe = false
	return m.launch()
}

// launch is the only way to a turn, so every halt and wait is checked just before one.
func (m *step) launch() Action {
	if m.s.Halted {
		return Action{Kind: Halt}
	}
	wait := Action{Kind: Wait, Cause: m.slot.Resume, Reason: Cooldown, Until: m.s.WaitUntil}
	if m.s.Tripped == state.CircuitOpen {
		wait.Reason = CircuitOpen
	}
	if free := m.firstFree(); free.After(wait.Until) {
		wait.Reason, wait.Until = RateLimit, free
	}
	if m.now.Before(wait.Until) {
		return wait
	}
	if m.s.Tripped != "" {
		m.s.Tripped = state.CircuitHalfOpen
		if flying := m.probesInFlight(); flying > 0 && flying+m.s.Probes >= m.HalfOpenProbes {
			wait.Reason, wait.Until = Probing, m.now.Add(probePoll)
			return wait
		}
		m.slot.Probe = true
	}
	m.slot.Fallback = m.now.Before(m.s.Limit.Until)
	return Action{Kind: Launch, Cause: m.slot.Resume, Fresh: m.slot.Fresh, Fallback: m.slot.Fallback}
}

// firstFree is when the first agent comes out of its rate limit.
func (m *step) firstFree() time.Time {
	if m.Fallback && m.s.FallbackLimit.Until.Before(m.s.Limit.Until) {
		return m.s.FallbackLimit.Until
	}
	return m.s.Limit.Until
}

func (m *step) probesInFlight() (n int) {
	for _, slot := range m.s.Slots {
		if slot.Probe {
			n++
		}
	}
	return n
}

// limit is the rate limit of the agent that the slot last launched.
func (m *step) limit() *state.RateLimit {
	if m.slot.Fallback {
		return &m.s.FallbackLimit
	}
	return &m.s.Limit
}

func (m *step) end(action Action) Action {
	m.s.Halted, m.s.Slots = true, nil
	return action
}

// doubled gives first × 2^times, up to longestWait. A longer first is the user's choice and stands.
func doubled(first time.Duration, times int) time.Duration {
	wait := first
	for ; times > 0 && 0 < wait && wait < longestWait; times-- {
		wait *= 2
	}
	return max(first, min(wait, longestWait))
}
