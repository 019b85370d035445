package config

import (
	"bytes"
	"encoding"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// Duration is a length of time, written like 90s or 10m.
type Duration time.Duration

// D gives the duration as the standard library's type.
func (d Duration) D() time.Duration { return time.Duration(d) }

// String gives the shortest form that reads back the same.
func (d Duration) String() string {
	s := d.D().String()
	for _, zero := range []string{"m0s", "h0m"} {
		if strings.HasSuffix(s, zero) {
			s = s[:len(s)-2]
		}
	}
	return s
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(data []byte) error {
	parsed, err := time.ParseDuration(strings.ReplaceAll(text.Fold(string(data)), " ", ""))
	if err != nil || parsed < 0 {
		return fact.Error(`{1} is not a duration; write it with a unit, like "90s", "10m" or "8h"`,
			fact.Quoted(text.Line(string(data), 40)))
	}
	*d = Duration(parsed)
	return nil
}

// Rounds is a round limit: a positive count, Unlimited, or zero when none was given.
type Rounds int

// Unlimited is the absence of a round limit.
const Unlimited Rounds = -1

// String gives the limit as a person writes it.
func (r Rounds) String() string {
	if r == Unlimited {
		return "unlimited"
	}
	return strconv.Itoa(int(r))
}

// MarshalText implements encoding.TextMarshaler.
func (r Rounds) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Rounds) UnmarshalText(data []byte) error {
	word := strings.TrimSpace(text.Fold(string(data)))
	if word == "unlimited" {
		*r = Unlimited
		return nil
	}
	n, err := strconv.ParseInt(strings.ReplaceAll(word, "_", ""), 10, 32)
	if err != nil || n < 1 {
		return fact.Error(`rounds is a whole number from 1, or "unlimited"`)
	}
	*r = Rounds(n)
	return nil
}

// Mode says how much autosure does by itself.
type Mode string

// In Lite mode autosure only resumes failed turns.
const (
	Full Mode = "full"
	Lite Mode = "lite"
)

// UnmarshalTOML keeps a bare number from being read as nanoseconds.
func (d *Duration) UnmarshalTOML(raw []byte) error { return unmarshalRaw(d, raw) }

// UnmarshalTOML holds a bare number to the same rules as a quoted one.
func (r *Rounds) UnmarshalTOML(raw []byte) error { return unmarshalRaw(r, raw) }

func unmarshalRaw(into encoding.TextUnmarshaler, raw []byte) error {
	if err := into.UnmarshalText(bytes.Trim(raw, `"'`)); err != nil {
		return &unstable.ParserError{Highlight: raw, Message: err.Error()}
	}
	return nil
}
