package loop

import (
	"context"
	"errors"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/harness/workspace/sandbox"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// worker plays one round at a time. A run without --parallel has one.
type worker struct {
	n      int
	runner *runner
	// sandbox is where its agent works. Its checks run in workspace, and measure the kept work in incumbent.
	sandbox              *sandbox.Agent
	workspace, incumbent *sandbox.Checks
	checks               check.List

	// conversations has one entry for the agent, and one for the fallback.
	conversations [2]state.Conversation
	lastItem      int
	// ignored lists what its agent has made that git ignores, and so no check sees.
	ignored []string
}

// attempt is a round in flight.
type attempt struct {
	job run.Job
	// round is its record, which fills up as it goes.
	round state.Round
	// start is the tree that the agent was given, and tree the one that it left. edited says that they differ.
	start, tree git.Hash
	edited      bool

	// These describe the latest turn: how it ended, what the monitor saw, and what recovery says is to follow.
	outcome agent.Outcome
	finding recovery.Finding
	next    recovery.Action
	// heard says that the model has answered in this round, so that a resume need not repeat the task.
	heard bool
	// lead is a round that conflicted, which the agent is asked to make again.
	lead *state.Round
	// givenNotes is what the agent found in its notes, and notes is set if it has rewritten them.
	givenNotes string
	notes      *string
	// patches names its edits inside submodules, which were put back.
	patches []string
	// doubted keeps a claim to be done from counting.
	doubted bool
	// planEdit says that the plan changed during its turn, and is not followed.
	planEdit *fact.Fact

	// conflicts names the files that an amendment could not merge. task is one that it finishes or undoes.
	conflicts []string
	task      *state.Item

	// held is its commit, on top of heldParent, while it is judged.
	held, heldParent git.Hash
	// exclusive says that it holds the runner's right to keep.
	exclusive bool
	// closed is as tasks.closedSoFar was when it was judged. carried lists the tasks that are done if its own is.
	closed  int
	carried []state.Item
	// planned is set if it has written the run's plan.
	planned *run.Planned
	// candidate is what the checks were given, and result what they found.
	candidate check.Candidate
	result    check.Result
}

func (a *attempt) begun() bool { return !a.round.Started.IsZero() }

// serve plays jobs until there are no more.
func (w *worker) serve(ctx context.Context) error {
	r := w.runner
	for {
		job, ok, err := r.scheduler.take(ctx, w.n)
		if !ok {
			return err
		}
		a := &attempt{job: job}
		err = r.exposed(func() error { return w.play(ctx, a) })
		if a.exclusive {
			r.keeping.Release(1)
		}
		r.board.clear(a.round.N)
		r.scheduler.finish(w.n)
		if err != nil && !errors.Is(err, errCutOff) {
			return err
		}
	}
}

func (w *worker) openSandbox(ctx context.Context) error {
	if w.sandbox != nil {
		return nil
	}
	r := w.runner
	s := r.recorder.state()
	commit := s.Head
	if r.opts.InPlace {
		commit = s.Work
	}
	opened, err := r.sandboxes.ForAgent(ctx, commit, r.agents.Workers)
	if err == nil {
		w.sandbox = opened
	}
	return err
}

// play takes a job through its turns and its checks to its commit. Once a turn has begun, every way
// out either records the round or leaves the workspace marked for the next pass.
func (w *worker) play(ctx context.Context, a *attempt) error {
	r := w.runner
	if a.job.Amendment().Set() && a.job.Chain.Work == "" {
		return w.playAmendment(ctx, a)
	}
	if played, err := w.playUnjudged(ctx, a); played || err != nil {
		return err
	}
	if err := w.openSandbox(ctx); err != nil {
		return cutOff(ctx, err)
	}
	err := r.tasks.duringTurns(a, func() error { return w.turns(ctx, a) })
	if err != nil || !a.begun() {
		return err
	}
	if a.job.Demo() > 0 && a.next.Kind == recovery.Proceed && !a.edited {
		_, err := r.recorder.apply(run.Demonstrated{
			Message: *a.job.Message, Reply: state.Brief(a.outcome.Summary, 200),
		})
		return err
	}
	if a.round.N == 0 {
		a.round.N = r.scheduler.number()
	}
	r.doubtClaim(a)
	if err := w.decide(ctx, a); err != nil {
		return err
	}
	if a.candidate.Tree != "" && !a.result.Passed() && a.round.Verdict != state.RoundInterrupted {
		a.round.Ignored = firstNames(w.ignored)
	}
	// The next round begins on a kept round's files, so their index is written while the journal waits for the disk.
	var indexing conc.WaitGroup
	if a.round.Verdict == state.Kept {
		indexing.Go(w.sandbox.Reindex)
	}
	actions, err := r.record(a)
	indexing.Wait()
	if err != nil {
		return errors.Join(err, w.hold(a))
	}
	if a.planned != nil {
		if err := r.tasks.showPlan(); err != nil {
			return err
		}
	}
	r.endIfAsked(actions)
	return w.sandbox.Mark("")
}

// endIfAsked cuts off the other rounds, if the one that was recorded has ended the loop.
func (r *runner) endIfAsked(actions []run.Action) {
	if cutOff, ok := run.Find[run.CutOff](actions); ok {
		r.endWork(cut(cutOff.Reason))
	}
}

// lay puts the files that the round builds on in front of the agent.
func (w *worker) lay(ctx context.Context, a *attempt) error {
	head, err := w.findStart(a)
	if err != nil {
		return err
	}
	return w.sandbox.Lay(ctx, a.start, head, 0)
}

// findStart works out what the round builds on, and gives the last kept commit below that.
func (w *worker) findStart(a *attempt) (head git.Hash, err error) {
	s := w.runner.recorder.state()
	work, head := s.Work, s.Head
	a.round.From = s.Work
	if chain := a.job.Chain; chain.Work != "" && !s.Options.InPlace && w.runner.repo.HasCommit(chain.Work) {
		a.round.From, work, head = chain.From, chain.Work, chain.From
	}
	if a.job.Item != nil {
		a.round.Item, a.round.ItemN = a.job.Item.Name, a.job.Item.N
	}
	a.start, err = w.runner.repo.TreeOf(work)
	if err == nil && !s.Options.InPlace {
		err = w.runner.tasks.tick(nil, &a.start) // the agent reads the plan as the person last saved it
	}
	a.tree = a.start
	return head, err
}

// begin numbers the round, and marks the workspace as holding work that is not saved yet.
func (w *worker) begin(a *attempt) error {
	a.round.Started = time.Now().UTC()
	if a.job.Demo() > 0 {
		return nil
	}
	r := w.runner
	r.board.clear(0)
	a.round.N = r.scheduler.number()
	newTask := a.job.Item != nil && a.job.Item.N != w.lastItem
	if newTask {
		w.lastItem = a.job.Item.N
	}
	if newTask || r.opts.Fresh && a.job.Message == nil {
		w.conversations = [2]state.Conversation{}
	}
	a.givenNotes = r.memory.notes()
	if err := w.sandbox.WriteNotes(a.givenNotes); err != nil {
		return err
	}
	return w.sandbox.Mark(mark{r.recorder.state().Key(), a.round.N, a.round.From}.String())
}
