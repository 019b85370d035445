package fact

import "errors"

type factError struct{ fact *Fact }

func (e factError) Error() string { return e.fact.String() }

// Err gives an error that says the fact, and from which OfError gets it back.
func (f *Fact) Err() error { return factError{f} }

// OfError gives what an error says. That is mere text, unless all of it came from Err.
func OfError(err error) *Fact {
	if found, ok := errors.AsType[factError](err); ok && found.Error() == err.Error() {
		return found.fact
	}
	return Text(err.Error())
}
