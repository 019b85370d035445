package remote

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// quickPushes is how often a push is tried while an answer waits for it. Later tries hold nothing up.
const quickPushes = 3

// pushFailure says how often a head could not be pushed, and when that was last tried.
type pushFailure struct {
	head  git.Hash
	count int
	last  time.Time
}

// publish pushes the kept work and updates the pull request's body. It says why, if that work has to stay here.
func (f *following) publish(ctx context.Context) (whyNot *fact.Fact, err error) {
	whyNot, err = f.push(ctx)
	if whyNot != nil || err != nil || !f.undescribed {
		return whyNot, err
	}
	body, err := f.link.describeRun(f.host, f.view, f.record)
	if err == nil {
		_, err = f.host.Describe(ctx, f.request.Number, postable(body))
	}
	f.undescribed = err != nil
	return nil, err
}

func (f *following) push(ctx context.Context) (whyNot *fact.Fact, err error) {
	failed := fact.Of("the push failed; the output of autosure says why, and it goes on trying")
	before := f.branch()
	if f.failure.head != f.record.Head {
		f.failure = pushFailure{head: f.record.Head}
	}
	late := f.failure.count >= quickPushes
	switch {
	case f.record.Reason == state.RecheckFailed:
		return fact.Of("the result fails its checks from a clean set-up"), nil
	case late && time.Since(f.failure.last) < failureSlowdown*f.interval():
		return failed, nil
	}
	if !before.holdsHead() {
		// A rebase onto the person's own branch is no request to publish that.
		own, err := f.link.unpublished(ctx, f.record.Base)
		if err != nil || len(own) > 0 {
			return fact.Of("it now builds on commits that only `autosure pr` publishes"), err
		}
	}
	err = f.link.pushRun(ctx, f.view, f.record, f.link.Squash || before.squashed())
	if err != nil {
		if _, pushed := errors.AsType[*PushedError](err); !pushed {
			f.failure.count, f.failure.last = f.failure.count+1, time.Now()
		}
		if late {
			return failed, nil
		}
		return nil, fact.OfError(err).Err() // A push that is refused does not end the following.
	}
	f.failure.count = 0
	if f.branch().tip != before.tip {
		f.Say(fmt.Sprintf("Pushed %s to %s.", f.branch().tip.Short(), f.link.remote.Name))
		f.undescribed = true
	}
	return nil, nil
}
