package loop

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/conc/pool"
	"golang.org/x/sync/semaphore"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/process"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/harness/workspace/sandbox"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fault"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/templates"
)

// checkpointEvery bounds how much spend and time a crash can keep out of the journal.
const checkpointEvery = time.Minute

// runner makes one pass over a run: it works until the run has nothing left to do, or is stopped.
type runner struct {
	host     Host
	repo     *git.Repo
	recorder *recorder
	board    *board

	// load sets these.
	cfg       config.Config
	local     state.Local
	opts      config.Options
	goal      string
	language  templates.Language
	sandboxes *sandbox.Provider
	tasks     *tasks
	scheduler *scheduler
	memory    *memory

	// start sets these.
	agents   Agents
	suite    *check.Suite
	prompts  *prompts
	follower *follower
	workers  []*worker

	// admitted says that the run has left the pool's queue.
	admitted atomic.Bool
	// keeping is held by the one candidate that may move the work on.
	keeping *semaphore.Weighted
	// endWork cuts off every round in flight.
	endWork context.CancelCauseFunc

	// toldOfSubmodules says that a round has had edits inside a submodule put back.
	toldOfSubmodules atomic.Bool
}

func newRunner(host Host, recorder *recorder) *runner {
	return &runner{
		host: host, repo: host.Repo, recorder: recorder, board: newBoard(), keeping: semaphore.NewWeighted(1),
	}
}

// pass gives errCutOff, or no error, for work that was only cut off.
func (r *runner) pass(ctx context.Context) error {
	stops := r.recorder.state().Stops
	if err := r.load(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer cancel(nil)
	helpers.Go(func() { r.listen(ctx, stops, cancel) })
	if err := r.salvage(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	if s := r.recorder.state(); !s.Busy() && !s.ClosingCheckDue(false) {
		return nil
	}
	helpers.Go(func() { r.show(ctx) })
	leave, err := r.queue(ctx)
	if err != nil {
		return cutOff(ctx, err)
	}
	defer leave()
	defer r.sandboxes.Close()
	defer process.KeepAwake()()

	switch err := r.startInTime(ctx); {
	case errors.Is(err, cut(state.MaxTime)):
		_, err = r.recorder.apply(run.Idle{})
		return err
	case err != nil:
		return err
	}
	if err := r.work(ctx); err != nil || ctx.Err() != nil {
		return err
	}
	return r.exposed(func() error { return r.close(ctx) })
}

func (r *runner) load() (err error) {
	record := r.recorder.state().Run
	r.cfg, err = r.host.Config()
	if err != nil {
		if record.Busy() {
			return err
		}
		r.cfg = config.Default() // a mistake in a file must not keep a run from being stopped
	}
	local, known, err := r.host.Home.Local(record)
	if err != nil {
		return err
	}
	if !known && record.Busy() {
		return fault.Usage("{1} began on another machine; take it up here with: autosure resume {1}", record.ID)
	}
	r.local, r.opts = local, local.Options
	r.recorder.settings = run.SettingsOf(r.cfg, r.opts)
	r.sandboxes = &sandbox.Provider{
		Project: r.host.Project, Config: r.cfg, Options: r.opts, Run: record, Folder: local.Folder,
		Machine: r.host.Pool.machine, Say: r.host.Say, Show: r.board.set,
	}
	view, err := r.host.Journal.View()
	if err != nil {
		return err
	}
	r.goal, err = view.Goal(record.ID)
	if err != nil {
		return err
	}
	r.language = templates.LanguageOf(r.cfg.Notify.Language, r.goal)
	r.recorder.language = r.language
	r.tasks = &tasks{recorder: r.recorder, say: r.say, file: &planFile{}}
	r.scheduler = &scheduler{recorder: r.recorder, tasks: r.tasks, board: r.board, numbered: record.Last}
	r.memory, err = recall(r.repo, view, record)
	return err
}

// queue waits until the process has room for the run. The wait does not count as the run's time.
func (r *runner) queue(ctx context.Context) (leave func(), err error) {
	workers := r.workerCount()
	if r.recorder.state().Attached {
		workers = 0 // it may stand by for days, and its agent is the person's own
	}
	leave, err = r.host.Pool.admit(ctx, workers, func() {
		r.host.Say(fmt.Sprintf("Queued, because workspace.max_agents lets only %d agents work at once.",
			r.host.Pool.size))
		r.board.set(0, "queued")
	})
	r.board.clear(0)
	r.recorder.restartClock()
	r.admitted.Store(true)
	return leave, err
}

func (r *runner) workerCount() int { return min(max(1, r.opts.Parallel), r.host.Pool.size) }

// listen follows commands, and ends the pass at a stop, or when the message that it answers is withdrawn.
// It also commits the spend of long turns.
func (r *runner) listen(ctx context.Context, stops int, cancel context.CancelCauseFunc) {
	checkpoint := time.NewTicker(checkpointEvery)
	defer checkpoint.Stop()
	saved, withdrawals := r.recorder.state().Usage.Tokens, 0
	for {
		changed := r.recorder.nextChange()
		now := r.recorder.state()
		if now.Stops != stops || now.Withdrawals != withdrawals && r.scheduler.runsWithdrawn() {
			cancel(cut(state.StopRequested))
		}
		withdrawals = now.Withdrawals
		// A journal that cannot be read or written here fails the round's own commit, which reports it.
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-r.host.Woken:
			_ = r.recorder.refresh()
		case <-checkpoint.C:
			s := r.recorder.state()
			idle := time.Since(s.Updated)
			due := idle >= checkpointEvery/2 && s.Usage.Tokens != saved || idle >= 15*checkpointEvery
			if due && r.admitted.Load() {
				saved = s.Usage.Tokens
				_, _ = r.recorder.apply(run.Checkpoint{})
			}
		}
	}
}

// work runs the workers until none has a round to start.
func (r *runner) work(ctx context.Context) error {
	ctx, r.endWork = context.WithCancelCause(ctx)
	defer r.endWork(nil)
	// Once the time is spent no turn starts, and what needs none may still be done.
	if left := r.opts.MaxTime - r.recorder.state().Elapsed; left > 0 {
		defer time.AfterFunc(left.D(), func() { r.endWork(cut(state.MaxTime)) }).Stop()
	}
	if !r.host.Deadline.IsZero() {
		defer time.AfterFunc(time.Until(r.host.Deadline), func() { r.endWork(cut(state.TimeSlice)) }).Stop()
	}
	var following sync.WaitGroup
	following.Go(func() { r.follower.watch(ctx) })
	workers := pool.New().WithErrors().WithFirstError()
	for _, w := range r.workers {
		workers.Go(func() error {
			// Also after a panic, the others must end for it to surface.
			failed := true
			defer func() {
				if failed {
					r.endWork(cut(state.HarnessError))
				}
			}()
			err := w.serve(ctx)
			failed = err != nil
			return err
		})
	}
	err := workers.Wait()
	r.endWork(nil)
	following.Wait()
	if err == nil {
		// A person may have added a task during the last round. The next pass then runs it.
		err = r.tasks.tidy(context.WithoutCancel(ctx))
	}
	if err == nil {
		_, err = r.recorder.apply(run.Idle{})
	}
	return err
}

// exposed runs a step in which the agent's code may run.
func (r *runner) exposed(step func() error) error {
	if !r.opts.InPlace && !r.opts.NoSandbox {
		return step()
	}
	over, err := r.host.Expose()
	if err != nil {
		return err
	}
	defer over()
	return step()
}
