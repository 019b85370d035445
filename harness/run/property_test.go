package run_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/harness/run"
	_ "github.com/autosure/autosure/internal/seeded"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/git"
)

// world plays a host, its agents, its checks and a person against the state machine.
type world struct {
	*rapid.T
	s       run.State
	now     time.Time
	items   []state.Item
	running []run.Job
	rounds  int

	// silenced is set from a stop until a person asks for more, and overruled likewise from a message.
	silenced, overruled bool
	// sent lists the messages that are neither answered nor withdrawn.
	sent []state.CommandID
	// passed holds the commits that passed their checks.
	passed map[git.Hash]bool
}

func newWorld(t *rapid.T) *world {
	cfg := config.Default()
	opts := cfg.Run
	opts.Verify, opts.Parallel = "verify", rapid.IntRange(1, 3).Draw(t, "parallel")
	opts.AgentCmd = rapid.SampledFrom([]string{"", "plain"}).Draw(t, "agent")
	opts.Rounds = config.Rounds(rapid.IntRange(0, 6).Draw(t, "rounds"))
	opts.MaxTokens = rapid.SampledFrom([]int64{0, 0, 50}).Draw(t, "tokens")
	w := &world{T: t, now: time.Unix(1e9, 0), passed: map[git.Hash]bool{"base": true}}
	switch rapid.SampledFrom([]string{"goal", "until", "converge", "plan", "plan", "auto", "each", "no revert"}).Draw(t,
		"kind") {
	case "until":
		opts.Until = "until"
	case "converge":
		opts.Converge = 2
	case "plan":
		opts.Plan = "plan.md"
	case "auto":
		opts.Plan = "auto"
	case "each":
		opts.Each = []string{"*"}
	case "no revert":
		opts.NoRevert = true
	}
	record := state.Run{ID: "r", Base: "base", Head: "base", Work: "base", Attempts: "base"}
	if opts.Batch() && !opts.WritesPlan() {
		record.Batch.Total = 3
		for n := range record.Batch.Total {
			w.items = append(w.items, state.Item{N: n + 1, Name: fmt.Sprint("task ", n+1), Status: state.ItemPending})
		}
	}
	w.s = run.State{Run: record, Settings: run.SettingsOf(cfg, opts)}
	w.give(run.Start{})
	var base check.Result
	if rapid.Bool().Draw(t, "repair") {
		base.Reason = state.VerifyFailed
	}
	w.give(run.Rehearsed{Result: base})
	return w
}

func (w *world) stored(s run.State) string {
	data, err := toml.Marshal(s.Run)
	if err != nil {
		w.Fatal(err)
	}
	return string(data)
}

// give applies an event, and checks what must hold of every transition.
func (w *world) give(event run.Event) []run.Action {
	before, was := w.s, w.stored(w.s)
	after, actions := run.Next(before, event, w.now)
	again, _ := run.Next(before, event, w.now)
	if w.stored(before) != was || !reflect.DeepEqual(after, again) {
		w.Fatalf("%T: Next is not pure", event)
	}
	if _, refused := run.Find[run.Refuse](actions); refused && w.stored(after) != was {
		w.Fatalf("%T was refused, and changed the run", event)
	}
	for _, action := range actions {
		if saved, ok := action.(run.SaveItem); ok {
			if saved.N > len(w.items) {
				w.items = append(w.items, saved.Item)
			}
			w.items[saved.N-1] = saved.Item
		}
	}
	w.s = after
	w.Logf("%T: %s, %+v", event, after.Phase, after.Outcome)
	return actions
}

// fromHost gives an event after which the host commits only if it is asked to.
func (w *world) fromHost(event run.Event) []run.Action {
	was := w.stored(w.s)
	actions := w.give(event)
	if _, commits := run.Find[run.Record](actions); !commits && w.stored(w.s) != was {
		w.Fatalf("%T changed the run, and asked for no commit", event)
	}
	return actions
}

func (w *world) command(event run.Event) (accepted bool) {
	_, refused := run.Find[run.Refuse](w.give(event))
	return !refused
}

func (w *world) Stop(*rapid.T) {
	w.command(run.Stop{})
	w.silenced, w.sent = true, nil
}

func (w *world) Message(*rapid.T) {
	id, looping := state.CommandID(fmt.Sprint("m", w.now.Unix(), len(w.sent))), w.s.Phase == state.Looping
	w.command(run.Message{Command: id})
	w.now = w.now.Add(time.Second)
	w.silenced, w.overruled, w.sent = false, looping, append(w.sent, id)
}

