// Package loop carries out what the state machine in package run decides: it hosts a run, gives its
// workers their jobs, and takes each round from prompt to turn, snapshot, checks and commit.
//
// A run's record in the journal is the only channel between commands and the loop. A command changes it
// through run.Apply, in any process, and wakes the host. The host does the same, through its recorder.
//
// To follow a round, read runner.go, worker.go, turn.go, judge.go and record.go in that order.
package loop

import (
	"context"
	"errors"
	"time"

	"github.com/autosure/autosure/harness/notify"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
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
var ErrShutdown = fact.Error("the watcher is shutting down")

// cut is the cause with which work in flight is ended.
type cut state.Reason

func (c cut) Error() string     { return string(c) }
func (c cut) Words() *fact.Fact { return fact.Word(c) }

// errCutOff stands for whatever error a step gave because it was canceled.
var errCutOff = fact.Error("the work was cut off")

// cutOff marks the error of a step that a cancellation can break, once there has been one. A write to
// the journal cannot be canceled, so its error never goes through here, and is never dropped.
func cutOff(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return errCutOff
	}
	return err
}

// Run hosts a run until it has ended, and gives its last record. The caller holds the run's lock.
// An error is also recorded as the run's ending, if the journal can still be written.
func Run(ctx context.Context, host Host, id state.ID) (state.Run, error) {
	for {
		recorder, err := openRecorder(host, id)
		if err != nil || !recorder.state().Active() {
			return recorder.state().Run, err
		}
		failure := newRunner(host, recorder).pass(ctx)
		if errors.Is(failure, errCutOff) {
			failure = nil // the next pass puts right whatever it left, from the workspace's mark
		}
		if errors.Is(context.Cause(ctx), ErrShutdown) {
			return recorder.state().Run, failure
		}
		_, err = recorder.apply(run.HostLeft{
			Failure: failure, Signalled: ctx.Err() != nil, SliceOver: host.sliceOver(),
		})
		last := recorder.state().Run
		switch {
		case err != nil:
			return last, errors.Join(failure, err)
		case last.Status == state.Blocked:
			return last, nil
		case !last.Active():
			return last, failure
		}
	}
}
