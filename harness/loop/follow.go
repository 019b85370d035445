package loop

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

const followEvery = 250 * time.Millisecond

// follower watches a conversation that a person has open. A nil follower sees nothing.
type follower struct {
	transcript *agent.Follower
	recorder   *recorder
	// polling keeps activities in order.
	polling sync.Mutex

	mu sync.Mutex
	// since is when the person's turn began, and zero while they have none whose end is unrecorded.
	since time.Time
}

// follow gives the follower of a run with --session, and nil for any other.
func follow(ctx context.Context, host Host, recorder *recorder) (*follower, error) {
	s := recorder.state()
	if s.Options.Session == "" || s.Conversation.ID == "" {
		return nil, nil
	}
	transcript, err := agent.Follow(ctx, s.Conversation)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, fs.ErrNotExist) {
		host.Say("The transcript of that conversation cannot be followed, so only command files can overrule the loop.")
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	f := &follower{transcript: transcript, recorder: recorder}
	f.setBusy(transcript.Busy())
	if transcript.Busy() {
		host.Say("A turn of yours is under way in that conversation. None starts here until it has ended.")
	} else if s.Attached && s.Phase != state.Looping {
		host.Say("Following the conversation until you stop this run. A turn of yours that fails is resumed.")
	}
	return f, nil
}

// busy reports whether the person has a turn under way. One that outlasts --round-timeout has died with its CLI.
func (f *follower) busy() bool {
	if f == nil {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return !f.since.IsZero() && time.Since(f.since) < f.recorder.settings.Options.RoundTimeout.D()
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

// watch polls until ctx ends.
func (f *follower) watch(ctx context.Context) {
	for f != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(followEvery):
			_ = f.poll(ctx) // the poll before each launch reports an error that lasts
		}
	}
}

// poll tells the run what the person has done in their conversation.
func (f *follower) poll(ctx context.Context) error {
	if f == nil {
		return nil
	}
	f.polling.Lock()
	defer f.polling.Unlock()
	activities, err := f.transcript.Poll(ctx)
	if err != nil {
		return cutOff(ctx, err)
	}
	f.setBusy(f.transcript.Busy() || len(activities) > 0)
	defer func() { f.setBusy(f.transcript.Busy()) }()
	for _, activity := range activities {
		switch {
		case activity.Message != "":
			_, err = f.recorder.apply(run.PersonWrote{})
		case activity.Cause != "" && activity.Cause != state.CauseCanceled:
			_, err = f.recorder.apply(run.PersonsTurnFailed{Turn: run.Turn{
				Event:       recovery.Event{Kind: recovery.TurnEnded, Cause: activity.Cause, ResetAt: activity.ResetAt},
				Finding:     recovery.Finding{Cause: activity.Cause, Why: fact.Verbatim(activity.Error)},
				Instruction: f.recorder.state().Title,
			}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
