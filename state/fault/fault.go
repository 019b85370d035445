// Package fault marks the errors that a person must fix before trying again,
// so that one switch can turn them into an exit code.
package fault

import (
	"errors"

	"github.com/autosure/autosure/state/fact"
)

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usage reports bad usage or configuration. The message names the cause and the next step.
func Usage(key fact.Key, values ...any) error { //nolint:forbidigo // it takes what fact.Of takes
	return usageError{fact.Error(key, values...)}
}

// Refusal is Usage for a message that was put together elsewhere.
func Refusal(why *fact.Fact) error { return usageError{why.Err()} }

// AsUsage marks err as bad usage or configuration. A nil error stays nil.
func AsUsage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// IsUsage reports whether err, or an error that it wraps, is bad usage or configuration.
func IsUsage(err error) bool {
	var usage usageError
	return errors.As(err, &usage)
}