func (w *world) Withdraw(t *rapid.T) {
	if len(w.s.Messages) == 0 {
		t.Skip()
	}
	id := rapid.SampledFrom(w.s.Messages).Draw(t, "message").Command
	if w.command(run.Withdraw{Command: id}) {
		w.sent = slices.DeleteFunc(w.sent, func(sent state.CommandID) bool { return sent == id })
	}
}

func (w *world) Amend(t *rapid.T) {
	event := run.Amend{Command: state.CommandID(fmt.Sprint("a", w.now.Unix()))}
	w.now = w.now.Add(time.Second)
	event.Amendment = rapid.SampledFrom([]state.Amendment{{Accept: 1}, {Drop: 1}, {Onto: "onto"}}).Draw(t, "amendment")
	event.Round = state.Round{N: 1, Attempt: "attempt", Verdict: state.Reverted}
	if event.Amendment.Drop > 0 && w.s.Kept > 0 {
		event.Round.Verdict = state.Kept
	}
	if w.command(event) {
		w.silenced = false
	}
}

func (w *world) Continue(t *rapid.T) {
	w.command(run.Continue{Rounds: rapid.SampledFrom([]config.Rounds{1, 3, config.Unlimited}).Draw(t, "more")})
	w.silenced, w.overruled = false, false
}

func (w *world) Resume(t *rapid.T) {
	givenUp := slices.DeleteFunc(slices.Clone(w.items), func(item state.Item) bool {
		return !item.Status.GivenUp()
	})
	if w.command(run.Resume{Rounds: config.Rounds(rapid.IntRange(0, 9).Draw(t, "total")), GivenUp: givenUp}) {
		w.silenced, w.overruled = false, false
	}
}

func (w *world) Spend(*rapid.T) {
	w.give(run.Spent{Usage: state.Usage{Tokens: 10}, Elapsed: time.Minute})
	w.now = w.now.Add(time.Hour)
}

// Crash loses the host. The next one reads the record from the journal, and saves the rounds that were in flight.
func (w *world) Crash(*rapid.T) {
	var record state.Run
	if err := toml.Unmarshal([]byte(w.stored(w.s)), &record); err != nil {
		w.Fatal(err)
	}
	w.s.Run = record
	for range w.running {
		w.rounds++
		round := state.Round{N: w.rounds, Verdict: state.RoundInterrupted, Reason: state.Crashed, Attempt: "lost"}
		w.fromHost(run.RoundEnded{Round: round, Tip: "revert"})
	}
	w.running = nil
	if w.s.Active() {
		w.fromHost(run.TakenUp{})
	}
}

func (w *world) Begin(*rapid.T) { w.begin() }

// begin starts a job on the first free worker, and reports whether there was one, or will be.
func (w *world) begin() (started, later bool) {
	w.tidy()
	for worker := range w.s.Options.Parallel {
		if slices.ContainsFunc(w.running, func(job run.Job) bool { return job.Worker == worker }) {
			continue
		}
		offer := w.s.Offer(worker, w.running, w.agenda().Next(w.running), w.now)
		if offer.Job == nil {
			later = later || offer.Wait > 0
			continue
		}
		switch job := *offer.Job; {
		case w.silenced:
			w.Fatalf("a job starts after a stop: %+v", job)
		case job.Message == nil && (w.overruled || len(w.sent) > 0):
			w.Fatalf("a round starts after a message")
		case job.Amendment().Set() && w.s.Rebase == nil: // it takes no turn
		case w.s.Options.MaxTokens > 0 && w.s.Usage.Tokens >= w.s.Options.MaxTokens:
			w.Fatalf("a job starts with the budget spent")
		case !w.s.MayTurn(job, false):
			w.Fatalf("a job is offered that may not start")
		}
		w.checkOrder(*offer.Job)
		w.running = append(w.running, *offer.Job)
		return true, later
	}
	return false, later
}

