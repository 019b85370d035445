package fact

import (
	"errors"
	"strings"
)

// Worded is an error that can be said in any language.
type Worded interface {
	error
	Words() *Fact
}

type factError struct {
	fact   *Fact
	causes []error
}

func (e *factError) Error() string   { return e.fact.String() }
func (e *factError) Words() *Fact    { return e.fact }
func (e *factError) Unwrap() []error { return e.causes }

// Error is Of for an error. It wraps each value that is an error.
func Error(key Key, values ...any) error { //nolint:forbidigo // it takes what Of takes
	e := &factError{fact: Of(key, values...)}
	for _, value := range values {
		if cause, ok := value.(error); ok {
			e.causes = append(e.causes, cause)
		}
	}
	return e
}

// Err gives an error that says the fact.
func (f *Fact) Err() error { return &factError{fact: f} }

// OfError gives what an error says. One that is not ours, such as the system's or a library's, is taken verbatim.
func OfError(err error) *Fact {
	if err == nil {
		return nil
	}
	if worded, ok := err.(Worded); ok { //nolint:errorlint // a wrapper may say more
		return worded.Words()
	}
	// A mark such as fault's, and errors.Join, add no words of their own.
	var parts *Fact
	var said []string
	for _, cause := range causes(err) {
		parts, said = Lines(parts, OfError(cause)), append(said, cause.Error())
	}
	if strings.Join(said, "\n") == err.Error() {
		return parts
	}
	return Verbatim(err.Error())
}

func causes(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok { // only this link of the chain
		return joined.Unwrap()
	}
	if cause := errors.Unwrap(err); cause != nil {
		return []error{cause}
	}
	return nil
}
