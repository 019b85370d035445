package loop

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/harness/workspace"
	"github.com/autosure/autosure/harness/workspace/sandbox"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/fspath"
)

// What the journal keeps of a round's turns.
const (
	maxSummary = 64 << 10
	maxTools   = 20
	maxDenials = 5
	maxIgnored = 20
)

// turns plays a round's first turn and its resumes, and leaves in a.next what is to follow.
func (w *worker) turns(ctx context.Context, a *attempt) error {
	monitor := recovery.NewMonitor(w.sandbox.Dir, w.sandbox.Tmp)
	event := recovery.Event{Kind: recovery.NewRound}
	if a.job.Message != nil && a.job.Message.Resume != "" {
		event.Kind = recovery.WaitEnded // the person's turn began the round, and this is its first resume
	}
	for {
		if err := w.ask(event, a); err != nil {
			return err
		}
		switch a.next.Kind {
		case recovery.Wait:
			if !w.wait(ctx, a) {
				return w.callOff(a, recovery.Halt)
			}
			event = recovery.Event{Kind: recovery.WaitEnded}
		case recovery.Launch:
			launched, err := w.launch(ctx, a, monitor)
			if errors.Is(err, workspace.ErrGone) {
				// The next round builds it again. Whatever this one did is gone with it.
				a.tree, a.edited = a.start, false
				a.finding = recovery.Finding{
					Cause: state.Cause(state.WorkspaceGone), Why: fact.OfError(workspace.ErrGone),
				}
				return w.callOff(a, recovery.FailRound)
			}
			if err != nil {
				return err
			}
			if !launched || a.finding.Cause == state.CauseCanceled {
				return w.callOff(a, recovery.Halt)
			}
			streams := w.agentFor(a).Info().Name != "command"
			event = recovery.Event{
				Kind: recovery.TurnEnded, Cause: a.finding.Cause,
				ResetAt: a.outcome.ResetAt, Silent: streams && !a.outcome.SawOutput,
			}
		default:
			return nil
		}
	}
}

// ask tells the run what has happened, and puts its answer in a.next.
func (w *worker) ask(event recovery.Event, a *attempt) error {
	r := w.runner
	event.Slot = w.n
	finding := a.finding
	denial := &finding.Denial
	byFence := denial.Kind == state.DeniedAccess || denial.Kind == state.DeniedReadOnly
	if byFence && !r.opts.InPlace && !r.opts.NoSandbox && fspath.Inside(denial.Path, r.repo.Root) {
		denial.Kind = state.DeniedCheckout
	}
	actions, err := r.recorder.apply(run.Turn{
		Event: event, Round: a.round.N, Finding: finding, Instruction: cmp.Or(a.round.Asked, r.goal),
	})
	answer, _ := run.Find[run.Recover](actions)
	a.next = answer.Action
	if event.Cause == state.CausePermission {
		w.conversations = [2]state.Conversation{}
	}
	return err
}

// callOff ends a round's turns for a reason of the loop's own.
func (w *worker) callOff(a *attempt, next recovery.ActionKind) error {
	a.next = recovery.Action{Kind: next}
	_, err := w.runner.recorder.apply(run.CalledOff{Worker: w.n})
	return err
}

// wait sleeps until recovery's time or any change, and reports whether the job still holds.
func (w *worker) wait(ctx context.Context, a *attempt) bool {
	r := w.runner
	changed := r.recorder.nextChange()
	lifted := reflect.DeepEqual(r.recorder.state().Recovery, state.Recovery{})
	if r.scheduler.mayTurn(a.job, a.begun()) && !lifted {
		r.board.wait(a.round.N, waitingUntil(a.next))
		sleep, wake := context.WithCancel(ctx)
		defer wake()
		go func() {
			select {
			case <-changed:
				wake()
			case <-sleep.Done():
			}
		}()
		_ = recovery.SleepUntil(sleep, a.next.Until) // being woken is no error
	}
	return ctx.Err() == nil && r.scheduler.mayTurn(a.job, a.begun())
}

func waitingUntil(wait recovery.Action) *fact.Fact {
	return fact.Of("waiting until {1} ({2})", state.Clock(wait.Until, time.Now()), fact.Word(wait.Reason))
}

// agentIndex is 0 for the agent and 1 for the fallback.
func (a *attempt) agentIndex() int {
	if a.next.Fallback {
		return 1
	}
	return 0
}

func (w *worker) agentFor(a *attempt) agent.Agent { return w.runner.agents.Workers[a.agentIndex()] }

// launch runs one turn, unless a person has overruled it in the meantime, and takes the snapshot.
func (w *worker) launch(ctx context.Context, a *attempt, monitor *recovery.Monitor) (launched bool, err error) {
	r := w.runner
	if !a.begun() {
		if err := w.lay(ctx, a); err != nil {
			return false, cutOff(ctx, err)
		}
	}
	r.host.Yield(ctx)
	if err := r.follower.poll(ctx); err != nil {
		return false, err
	}
	if err := r.recorder.refresh(); err != nil || ctx.Err() != nil || !r.scheduler.mayTurn(a.job, a.begun()) {
		return false, err
	}
	if !a.begun() {
		if err := w.begin(a); err != nil {
			return false, err
		}
	}
	turn, err := w.turnFor(a)
	if err != nil {
		return false, err
	}
	r.repo.MaintainInBackground()
	w.converse(ctx, a, monitor, turn)
	if cause := a.outcome.Cause; cause != "" && cause != state.CauseCanceled {
		if err := w.sandbox.CheckRoom(); err != nil {
			return true, err
		}
	}
	err = w.snapshot(context.WithoutCancel(ctx), a)
	a.finding = monitor.Conclude(a.outcome, a.edited, r.cfg.Recovery.ResumeNonAction)
	a.noteTurn()
	return true, err
}