// End ends a running job: its turn fails, or its work is judged.
func (w *world) End(t *rapid.T) {
	if len(w.running) == 0 {
		return
	}
	i := rapid.IntRange(0, len(w.running)-1).Draw(t, "job")
	job := w.running[i]
	w.running = slices.Delete(w.running, i, i+1)
	w.rounds++
	causes := []state.Cause{
		"", "", "", "", "", state.CauseAgent, state.CauseRateLimit, state.CauseAuth, state.CausePermission,
	}
	event := run.RoundEnded{Job: job, Round: state.Round{N: w.rounds, From: w.s.Work}, Against: w.s.Head}
	event.After.Kind = recovery.Proceed
	if !job.Amendment().Set() || job.Chain.Work != "" {
		event.After = w.turns(job, rapid.SampledFrom(causes).Draw(t, "cause"))
	}
	switch event.After.Kind {
	case recovery.Proceed:
		if job.Plans {
			w.writePlan(t, &event)
		} else {
			w.judge(t, &event)
		}
	case recovery.Halt:
		event.Round.Verdict = state.RoundInterrupted
	default:
		event.Round.Verdict, event.Round.Reason = state.RoundFailed, state.Reason(event.After.Cause)
	}
	before := w.s
	w.fromHost(event)
	if job.Message == nil || slices.Contains(w.s.Messages, *job.Message) {
		return
	}
	w.sent = slices.DeleteFunc(w.sent, func(id state.CommandID) bool { return id == job.Message.Command })
	overruled := job.Amendment().Accept > 0 && before.Veto > 0 && w.s.Veto == 0
	if event.Round.Verdict != state.Kept && before.Phase != state.Looping && !overruled &&
		w.s.Outcome.Status != before.Outcome.Status {
		w.Fatalf("a message that kept nothing turned %+v into %+v", before.Outcome, w.s.Outcome)
	}
}

// turns lets every turn of a job end for one cause, until recovery has had enough.
func (w *world) turns(job run.Job, cause state.Cause) recovery.Action {
	event := recovery.Event{Kind: recovery.NewRound}
	for range 1000 {
		event.Slot = job.Worker
		answer, _ := run.Find[run.Recover](w.fromHost(run.Turn{Event: event}))
		starts := answer.Kind == recovery.Wait || answer.Kind == recovery.Launch
		switch {
		case starts && !w.s.MayTurn(job, true):
			w.fromHost(run.CalledOff{Worker: job.Worker})
			return recovery.Action{Kind: recovery.Halt}
		case answer.Kind == recovery.Wait:
			w.now, event = answer.Until, recovery.Event{Kind: recovery.WaitEnded}
		case answer.Kind == recovery.Launch:
			event = recovery.Event{Kind: recovery.TurnEnded, Cause: cause}
		default:
			return answer.Action
		}
	}
	w.Fatalf("a round never ends")
	return recovery.Action{}
}

func (w *world) judge(t *rapid.T, e *run.RoundEnded) {
	claims := []state.Claim{"", state.ClaimDone, state.ClaimMore, state.ClaimStep, state.ClaimBlocked}
	reasons := []state.Reason{"", "", "", state.VerifyFailed, state.Protected, state.Conflict, state.Vetoed}
	round, edited := &e.Round, rapid.IntRange(0, 3).Draw(t, "edits") > 0
	round.Claim = rapid.SampledFrom(claims).Draw(t, "claim")
	e.ClaimsDone, e.Closer = w.s.ClaimsDone(e.Job, round.Claim, edited), rapid.Bool().Draw(t, "closer")
	switch {
	case edited:
		e.Result.Reason = rapid.SampledFrom(reasons).Draw(t, "reason")
		round.Attempt = git.Hash(fmt.Sprint("attempt ", round.N))
	case e.ClaimsDone && w.s.Repair:
		e.Result.Reason = state.VerifyFailed
	}
	if e.Result.Reason == state.Vetoed || e.ClaimsDone && e.Result.Passed() && rapid.Bool().Draw(t, "veto") {
		round.Review = &state.Review{Verdict: state.ClaimVeto}
	}
	if w.s.Options.Until != "" && rapid.Bool().Draw(t, "until") {
		e.Result.Reached = state.UntilPassed
	}
	if w.s.Options.Plan != "" {
		w.judgeTask(t, e)
	}
	round.Reason = e.Result.Reason
	round.Verdict = w.s.Verdict(e.Job, run.Judged{
		Claim: round.Claim, Result: e.Result, Edited: edited, Differs: edited || w.s.Work != w.s.Head, Adds: edited,
	})
	if e.Job.Amendment().Set() {
		round.Verdict = w.s.AmendmentVerdict(e.Job, round.Reason, edited)
	}
	if round.Verdict == state.Kept {
		round.Commit = git.Hash(fmt.Sprint("kept ", round.N))
		w.passed[round.Commit] = e.Result.Passed()
	}
}

