package host

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
)

// RateLimitError says that a host will answer nothing before a time.
type RateLimitError struct {
	what  *fact.Fact
	Until time.Time
}

func (e *RateLimitError) Error() string { return e.Words().String() }

// Words gives the message.
func (e *RateLimitError) Words() *fact.Fact {
	return fact.Of("{1}: its rate limit is used up; try again after {2}",
		e.what, e.Until.Local().Format("15:04:05 MST"))
}

// refusedWith reports whether a host answered with one of these codes, and not because of a rate limit.
func refusedWith(err error, codes ...int) bool {
	refusal, ok := errors.AsType[*statusError](err)
	return ok && refusal.until.IsZero() && slices.Contains(codes, refusal.code)
}

// withheld reports whether something does not exist, or the token may not see it.
func withheld(err error) bool {
	return refusedWith(err, http.StatusForbidden, http.StatusNotFound, http.StatusGone)
}

func mayExist(err error) bool {
	var refusal *statusError
	if !errors.As(err, &refusal) {
		return true
	}
	return refusal.code == http.StatusConflict || refusal.code == http.StatusUnprocessableEntity || refusal.code >= 500
}

// explain adds the next step to an API error.
func (h *Host) explain(action *fact.Fact, err error) error {
	if err == nil {
		return nil
	}
	what := fact.Of("cannot {1} at {2}", action, h)
	var refusal *statusError
	switch {
	case !errors.As(err, &refusal):
		return fact.Error("{1}: {2}; check the connection and try again", what, err)
	case !refusal.until.IsZero():
		return &RateLimitError{what: what, Until: refusal.until}
	case refusal.code == http.StatusUnauthorized:
		return fault.Usage("{1}: it refused the token from {2} ({3}); renew that token", what, h.TokenSource, refusal)
	case refusal.code == http.StatusForbidden || refusal.code == http.StatusNotFound:
		return fault.Usage("{1} ({2}); check that the token from {3} may read this repository and write its pull "+
			"requests", what, refusal, h.TokenSource)
	}
	return fact.Error("{1}: {2}; try again once that is put right", what, refusal)
}
