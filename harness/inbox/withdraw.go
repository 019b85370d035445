package inbox

import (
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/autosure/autosure/state/fact"
)

// A client can take back a file that it has sent. A lock on the file itself decides between the client and the
// server, which may have read it long before its turn.

// Claim keeps a file from being withdrawn until release is called. It is not ok if the file has been withdrawn.
func (b *Box) Claim(file File) (release func(), ok bool) {
	if file.Refusal != nil || !strings.HasPrefix(file.Name, sentPrefix) {
		return func() {}, true
	}
	f, err := b.open(file.Name)
	if err != nil {
		return nil, false
	}
	// Where files cannot be locked, nothing can be withdrawn either.
	busy := errors.Is(unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
	if _, gone := b.stat(file.Name); busy || gone != nil {
		_ = f.Close()
		return nil, false
	}
	return func() { _ = f.Close() }, true
}

// Withdraw takes a sent file out of the inbox, and answers it with why. obeyed reports whether the file of an id has
// taken effect, as it may have although its server died before the reply.
func (b *Box) Withdraw(name string, why *fact.Fact, obeyed func(id string) bool) error {
	tooLate := fact.Error("It cannot be withdrawn, because its turn has come.")
	f, err := b.open(name)
	if err != nil {
		return tooLate
	}
	defer f.Close()
	if unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return tooLate
	}
	file, err := b.stat(name)
	if fate, _ := b.FateOf(name); err != nil || fate != Queued || obeyed(file.ID) {
		return tooLate
	}
	if err := os.Remove(b.path(inboxDir, name)); err != nil {
		return err
	}
	return b.writeReply(name, Reply{Message: why.String(), File: file.ID})
}