func (w *worker) turnFor(a *attempt) (turn agent.Turn, err error) {
	r, which := w.runner, a.agentIndex()
	if a.next.Fresh {
		w.conversations[which] = state.Conversation{}
	}
	turn = w.sandbox.Turn(a.round.N, r.tasks.realName(a.job.Item))
	turn.Conversation, turn.MaxCost = w.conversations[which], costLeft(r.recorder.state())
	if r.follower != nil && which == 0 {
		turn.Follower = r.follower.transcript
	}
	turn.FreshPrompt, err = w.prompt(a, true)
	turn.Prompt = turn.FreshPrompt
	if err == nil && turn.Conversation.ID != "" {
		turn.Prompt, err = w.prompt(a, false)
	}
	return turn, err
}

// costLeft is what a turn may still spend, and zero where there is no limit.
func costLeft(s run.State) float64 {
	if s.Options.MaxCost == 0 || s.Usage.Cost == nil {
		return s.Options.MaxCost
	}
	return s.Options.MaxCost - *s.Usage.Cost
}

// converse runs the agent, and remembers its conversation.
func (w *worker) converse(ctx context.Context, a *attempt, monitor *recovery.Monitor, turn agent.Turn) {
	r, which := w.runner, a.agentIndex()
	remember := func(conversation state.Conversation) {
		w.conversations[which] = conversation
		if w.n == 0 && which == 0 {
			r.recorder.setConversation(conversation)
		}
	}
	turn.OnEvent = func(e agent.Event) {
		switch e.Kind {
		case agent.Started:
			remember(e.Conversation)
		case agent.Text, agent.Retry:
			r.scheduler.setIntent(w.n, e.Text)
		default:
		}
	}
	a.outcome = r.runTurn(ctx, w.agentFor(a), monitor, turn, a.round.N, "agent")
	remember(a.outcome.Conversation)
	if a.outcome.Restarted {
		r.say("The agent no longer knows the conversation, so this turn began a new one.")
	}
}

// runTurn runs the turn of an agent or a reviewer: it logs and shows it, and counts what it spends as soon as it says.
func (r *runner) runTurn(
	ctx context.Context, who agent.Agent, monitor *recovery.Monitor, turn agent.Turn, round int, role string,
) agent.Outcome {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var counted state.Usage
	count := func(sofar state.Usage) {
		r.recorder.spend(sofar.Minus(counted))
		counted = sofar
	}
	log := r.sandboxes.Log(round, role, sandbox.TurnLogLimit)
	defer log.Close()
	forward := turn.OnEvent
	turn.Log = log
	turn.OnEvent = func(e agent.Event) {
		switch e.Kind {
		case agent.Started:
		case agent.Usage:
			count(e.Usage)
		case agent.Text, agent.Retry:
			r.board.set(round, cmp.Or(e.Text, role))
		default:
			r.board.set(round, cmp.Or(e.Operation(), role))
			// A turn is cut only when it goes on. One that ends as it passes the budget is paid for, and is judged.
			if r.recorder.state().SpentAllowance() != "" {
				stop()
			}
		}
		if forward != nil {
			forward(e)
		}
	}
	r.board.set(round, role)
	outcome := monitor.Turn(ctx, who, turn)
	count(outcome.Usage)
	if len(outcome.ChangedSettings) > 0 {
		// A journal that cannot be written ends the run when the round is recorded.
		_, _ = r.recorder.apply(run.SettingsChanged{Round: round, Paths: outcome.ChangedSettings})
	}
	return outcome
}

// snapshot takes what the turn has left: its files and its notes.
func (w *worker) snapshot(ctx context.Context, a *attempt) error {
	if notes, ok := w.sandbox.ReadNotes(); ok && a.job.Demo() == 0 && notes != a.givenNotes {
		a.notes = new(capNotes(notes))
	}
	snapshot, err := w.sandbox.Snapshot(ctx)
	if err != nil {
		return err
	}
	a.tree, a.edited = snapshot.Tree, snapshot.Tree != a.start
	a.patches = append(a.patches, snapshot.Undone...)
	for _, path := range snapshot.Ignored {
		if !slices.Contains(w.ignored, path) && !workspace.IsCache(filepath.Join(w.sandbox.Dir, path)) {
			w.ignored = append(w.ignored, path)
		}
	}
	w.ignored = w.ignored[max(0, len(w.ignored)-maxIgnored):]
	return nil
}

// noteTurn adds the turn that has just ended to the round's record.
func (a *attempt) noteTurn() {
	round, outcome := &a.round, a.outcome
	a.heard = a.heard || outcome.SawOutput
	round.Usage = round.Usage.Plus(outcome.Usage)
	round.Claim, round.Needs = outcome.Claim, state.Opening(outcome.Needs, 600)
	if summary := strings.TrimSpace(outcome.Summary); summary != "" {
		round.Summary, round.Shortened = state.Opening(summary, maxSummary), outcome.Shortened
	}
	for _, tool := range outcome.Tools[max(0, len(outcome.Tools)-maxTools):] {
		round.Tools = append(round.Tools, state.Brief(tool, 200))
	}
	round.Tools = round.Tools[max(0, len(round.Tools)-maxTools):]
	for _, denial := range a.finding.Noted[:min(len(a.finding.Noted), maxDenials)] {
		round.Denied = append(round.Denied, state.Brief(denial.Operation, 200))
	}
}
