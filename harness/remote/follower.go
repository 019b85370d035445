package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/loop"
	"github.com/autosure/autosure/harness/remote/host"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

const (
	// DefaultPoll is the time between looks at a pull request on which something has just happened.
	DefaultPoll = 30 * time.Second
	// While nothing happens, or the host fails, that time grows up to these multiples.
	idleSlowdown    = 10
	failureSlowdown = 30
)

// Follower answers a run's pull request. All that it must remember is in the journal or on the pull
// request, so another can take over at any instant.
type Follower struct {
	Project *state.Project
	Run     state.ID
	Say     func(line string)
	// Paused reports whether the agent may be given no new work for now.
	Paused func() bool
	// Host sees that the run, which has work to do, has a process to do it.
	Host func() error
	// Give records a command with its words and its event, and gives the reply.
	Give func(ctx context.Context, command state.CommandID, words string, event run.Event) (string, error)
}

// following is a Follower at work. What it holds only saves requests and repeated messages.
type following struct {
	Follower
	request followed
	link    *link
	host    *host.Host
	writers *access
	// view and record are the journal as last read.
	view   state.View
	record state.Run

	// offered is the last commit of people's that the run was asked to take in.
	offered git.Hash
	// address is the pull request's, as it was when the host was connected.
	address string
	failure pushFailure
	// undescribed says that the pull request's body does not tell of the last push yet.
	undescribed bool
	// merges is the last pair of base and branch that was found to have no conflict.
	merges [2]git.Hash
	// seen identifies the news of the last look, and seenAt says since when the first of it has waited.
	seen   string
	seenAt time.Time
}

// progress is how a look at the pull request ended.
type progress int

const (
	// quiet found nothing to do, acted has done something, and pending waits for a round or for more news.
	quiet progress = iota
	acted
	pending
)

// ErrStopped says that a person has ended the following.
var ErrStopped = fact.Error("stopped")

// overError ends the following. It is no failure if the pull request is merged or closed.
type overError struct {
	why *fact.Fact
	// closed says that the pull request is merged or closed.
	closed bool
}

func (e overError) Error() string     { return e.why.String() }
func (e overError) Words() *fact.Fact { return e.why }

func giveUp(why *fact.Fact) error { return overError{why: why} }

// Follow returns once the following has ended, and says how. Ending ctx also ends it for good,
// unless the cause is loop.ErrShutdown.
func (f Follower) Follow(ctx context.Context) (ending string, err error) {
	s := &following{Follower: f}
	if err := s.read(); err != nil {
		return "", err
	}
	s.request, err = readFollowed(followedFile(f.Project.Home, s.record))
	if err != nil {
		return "", err
	}
	err = s.poll(ctx)
	if errors.Is(context.Cause(ctx), loop.ErrShutdown) {
		return "", nil
	}
	over, _ := errors.AsType[overError](err)
	unfollow := run.Unfollow{Why: fact.OfError(err).String(), Over: over.closed}
	switch {
	case over.closed:
		ending, err = unfollow.Why, nil
	case ctx.Err() != nil, err == nil:
		ending, unfollow.Why, err = "The pull request is no longer followed.", "Stopped.", ErrStopped
	}
	if err := s.apply(unfollow); err != nil {
		return "", err
	}
	_ = os.Remove(followedFile(f.Project.Home, s.record)) // The journal says that it is over.
	if over.closed {
		_ = os.Remove(markKeyFile(f.Project.Home, s.record))
	}
	return ending, err
}

func (f *following) interval() time.Duration { return cmp.Or(f.request.Options.Poll, DefaultPoll) }

