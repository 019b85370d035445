package scripted

import (
	"strconv"
	"time"
)

// Failure is a way in which a vendor refuses a request. The wording imitates the vendors'.
type Failure int

// The failures.
const (
	// RateLimit asks for a retry in a second.
	RateLimit Failure = iota + 1
	// UsageLimit ends after LimitWait.
	UsageLimit
	Unauthorized
	Billing
	Overloaded
	ContextOverflow
	UnknownModel
)

// LimitWait is how long a UsageLimit lasts.
const LimitWait = time.Hour

// refusal is a failure as one vendor words it.
type refusal struct {
	status        int
	code, message string
}

func (f Failure) retryAfter() string {
	if f == UsageLimit {
		return strconv.Itoa(int(LimitWait.Seconds()))
	}
	return "1"
}

func limitEnd() string { return strconv.FormatInt(time.Now().Add(LimitWait).Unix(), 10) }
