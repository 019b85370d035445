package loop

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/check/protect"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
)

// checkpointEvery bounds how much spend and time a crash can keep out of the journal.
const checkpointEvery = time.Minute

// runner makes one pass over a run: it works until the run has nothing left to do, or is stopped.
type runner struct {
	*ledger
	repo  *git.Repo
	board *board

	// These are set before the first slot starts.
	cfg      config.Config
	opts     config.Options
	goal     string
	folder   string
	notice   string
	language string
	setup    string
	agents   []agent.Agent
	rules    *protect.Rules
	recovery recovery.Rules
	prompts  *prompts
	follower *follower
	slots    []*slot
	// endWork cuts off every round in flight.
	endWork context.CancelCauseFunc

	// keeping is held by the one candidate that may move the work on.
	keeping gate
	// maintained holds the result of the last upkeep of packs, and is empty during one.
	maintained chan error

	mu      sync.Mutex
	benches []*bench
	queue
	memory
}

func newRunner(host Host, book *ledger) *runner {
	return &runner{ledger: book, repo: host.Repo, keeping: make(gate, 1)}
}

// pass gives no error for work that was only cut off.
func (r *runner) pass(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var helpers sync.WaitGroup
	defer func() {
		cancel(nil)
		helpers.Wait()
		for _, b := range r.benches {
			helpers.Go(b.close)
		}
		helpers.Wait()
	}()
	stops := r.current().Stops
	helpers.Go(func() { r.listen(ctx, stops, cancel) })
	if err := r.load(); err != nil {
		return err
	}
	if err := r.salvage(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	if run := r.current(); !run.Busy() && !closingChecksDue(run) {
		return nil
	}
	defer process.KeepAwake()()
	helpers.Go(func() { r.show(ctx) })
	err := r.prepareInTime(ctx)
	if errors.Is(err, cut(state.MaxTime)) {
		return r.settle()
	} else if err == nil {
		err = r.work(ctx)
	}
	if err == nil && ctx.Err() == nil {
		err = r.exposed(func() error { return r.conclude(ctx) })
	}
	if ctx.Err() != nil && (errors.Is(err, context.Canceled) || !fault.IsUsage(err)) {
		// Whatever the cut broke is put right from the workspace's mark by the next pass.
		return nil
	}
	return err
}

// prepareInTime holds the first set-up and the rehearsal to --max-time. A later set-up must be let
// finish, because the closing checks need it even when the time is up.
func (r *runner) prepareInTime(ctx context.Context) error {
	if run := r.current(); r.opts.MaxTime > 0 && !run.Rehearsed {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, (r.opts.MaxTime - run.Elapsed).D(), cut(state.MaxTime))
		defer cancel()
	}
	err := r.exposed(func() error { return r.prepare(ctx) })
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, cut(state.MaxTime)) {
		return cause
	}
	return err
}

func (r *runner) load() (err error) {
	run := r.current()
	if r.cfg, err = r.host.Config(); err != nil {
		if run.Busy() {
			return err
		}
		r.cfg = config.Default() // a mistake in a file must not keep a run from being stopped
	}
	local, known, err := r.host.Home.Local(run)
	if err != nil {
		return err
	}
	if !known && run.Busy() {
		return fault.Usage(fmt.Sprintf("%s began on another machine; take it up here with: autosure resume %[1]s", run.ID))
	}
	r.notice = local.Notice
	r.opts, r.folder, r.board = local.Options, local.Folder, newBoard(max(1, local.Options.Parallel))
	view, err := r.host.Journal.View()
	if err != nil {
		return err
	}
	if r.goal, err = view.Goal(r.id); err != nil {
		return err
	}
	r.language = recovery.Language(r.cfg.Notify.Language, r.goal)
	r.recovery = recovery.Rules{Recovery: r.cfg.Recovery, Lite: r.cfg.Mode == config.Lite, Fallback: r.opts.FallbackAgent != "", Batch: r.opts.Batch()}
	if r.items, err = view.Items(run); err != nil {
		return err
	}
	return r.recall(view, run)
}

// listen follows commands, and ends the pass at a stop. It also commits the spend of long turns.
func (r *runner) listen(ctx context.Context, stops int, cancel context.CancelCauseFunc) {
	checkpoint := time.NewTicker(checkpointEvery)
	defer checkpoint.Stop()
	booked := r.current().Usage.Tokens
	for {
		changed := r.next()
		run := r.current()
		if run.Stops != stops {
			cancel(cut(state.StopRequested))
		}
		// A journal that cannot be read or written here fails the round's own commit, which reports it.
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-r.host.Woken:
			_ = r.refresh()
		case <-checkpoint.C:
			run = r.current()
			if idle := time.Since(run.Updated); idle >= checkpointEvery/2 && run.Usage.Tokens != booked || idle >= 15*checkpointEvery {
				booked = run.Usage.Tokens
				_ = r.note(state.EventProgress, "still working", func(*state.Run) {})
			}
		}
	}
}

// work runs the slots until none has a round to start.
func (r *runner) work(ctx context.Context) error {
	ctx, r.endWork = context.WithCancelCause(ctx)
	defer r.endWork(nil)
	if limit := r.opts.MaxTime; limit > 0 {
		defer time.AfterFunc((limit - r.current().Elapsed).D(), func() { r.endWork(cut(state.MaxTime)) }).Stop()
	}
	if deadline := r.host.Deadline; !deadline.IsZero() {
		defer time.AfterFunc(time.Until(deadline), func() { r.endWork(cut(state.TimeSlice)) }).Stop()
	}
	r.maintained = make(chan error, 1)
	r.maintained <- nil
	var following sync.WaitGroup
	following.Go(func() { r.follow(ctx) })
	slots := pool.New().WithErrors().WithFirstError()
	for _, s := range r.slots {
		slots.Go(func() error {
			// Also after a panic, the others must end for it to surface.
			cause := error(cut(state.HarnessError))
			defer func() {
				if cause != nil {
					r.endWork(cause)
				}
			}()
			err := s.serve(ctx)
			if err == nil {
				cause = nil
			}
			return err
		})
	}
	err := slots.Wait()
	r.endWork(nil)
	following.Wait()
	<-r.maintained // no round is left that its failure could harm
	if err != nil {
		return err
	}
	return r.settle()
}

// settle ends a loop that has met its goal or a limit. A spent budget also leaves messages unanswered.
func (r *runner) settle() error {
	due := func(run state.Run) (state.Ending, bool) {
		if ending, over := endingOf(run, r.opts); over && run.Loop.Active {
			return ending, true
		}
		reason := spentBudget(run, r.opts)
		return state.Ending{Status: state.Exhausted, Reason: reason, Message: words(reason, run, r.opts)}, reason != "" && run.Busy()
	}
	if _, over := due(r.current()); !over {
		return nil
	}
	return r.update(func(_ *state.Tx, run *state.Run) ([]state.Event, error) {
		ending, over := due(*run)
		if !over {
			return nil, nil
		}
		if run.End(ending); spentBudget(*run, r.opts) != "" {
			run.Recovery.Halted = true
		}
		return []state.Event{{Kind: state.EventProgress, Subject: "the loop is over. " + ending.Message}}, nil
	})
}
