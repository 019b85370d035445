package loop

import (
	"context"
	"errors"
	"time"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/git"
)

// slot is one of the agents that work at once. A run without --parallel has one.
type slot struct {
	*runner
	n int
	// desk is where the agent works, and lab where its work is checked. They differ only in place.
	desk, lab *bench
	// reference is where the incumbent is measured.
	reference *bench
	// conversations has one entry for each agent.
	conversations [2]state.Conversation
	lastItem      int
}

// attempt is a round in flight.
type attempt struct {
	*ticket
	round state.Round
	// start is the tree that the agent was given, and tree the one that it left.
	start, tree git.Hash
	// ignored lists what its turns made that git ignores.
	ignored []string
	// undone names the patches of submodule edits that were put back, and lost says that the workspace was deleted.
	undone  []string
	lost    bool
	outcome agent.Outcome
	finding recovery.Finding
	action  recovery.Action
	// heard says that the model has answered in this round, so that a resume need not repeat the task.
	heard bool
	lead  *state.Round
	saved *held
	verdict
}

// demonstrates reports whether the attempt is a finished turn of /autosure-demo.
func (a *attempt) demonstrates() bool {
	return a.message != nil && a.message.Demo > 0 && a.action.Kind == recovery.Proceed
}

func (s *slot) place(a *attempt) place { return place{s.n, a.round.N, a.round.Item} }

func (s *slot) serve(ctx context.Context) error {
	for {
		t := s.take(ctx, s)
		if t == nil {
			return nil
		}
		err := s.exposed(func() error { return s.play(ctx, t) })
		s.board.set(place{slot: s.n}, "")
		s.land(t)
		if err == nil && ctx.Err() == nil {
			err = s.maintain(ctx)
		}
		if err != nil && (ctx.Err() == nil || !errors.Is(err, context.Canceled)) {
			return err
		}
	}
}

// maintain looks after the repository's packs while the next round runs, unless that is still going
// on from an earlier round. It gives the error of the last time.
func (r *runner) maintain(ctx context.Context) error {
	select {
	case err := <-r.maintained:
		go func() { r.maintained <- r.repo.Maintain(context.WithoutCancel(ctx)) }()
		return err
	default:
		return nil
	}
}

// furnish gives the slot its workspaces, when it first needs them.
func (s *slot) furnish(ctx context.Context) (err error) {
	if s.desk != nil {
		return nil
	}
	if !s.opts.InPlace || len(s.opts.Checks()) > 0 {
		if s.lab, err = s.newBench(ctx, s.current().Head, place{slot: s.n}); err != nil {
			return err
		}
	}
	if s.desk = s.lab; !s.opts.InPlace {
		return nil
	}
	space, err := s.checkout(ctx)
	if err == nil {
		s.desk, err = s.fence(space)
	}
	return err
}

// play takes a ticket through its turns and its checks to its commit. Once a turn has begun,
// every way out either records the round or leaves the workspace marked for the next pass.
func (s *slot) play(ctx context.Context, t *ticket) error {
	if err := s.furnish(ctx); err != nil {
		return err
	}
	a := &attempt{ticket: t}
	if err := s.turns(ctx, a); err != nil || a.round.Started.IsZero() {
		return err
	}
	if a.demonstrates() && a.tree == a.start {
		return s.demonstrated(a)
	}
	if a.round.N == 0 {
		a.round.N = s.number()
	}
	if err := s.save(a); err != nil {
		return err
	}
	release, err := s.decide(ctx, a)
	defer release()
	if ctx.Err() != nil && err != nil {
		a.verdict, err = interruptedBy(ctx), nil
	}
	if err == nil {
		err = s.record(a)
	}
	if err != nil {
		return errors.Join(err, a.saved.now())
	}
	return s.tidy(a)
}

// exposed runs a job in which the agent's code may run.
func (r *runner) exposed(job func() error) error {
	if !r.opts.InPlace && !r.opts.NoSandbox {
		return job()
	}
	over, err := r.host.Expose()
	if err != nil {
		return err
	}
	defer over()
	return job()
}

func (r *runner) number() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.numbered++
	return r.numbered
}

// lay puts the files that the round builds on in front of the agent.
func (s *slot) lay(ctx context.Context, a *attempt) (err error) {
	run := s.current()
	a.round.From = run.Work
	work := run.Work
	if a.item != nil {
		a.round.Item = a.item.Name
		if a.item.Work != "" && !s.opts.InPlace {
			a.round.From, work = a.item.From, a.item.Work
		}
	}
	if a.start, err = s.repo.TreeOf(work); err != nil {
		return err
	}
	a.tree = a.start
	if s.opts.InPlace {
		return nil
	}
	if err := s.desk.follow(ctx, a.start, s.place(a)); err != nil && !isSetupError(err) {
		return err
	}
	if err := s.desk.Restore(ctx, a.start); err != nil {
		return err
	}
	if a.item != nil && a.item.Work != "" {
		return s.desk.Present(ctx, a.item.From)
	}
	return s.desk.Present(ctx, run.Head)
}

func isSetupError(err error) bool {
	_, is := errors.AsType[setupError](err)
	return is
}

// tidy clears the workspace's mark, now that the round is in the journal. An ignored file that
// steers the checks survives every revert, so it is removed here, whatever the verdict was.
func (s *slot) tidy(a *attempt) error {
	if s.planted(a) != nil {
		if err := s.desk.Remove(a.ignored); err != nil {
			return err
		}
	}
	run := s.current()
	if met := goalMet(run, s.opts); met != "" && run.Loop.Active && len(run.Messages) == 0 {
		s.endWork(cut(met))
	}
	return s.desk.Mark("")
}

// demonstrated records a turn of /autosure-demo, which is no round.
func (s *slot) demonstrated(a *attempt) error {
	reply := state.Brief(a.outcome.Summary, 200)
	s.host.Say("demonstration: " + reply)
	return s.note(state.EventProgress, "demonstration: "+reply, func(run *state.Run) {
		answered(run, *a.message)
		run.Loop.Next = time.Now().Add(min(s.opts.Grace(true), 2*time.Second)).UTC()
	})
}
