package state

import (
	"cmp"
	"slices"
	"time"
)

// Circuit says whether a run that keeps failing may start turns.
type Circuit string

// The states of the circuit.
const (
	CircuitClosed   Circuit = "closed"
	CircuitOpen     Circuit = "open"
	CircuitHalfOpen Circuit = "half_open"
)

// Recovery is what a run remembers of its failed turns. The zero value is a healthy run.
type Recovery struct {
	// Streak counts failed turns in a row.
	Streak int `toml:"streak,omitempty"`
	// Tripped is empty while the circuit is closed.
	Tripped Circuit `toml:"circuit,omitempty"`
	// Opens counts the openings since the last good turn, and Probes the failed probes since the last opening.
	Opens  int `toml:"opens,omitempty"`
	Probes int `toml:"probes,omitempty"`
	// WaitUntil is the end of the cooldown, or of the circuit's open time.
	WaitUntil time.Time `toml:"wait_until,omitempty"`
	// LimitedSince is when rate limits began to keep every turn from finishing.
	LimitedSince time.Time `toml:"limited_since,omitempty"`
	Limit        RateLimit `toml:"limit,omitempty"`
	// FallbackLimit is the limit of the fallback agent.
	FallbackLimit RateLimit `toml:"fallback_limit,omitempty"`
	// Halted keeps any turn from starting until a person acts.
	Halted bool   `toml:"halted,omitempty"`
	Slots  []Slot `toml:"slots,omitempty"`
}

// RateLimit says when an agent may be tried again, and how often in a row it was limited.
type RateLimit struct {
	Until time.Time `toml:"until,omitempty"`
	Hits  int       `toml:"hits,omitempty"`
}

// Slot is the part of Recovery that belongs to one of the agents working at once.
type Slot struct {
	// Resume is the cause that the slot's current or next turn recovers from.
	Resume Cause `toml:"resume,omitempty"`
	// Resumes counts those used in this round, and Overflows the context overflows since the last good turn.
	Resumes   int `toml:"resumes,omitempty"`
	Overflows int `toml:"overflows,omitempty"`
	// Fresh asks for a new conversation.
	Fresh bool `toml:"fresh,omitempty"`
	// Probe and Fallback describe the turn in flight.
	Probe    bool `toml:"probe,omitempty"`
	Fallback bool `toml:"fallback,omitempty"`
}

// Circuit gives the state of the circuit.
func (r Recovery) Circuit() Circuit { return cmp.Or(r.Tripped, CircuitClosed) }

// Resuming reports whether a resume is waiting or in flight.
func (r Recovery) Resuming() bool {
	return slices.ContainsFunc(r.Slots, func(s Slot) bool { return s.Resume != "" })
}

// DenialKind says what kind of error refused an operation.
type DenialKind string

// The kinds of denial.
const (
	DeniedAccess   DenialKind = "access"
	DeniedReadOnly DenialKind = "read_only"
	DeniedExecute  DenialKind = "execute"
	DeniedSudo     DenialKind = "sudo"
	DeniedLogin    DenialKind = "login"
	// DeniedCheckout is the fence keeping an agent out of the person's checkout, which no grant opens.
	DeniedCheckout DenialKind = "checkout"
	// DeniedPolicy is a refusal by the agent's own CLI.
	DeniedPolicy DenialKind = "policy"
)

// Denial is an operation that was not allowed.
type Denial struct {
	Operation string     `toml:"operation"`
	Kind      DenialKind `toml:"kind"`
	// Path is what the operation could not use, if the error names it.
	Path string `toml:"path,omitempty"`
}
