package recovery

import (
	"time"

	"github.com/autosure/autosure/state"
)

func (m *step) turnEnded(e Event) Action {
	probe := m.slot.Probe
	m.slot.Probe = false
	switch {
	case e.Cause == "" || e.Cause == state.CauseNonAction && (!m.Enabled || !m.ResumeNonAction):
		return m.succeeded()
	case m.s.Halted || e.Cause == state.CauseCanceled || e.Cause == state.CauseBudget:
		m.slot.Resume = ""
		return Action{Kind: Halt, Cause: e.Cause}
	case e.Cause == state.CausePermission && m.Batch:
		*m.slot = state.Slot{Fresh: true}
		return Action{Kind: SkipItem, Cause: e.Cause}
	case e.Cause == state.CausePermission || e.Cause.Permanent():
		return m.end(Action{Kind: Block, Cause: e.Cause})
	case m.Enabled && (e.Cause == state.CauseRateLimit || e.Cause == state.CauseStalled && e.Silent):
		return m.limited(e.ResetAt)
	}
	return m.failed(e.Cause, probe)
}

func (m *step) succeeded() Action {
	m.limit().Hits = 0
	if !m.now.Before(m.limit().Until) {
		m.limit().Until = time.Time{}
	}
	*m.slot = state.Slot{}
	m.s = state.Recovery{Limit: m.s.Limit, FallbackLimit: m.s.FallbackLimit, Halted: m.s.Halted, Slots: m.s.Slots}
	return Action{}
}

// limited waits for a rate limit, which is no failure and uses no resume.
func (m *step) limited(resetAt time.Time) Action {
	if m.s.LimitedSince.IsZero() {
		m.s.LimitedSince = m.now
	}
	deadline, limit := m.s.LimitedSince.Add(m.MaxLimitWait.D()), m.limit()
	until := m.now.Add(min(doubled(max(m.cooldown(), shortestBackOff), limit.Hits), deadline.Sub(m.now)))
	if resetAt.After(m.now) {
		until = resetAt.Round(0).UTC()
	}
	if until.After(limit.Until) {
		limit.Until = until
	}
	limit.Hits++
	if !m.now.Before(deadline) || m.firstFree().After(deadline) {
		return m.end(Action{Kind: FailRun, Cause: state.CauseRateLimit, Reason: RateLimit, Until: resetAt})
	}
	m.slot.Resume = state.CauseRateLimit
	return m.launch()
}

func (m *step) failed(cause state.Cause, probe bool) Action {
	m.s.Streak++
	m.s.LimitedSince, m.slot.Fresh = time.Time{}, false
	wait := m.cooldown()
	if cause == state.CauseContext {
		wait = m.CompressionWait.D()
		m.slot.Overflows++
		m.slot.Fresh = m.slot.Overflows > 1
	}
	opened := m.trips(probe)
	if opened {
		m.s.Tripped = state.CircuitOpen
		if m.s.Opens >= m.MaxOpens {
			return m.end(Action{Kind: FailRun, Cause: cause, Reason: CircuitOpen})
		}
		wait = doubled(m.CircuitOpen.D(), m.s.Opens)
		m.s.Opens, m.s.Probes = m.s.Opens+1, 0
	}
	if until := m.now.Add(wait); m.Enabled && until.After(m.s.WaitUntil) {
		m.s.WaitUntil = until
	}
	if m.Enabled && cause != state.CauseStuck && m.slot.Resumes < m.MaxResumes {
		m.slot.Resume = cause
		m.slot.Resumes++
		action := m.launch()
		action.Opened = opened
		return action
	}
	// Failed rounds do not use up patience, so without a circuit nothing else would end an unlimited run.
	if !m.hasCircuit() && m.s.Streak >= m.CircuitThreshold*m.MaxOpens {
		return m.end(Action{Kind: FailRun, Cause: cause})
	}
	m.slot.Resume = ""
	return Action{Kind: FailRound, Cause: cause, Until: m.s.WaitUntil, Opened: opened}
}

func (m *step) hasCircuit() bool { return m.Enabled && !m.Lite }

// trips reports whether a failed turn opens the circuit. A turn that began before it opened does not.
func (m *step) trips(probe bool) bool {
	switch {
	case !m.hasCircuit():
		return false
	case m.s.Tripped == "":
		return m.s.Streak >= m.CircuitThreshold
	case probe && m.s.Tripped == state.CircuitHalfOpen:
		m.s.Probes++
		return m.s.Probes >= m.HalfOpenProbes
	}
	return false
}

func (m *step) cooldown() time.Duration {
	wait := min(float64(m.Cooldown)*(1+0.5*float64(m.s.Streak)), float64(m.MaxCooldown))
	return max(time.Duration(wait), m.MinCooldown.D())
}