// poll looks at the pull request until a stop, or an error that waiting cannot mend.
func (f *following) poll(ctx context.Context) error {
	pause, complaint := f.interval(), ""
	for f.record.Following.On && ctx.Err() == nil {
		made, err := f.look(ctx)
		_, over := errors.AsType[overError](err)
		switch {
		case over, fault.IsUsage(err), ctx.Err() != nil:
			return err
		case err != nil:
			pause = min(2*pause, failureSlowdown*f.interval())
			if err.Error() != complaint {
				f.Say("Trying again later: " + err.Error())
			}
			complaint = err.Error()
		case made == quiet:
			pause, complaint = min(pause+pause/10, idleSlowdown*f.interval()), ""
		default:
			pause, complaint = f.interval(), ""
		}
		if limit, limited := errors.AsType[*host.RateLimitError](err); limited {
			err = f.wait(ctx, max(pause, time.Until(limit.Until)), false)
		} else {
			err = f.wait(ctx, pause, err == nil && f.working())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// wait returns after pause or a stop, and with forRound set as soon as the run's work is done.
func (f *following) wait(ctx context.Context, pause time.Duration, forRound bool) error {
	over := time.After(pause)
	for {
		if err := f.read(); err != nil || !f.record.Following.On || forRound && !f.working() {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-over:
			return f.read()
		case <-time.After(time.Second / 2):
		}
	}
}

func (f *following) read() (err error) {
	f.view, f.record, err = f.Project.Find(string(f.Run))
	return err
}

// working reports whether the run is on its way to a result that the next step must wait for.
func (f *following) working() bool {
	return f.record.Active() && (len(f.record.Messages) > 0 || f.record.Phase == state.Closing)
}

// look takes the next step, if there is one.
func (f *following) look(ctx context.Context) (progress, error) {
	if err := f.connect(ctx); err != nil {
		return quiet, err
	}
	pull, err := f.host.Get(ctx, f.request.Number)
	switch {
	case err != nil:
		return quiet, err
	case pull.State != host.Open:
		return quiet, overError{why: describeClosing(pull), closed: true}
	case pull.URL != f.address: // the repository has moved
		f.link = nil
		return pending, nil
	case f.record.Active() && !f.Project.Home.RunLock(f.Run).Held():
		return pending, f.Host()
	case f.working(), f.Paused():
		return pending, nil
	}
	f.link.upstream.Base = pull.Base
	if err := errors.Join(f.link.fetch(ctx), f.read()); err != nil {
		return quiet, err
	}
	// A deleted branch closes its pull request, and a command may have come during the fetch.
	if f.branch().tip == "" || f.working() || !f.record.Following.On {
		return pending, nil
	}
	adoption, err := f.branch().adoption(ctx)
	switch {
	case err != nil:
		return quiet, err
	case adoption.Set():
		return f.adopt(ctx, adoption)
	case f.record.Following.Open.Set():
		return acted, f.answer(ctx)
	}
	if !f.record.Active() {
		if _, err := f.publish(ctx); err != nil {
			return quiet, err
		}
	}
	return f.takeNews(ctx)
}

func describeClosing(pull host.Pull) *fact.Fact {
	how := fact.Of("{1} was closed", pull.URL)
	if pull.State == host.Merged {
		how = fact.Of("{1} was merged", pull.URL)
	}
	if pull.By != "" {
		how = fact.Of("{1} by {2}", how, pull.By)
	}
	return fact.Of("{1}.", how)
}

func (f *following) connect(ctx context.Context) error {
	if f.link != nil {
		return nil
	}
	options := f.request.Options
	options.Base = "" // The pull request says which it is.
	l, h, err := connectForPull(ctx, f.Project, options)
	if err != nil {
		return err
	}
	if h == nil || h.Identity() != f.request.Repository {
		return fault.Usage("the remote {1} no longer leads to {2}", options.Upstream, f.request.URL)
	}
	pull, err := h.Get(ctx, f.request.Number)
	if err != nil {
		return err
	}
	f.link, f.host, f.address = l, h, pull.URL
	f.writers = &access{host: h, pull: pull.Number, refused: func(user host.User, why string) {
		f.Say(fmt.Sprintf("What %s wrote is left out, because %s.", nameOf(user), why))
	}}
	return nil
}

func (f *following) branch() branch { return f.link.branchOf(f.view, f.record) }

// adopt has the run take in people's commits. Until it has, nothing else can be pushed, so all news waits.
func (f *following) adopt(ctx context.Context, adoption state.Amendment) (progress, error) {
	if f.offered == adoption.Adopt && f.record.Queued(adoption) {
		return quiet, f.leaveToPerson(ctx, string(adoption.Adopt), fact.Of("the commits up to {1}", adoption.Adopt))
	}
	if f.offered == adoption.Adopt {
		return quiet, f.notify(ctx, "push "+string(adoption.Adopt), fact.Of("The commits up to {1} could not be made "+
			"to pass this run's checks. They stay as they are, and further comments wait until this branch changes.",
			adoption.Adopt))
	}
	command := newCommand()
	pushed := run.Pushed{Amend: run.Amend{Command: command, Amendment: adoption}}
	if err := f.give(ctx, command, "", pushed); err != nil {
		return quiet, err
	}
	f.offered = adoption.Adopt
	return pending, nil
}

func newCommand() state.CommandID { return state.CommandID(strings.ToLower(rand.Text())) }

func (f *following) give(ctx context.Context, command state.CommandID, words string, event run.Event) error {
	reply, err := f.Give(ctx, command, words, event)
	if err != nil {
		return err
	}
	f.Say(reply)
	return f.read()
}

// apply gives the run an event that starts no work.
func (f *following) apply(event run.Event) error {
	err := f.Project.Journal.Append(func(tx *state.Tx) error {
		record, err := tx.Run(f.Run)
		if err == nil {
			_, _, err = run.Apply(tx, f.Project.Home, run.State{Run: record}, time.Now(), event)
		}
		return err
	})
	f.Project.Home.RunLock(f.Run).Wake()
	return errors.Join(err, f.read())
}
