// Package loop runs rounds: prompt, agent turn, snapshot, judge, keep or revert.
//
// A run's record in the journal is the only channel between commands and the loop. A command
// changes the record with one of the functions in control.go, in any process, and wakes the host.
// The host changes it only inside journal transactions, so neither loses the other's change.
package loop

import (
	"context"
	"errors"
	"time"

	"github.com/autosure/autosure/harness/notify"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// Host is what the process that hosts a run provides.
type Host struct {
	*state.Project
	Pool *Pool
	// Woken receives when a command has changed the run's record.
	Woken <-chan struct{}
	// Yield carries out the commands that wait in the inbox.
	Yield func(context.Context)
	// Expose is called when code without a fence is about to run, and its result when that has ended.
	Expose func() (over func(), err error)
	// Say takes a line for the person, and Show what is happening at the moment.
	Say    func(line string)
	Show   func(state.Live)
	Notify func(notify.Message)
	// Changed is called after each journal commit.
	Changed func()
	// Watching makes denials count towards pausing the watcher.
	Watching bool
	// Deadline, if set, stops the run in good order and leaves it ready to resume.
	Deadline time.Time
}

func (h Host) sliceOver() bool { return !h.Deadline.IsZero() && !time.Now().Before(h.Deadline) }

// ErrShutdown, as the cause of a canceled context, leaves a run for the next watcher to take up.
// Any other cancellation stops it.
var ErrShutdown = errors.New("the watcher is shutting down")

// cut is the cause with which work in flight is ended.
type cut state.Reason

func (c cut) Error() string { return string(c) }

// Run hosts a run until it has ended, and gives its last record. The caller holds the run's seat.
// An error is also recorded as the run's ending, if the journal can still be written.
func Run(ctx context.Context, host Host, id state.ID) (state.Run, error) {
	for {
		book, err := openLedger(host, id)
		if err != nil || !book.current().Active() {
			return book.current(), err
		}
		failure := newRunner(host, book).pass(ctx)
		if errors.Is(context.Cause(ctx), ErrShutdown) {
			return book.current(), failure
		}
		if err := book.finish(ctx.Err() != nil, failure); err != nil {
			return book.current(), errors.Join(failure, err)
		}
		if run := book.current(); !run.Active() {
			if run.Status == state.Blocked {
				failure = nil
			}
			return run, failure
		}
	}
}

// finish records the run's end, unless a command has given it more to do meanwhile.
func (l *ledger) finish(interrupted bool, failure error) error {
	ended := false
	err := l.update(func(tx *state.Tx, run *state.Run) ([]state.Event, error) {
		switch {
		case failure != nil:
			run.End(endingFor(failure))
		case interrupted:
			Stop(run)
		case l.host.sliceOver() && run.Busy():
			run.End(state.Ending{Status: state.Stopped, Reason: state.TimeSlice, Message: "The time given with --for is over."})
		case run.Busy():
			ended = false
			return nil, nil
		}
		ended, run.Ending, run.Halt, run.Wait, run.Attached = true, run.Halt, state.Ending{}, state.Wait{}, false
		if run.Status != state.Blocked && run.Status != state.Stopped {
			if _, err := l.countDenial(tx, false); err != nil {
				return nil, err
			}
		}
		return []state.Event{{Kind: state.EventFinish, Subject: string(run.Status) + ". " + run.Message}}, nil
	})
	if run := l.current(); err == nil && ended && run.Status != state.Blocked && run.Status != state.Stopped {
		l.notify("finish", "", string(run.Status)+": "+run.Message+" "+state.Count(run.Kept, "round")+" kept on "+run.ID.Branch()+".")
	} else if err == nil && ended && run.Reason == state.BranchTaken {
		l.notify("block", "", run.Message)
	}
	return err
}

func endingFor(failure error) state.Ending {
	ending := state.Ending{Status: state.Failed, Reason: state.HarnessError, Message: state.Digest(failure.Error(), 4096)}
	switch {
	case errors.Is(failure, git.ErrCheckedOut), errors.Is(failure, git.ErrRefMoved):
		ending.Status, ending.Reason = state.Blocked, state.BranchTaken
	case fault.IsUsage(failure):
		ending.Reason = state.Misconfigured
	}
	return ending
}

// countDenial counts an instruction that a denial blocked, or starts the count again after one that
// was not. It reports whether the watcher is paused.
func (l *ledger) countDenial(tx *state.Tx, denied bool) (paused bool, err error) {
	watcher, err := tx.Watcher(l.host.Home)
	if err != nil || !l.host.Watching || watcher.Paused() || !denied && watcher.Denials == 0 {
		return l.host.Watching && watcher.Paused(), err
	}
	if watcher.Denials++; !denied {
		watcher.Denials = 0
	}
	tx.PutWatcher(l.host.Home, watcher)
	return watcher.Paused(), nil
}