// Leave is a host that has no job left: it ends the loop, checks the result, and records the end.
func (w *world) Leave(t *rapid.T) {
	if len(w.running) > 0 || !w.s.Active() {
		return
	}
	w.tidy()
	w.fromHost(run.Idle{})
	if w.s.ClosingCheckDue(false) {
		reason := rapid.SampledFrom([]state.Reason{"", "", "", state.VerifyFailed}).Draw(t, "closing")
		w.fromHost(run.Rechecked{Commit: w.s.Head, Result: check.Result{Reason: reason}})
	}
	failure := rapid.SampledFrom([]error{nil, nil, nil, nil, errors.New("disk full")}).Draw(t, "failure")
	w.fromHost(run.HostLeft{Failure: failure})
}

// Check holds after every step.
func (w *world) Check(*rapid.T) {
	s := w.s
	switch {
	case (s.Phase == state.Ended) == (s.Status == state.Running), s.Status == "":
		w.Fatalf("phase %q with status %q", s.Phase, s.Status)
	case s.Phase == state.Answering && len(s.Messages) == 0, s.Busy() && s.Recovery.Halted:
		w.Fatalf("phase %q with nothing that may run", s.Phase)
	case s.Rebase != nil && (len(s.Messages) == 0 || !s.Messages[0].Amendment.Merges()):
		w.Fatalf("a rebase waits that nobody has asked for")
	case !w.passed[s.Head]:
		w.Fatalf("%s is kept, and did not pass", s.Head)
	case slices.ContainsFunc(s.Chains, func(chain state.Chain) bool { return chain.Steps > 3 }):
		w.Fatalf("too many steps: %+v", s.Chains)
	}
	for _, id := range w.sent {
		if !slices.Contains(s.Messages, state.Message{Command: id}) {
			w.Fatalf("message %s is lost", id)
		}
	}
	w.checkExchange()
	w.checkTasks()
	if s.Status == state.Succeeded {
		w.checkSuccess()
	}
}

func (w *world) checkSuccess() {
	s, opts := w.s, w.s.Options
	switch {
	case opts.Batch():
		if s.Batch.Done != s.Batch.Size() || s.Unplanned() {
			w.Fatalf("success with tasks left: %+v", s.Batch)
		}
	case s.Kept == 0 && (s.Head == s.Base || opts.Until == ""), s.Repair: // --until may pass once all is dropped
		w.Fatalf("success with nothing verified: %+v", s.Run)
	case opts.Until != "" && s.Reached != state.UntilPassed:
		w.Fatalf("success although --until fails: %+v", s.Ending)
	case s.Reason == state.NoProgress, s.Reason == state.MaxTokens, s.Reason == state.RoundLimit && !s.Loop.Counted:
		w.Fatalf("a limit is called a success: %+v", s.Ending)
	}
	if s.Head != s.Base && s.Rechecked != s.Head {
		w.Fatalf("success without the closing check")
	}
}

// Whatever people, agents, checks and crashes do, the run keeps its promises; and left alone, it ends.
func TestEveryHistoryKeepsThePromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		t.Repeat(map[string]func(*rapid.T){
			"": w.Check, "stop": w.Stop, "message": w.Message, "continue": w.Continue, "resume": w.Resume,
			"spend": w.Spend, "crash": w.Crash, "leave": w.Leave, "begin": w.Begin, "end": w.End,
			"edit": w.EditPlan, "amend": w.Amend, "follow": w.Follow, "withdraw": w.Withdraw,
			"round": func(t *rapid.T) { w.Begin(t); w.End(t) },
			"rounds": func(t *rapid.T) {
				for range 3 {
					w.Begin(t)
					w.End(t)
					w.Leave(t)
				}
			},
		})
		// A person may have asked for rounds without end, so a budget has to be what ends those.
		unlimited := w.s.Loop.Target == config.Unlimited && !w.s.Options.Batch()
		if unlimited {
			w.s.Options.MaxTime = w.s.Elapsed + config.Duration(30*time.Minute)
		}
		for steps := 0; w.s.Active(); steps++ {
			if steps > 400 {
				t.Fatalf("the run does not end: %+v", w.s.Run)
			}
			started, later := w.begin()
			if later && !started || unlimited {
				w.give(run.Spent{Elapsed: time.Minute})
				w.now = w.now.Add(time.Minute)
			}
			w.End(t)
			w.Leave(t)
			w.Check(t)
		}
	})
}
