package loop

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
)

const followEvery = 250 * time.Millisecond

// follower watches a conversation that a person has open. A nil follower sees nothing.
type follower struct {
	*agent.Follower
	// polling keeps activities in order.
	polling sync.Mutex

	mu sync.Mutex
	// since is when the person's turn began, and zero while they have none whose end is unrecorded.
	since time.Time
}

func (r *runner) attach(ctx context.Context) error {
	conversation := r.current().Conversation
	if r.opts.Session == "" || conversation.ID == "" {
		return nil
	}
	followed, err := agent.Follow(ctx, conversation)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrNotExist) {
		r.host.Say("The transcript of that conversation cannot be followed, so only dropped commands overrule the loop.")
		return nil
	} else if err != nil {
		return err
	}
	r.follower = &follower{Follower: followed}
	if r.follower.setBusy(followed.Busy()); followed.Busy() {
		r.host.Say("A turn of yours is under way in that conversation. None starts here until it has ended.")
	} else if run := r.current(); run.Attached && !run.Loop.Active {
		r.host.Say("Following the conversation until you stop this run. A turn of yours that fails is resumed.")
	}
	return nil
}

// busy reports whether the person has a turn under way. One that outlasts limit has died with its CLI.
func (f *follower) busy(limit time.Duration) bool {
	if f == nil {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return !f.since.IsZero() && time.Since(f.since) < limit
}

func (f *follower) setBusy(busy bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !busy {
		f.since = time.Time{}
	} else if f.since.IsZero() {
		f.since = time.Now()
	}
}

func (r *runner) follow(ctx context.Context) {
	for r.follower != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(followEvery):
			_ = r.poll(ctx) // the poll before each launch reports an error that lasts
		}
	}
}

// poll acts on what the person has done in their conversation.
func (r *runner) poll(ctx context.Context) error {
	f := r.follower
	if f == nil {
		return nil
	}
	f.polling.Lock()
	defer f.polling.Unlock()
	activities, err := f.Poll(ctx)
	if err != nil {
		return err
	}
	f.setBusy(f.Busy() || len(activities) > 0)
	defer func() { f.setBusy(f.Busy()) }()
	for _, activity := range activities {
		switch {
		case activity.Message != "":
			// The agent has had the message already, so it only overrules the loop, and any resume that waits.
			err = r.note(state.EventCommand, "a person wrote in the conversation", func(run *state.Run) {
				if run.Halt.Reason != state.StopRequested {
					overrule(run)
					dropResumes(run)
				}
			})
		case activity.Cause != "" && activity.Cause != state.CauseCanceled:
			err = r.resumeTheirs(activity)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func dropResumes(run *state.Run) {
	var kept []state.Message
	for _, message := range run.Messages {
		if message.Resume == "" {
			kept = append(kept, message)
		}
	}
	run.Messages = kept
}

// resumeTheirs treats the failure of a person's turn as one of ours, and queues the resume.
func (r *runner) resumeTheirs(failure agent.Activity) error {
	a := &attempt{ticket: &ticket{}, finding: recovery.Finding{Cause: failure.Cause, Error: failure.Error}}
	action, err := (&slot{runner: r}).step(recovery.Event{Kind: recovery.TurnEnded, Cause: failure.Cause, ResetAt: failure.ResetAt}, a)
	if err != nil || action.Kind != recovery.Wait && action.Kind != recovery.Launch {
		return err
	}
	return r.note(state.EventProgress, "a person's turn failed and will be resumed", func(run *state.Run) {
		if dropResumes(run); !run.Recovery.Halted {
			run.Messages = append(run.Messages, state.Message{Resume: failure.Cause})
		}
	})
}
