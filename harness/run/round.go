package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// RoundEnded gives a round with its verdict and its commits.
type RoundEnded struct {
	Job   Job
	Round state.Round
	// Tip is the attempts branch with this round's attempt, and any revert of it.
	Tip git.Hash
	// After is what recovery made of the round's last turn.
	After recovery.Action
	// Result is what the checks found, against the kept commit Against.
	Result  check.Result
	Against git.Hash
	// ClaimsDone is as State.ClaimsDone gave it. Closer says that a repair has come nearer to passing.
	ClaimsDone, Closer bool
	// Undone names what the work lacks, if it is kept, carried or was never changed.
	Undone []state.Attention
	// Notes, if set, replaces what the agents have written down.
	Notes *string
	// Carried lists the tasks that are done if the job's is, or that an amendment bears on.
	// Plan is set if the round has written the plan.
	Carried []state.Item
	Plan    *Planned
	// Conflicts names the files that a rebase could not merge.
	Conflicts []string
	// Task is the one that an accepted round finishes, or that a dropped one had helped to finish.
	Task *state.Item
}

func (e RoundEnded) apply(t *transition) {
	round := e.Round
	event := state.Event{
		Kind: state.EventRound, Subject: round.Line(),
		Round: round.N, Verdict: round.Verdict, Evidence: round.Evidence, Attempt: round.Attempt,
	}
	t.do(SaveRound{round}, Record{event})
	if t.Reverts(round) {
		event.Kind, event.Subject = state.EventRevert, fmt.Sprintf("revert round %d (%s)", round.N, round.Reason)
		t.do(Record{event})
	}
	if e.Notes != nil {
		t.do(SaveAgentNotes{*e.Notes})
	}
	e.announce(t)
	if e.Job.Amendment().Set() {
		e.amend(t)
		e.afterDenial(t)
		return
	}
	if e.Plan != nil {
		e.Plan.apply(t)
	}

	progress := round.Verdict == state.Kept || t.Repair && round.Verdict == state.Carried && e.Closer
	chain := e.moveWork(t)
	e.learn(t)
	if e.Job.Item == nil {
		t.Veto = e.noteVeto(t, t.Veto)
	}
	switch {
	case !e.counts():
	case e.Job.Message != nil:
		e.answer(t)
	default:
		if e.Job.Item != nil {
			e.advanceItem(t, chain)
		}
		if e.Job.Epoch == t.Loop.Epoch {
			e.advanceLoop(t, progress)
		}
	}
	e.afterDenial(t)
	if reason := t.goalMet(); reason != "" && t.Phase == state.Looping && len(t.Messages) == 0 {
		t.do(CutOff{reason})
	}
}

// counts reports whether a round uses up its place in the loop, its task's try or its message.
// One that was cut off does not, nor one that never reached the model.
func (e RoundEnded) counts() bool {
	if e.Job.Demo() > 0 && e.After.Kind == recovery.Proceed {
		return true
	}
	unheard := e.After.Kind == recovery.Block && e.After.Cause != state.CausePermission
	return e.Round.Verdict != state.RoundInterrupted && !unheard
}

// moveWork says what later rounds build on, and gives the job's chain as it now stands.
func (e RoundEnded) moveWork(t *transition) state.Chain {
	round, chain := e.Round, e.Job.Chain
	t.Last, t.Attempts = max(t.Last, round.N), cmp.Or(e.Tip, t.Attempts)
	switch {
	case round.Verdict == state.Kept:
		t.Kept++
		t.Head, t.Work, chain = round.Commit, round.Commit, state.Chain{}
		t.Batch.Setback = false
	case round.Verdict == state.Reverted:
		t.Reverted++
		if chain.Steps > 0 {
			chain = state.Chain{}
		}
	case round.Attempt == "":
	case t.Options.InPlace:
		t.Work = round.Attempt
	case round.Verdict == state.Unchanged && t.Batch.Carried > 0: // no round undoes the work of another task
	case round.Verdict == state.Unchanged: // it undid what was carried, or did what another round has done
		t.Work, chain = t.Head, state.Chain{}
	case round.Verdict != state.Carried:
	case t.sharesWork(e.Result.Ahead, e.ClaimsDone):
		t.Work, chain = round.Attempt, state.Chain{}
	case !t.carriesAll():
		chain = state.Chain{From: round.From, Work: round.Attempt, Steps: chain.Steps + 1}
	case e.Job.Item != nil:
		chain = state.Chain{From: round.From, Work: round.Attempt}
	default:
		t.Work, chain = round.Attempt, state.Chain{}
	}
	if e.Job.Item == nil && chain != e.Job.Chain {
		t.setChain(e.Job.Worker, chain)
	}
	return chain
}

func (t *transition) setChain(worker int, chain state.Chain) {
	for len(t.Chains) <= worker {
		t.Chains = append(t.Chains, state.Chain{})
	}
	t.Chains[worker] = chain
	if !slices.ContainsFunc(t.Chains, func(c state.Chain) bool { return c.Work != "" }) {
		t.Chains = nil
	}
}

// learn takes in what the checks have found out.
func (e RoundEnded) learn(t *transition) {
	found, kept := e.Result, e.Round.Verdict == state.Kept
	t.noteFlakes(e.Round.N, found.Flaky)
	if kept || e.Round.Verdict == state.Carried || e.Round.Verdict == state.Unchanged {
		t.addAttention(e.Round.N, e.Undone...)
	}
	// What was measured against work that has since been replaced says nothing of the new work.
	if found.Metric != nil && (kept || found.Lost && e.Against == t.Head) {
		if t.Metric == nil {
			t.Measured = t.Head
		}
		t.Metric = found.Metric
	}
	if !kept {
		return
	}
	t.addAttention(e.Round.N, found.Attention...)
	t.noteCounts(found.Counts)
	if found.NewReference {
		t.Reference = t.Head
	}
	if t.onlyRepairs() || t.Reached == state.Repaired {
		found.Reached = state.Repaired
	}
	// With --each, verify may well pass for one file and fail for the next.
	t.Repair = t.Repair && len(t.Options.Each) > 0
	t.Reached, t.Gain = found.Reached, nil
}

// confirmed reports whether the round claims to be done, and neither a check nor the reviewer disagrees.
func (e RoundEnded) confirmed() bool {
	passed := e.Round.Verdict == state.Kept || e.Round.Verdict == state.Unchanged && e.Round.Reason == ""
	return e.ClaimsDone && passed && !e.Round.Review.Objects()
}

// claimVetoed reports whether the reviewer has rejected the round's claim to be done.
func (e RoundEnded) claimVetoed() bool {
	return e.ClaimsDone && e.Round.Review.Vetoes()
}

// noteVeto keeps the latest veto of a claim on the attention list, until a claim is confirmed. It takes and
// gives the number of that entry, which is zero while no veto stands.
func (e RoundEnded) noteVeto(t *transition, entry int) int {
	switch {
	case e.claimVetoed():
		if entry == 0 {
			t.Attentions++
			entry = t.Attentions
		}
		detail := cmp.Or(state.Within(e.Round.Review.Words(), state.Brief, 600),
			fact.Of("The reviewer gave no reason."))
		veto := state.Mind(state.AttentionVetoed, detail)
		veto.Round = e.Round.N
		t.do(SaveAttention{entry, veto})
	case e.confirmed():
		return t.withdrawVeto(entry)
	}
	return entry
}

// withdrawVeto takes any veto off the attention list, and gives the number that says that none stands.
func (t *transition) withdrawVeto(entry int) int {
	if entry > 0 {
		t.do(SaveAttention{N: entry})
	}
	return 0
}

func (e RoundEnded) advanceLoop(t *transition, progress bool) {
	loop, round := &t.Loop, e.Round
	loop.Completed++
	loop.KeptStreak++
	loop.Said = ""
	if round.Verdict != state.Kept {
		loop.KeptStreak, loop.Said = 0, state.Brief(round.Summary, 300)
	}
	if round.Verdict == state.RoundFailed {
		loop.Failed++
		loop.FailedStreak++
	} else {
		loop.FailedStreak = 0
	}
	step := round.Verdict == state.Carried && !t.carriesAll()
	switch {
	case progress:
		loop.IdleStreak = 0
	case round.Verdict == state.RoundFailed:
	case round.Reason == state.Conflict: // losing a race says nothing about the ideas that are left
	case step: // a chain counts once, when it is judged whole
	case e.claimVetoed(): // vetoes have a limit of their own
	default:
		loop.IdleStreak++
	}
	if e.Job.Item == nil {
		e.weighClaim(t)
	}
	if grace := t.Options.Grace(loop.Typed); grace > 0 {
		loop.Next = t.now.Add(grace)
	}
	if ending, blocked := e.needsPerson(t.State); blocked && t.Phase == state.Looping {
		t.endLoop(ending)
		t.do(Notify{Event: "block", Key: string(ending.Reason) + " " + round.Summary, Text: ending.Words()})
		if round.Claim == state.ClaimBlocked {
			t.do(CutOff{state.AgentBlocked})
		}
	}
}

func (e RoundEnded) weighClaim(t *transition) {
	t.Loop.Claimed = e.confirmed() && t.Work == t.Head
	if e.claimVetoed() {
		t.Loop.Vetoes++
	} else if t.Loop.Claimed {
		t.Loop.Vetoes = 0
	}
}

// needsPerson gives the ending of a run that cannot go on after this round without a person.
func (e RoundEnded) needsPerson(s State) (ending state.Ending, blocked bool) {
	round := e.Round
	said := state.Digest(round.Summary, 600)
	// To "shall I go on?", a person who typed /autosure has already answered.
	answered := s.Loop.Continued && e.Job.Message == nil
	switch {
	case round.Claim == state.ClaimBlocked && len(s.Options.Each) == 0:
		message := fact.Of("The agent needs you: {1}", cmp.Or(round.Needs, said))
		return state.End(state.Blocked, state.AgentBlocked, message), true
	case round.Reason == state.Question && e.Job.Item == nil && !answered:
		return state.End(state.Blocked, state.Question, fact.Of("The agent asks: {1}", said)), true
	case round.Review != nil && round.Review.Verdict == "" && s.SpentBudget() == "":
		message := fact.Of("The review failed: {1}", state.Within(round.Review.Words(), state.Digest, 600))
		return state.End(state.Blocked, state.ReviewFailed, message), true
	case e.claimVetoed() && s.Loop.Vetoes >= maxVetoes:
		message := fact.Of("The reviewer has vetoed the agent's claim {1} times.\nThe agent: {2}\nThe reviewer: {3}",
			maxVetoes, state.Opening(round.Summary, 600), state.Within(round.Review.Words(), state.Opening, 600))
		return state.End(state.Blocked, state.Vetoed, message), true
	}
	return ending, false
}

// afterDenial lets the messages behind a denied instruction have their turns, unless the watcher has paused.
func (e RoundEnded) afterDenial(t *transition) {
	denied := e.After.Kind == recovery.Block && e.After.Cause == state.CausePermission
	switch {
	case denied && len(t.Messages) > 0 && !t.paused() && t.Active():
		t.reopen()
	case e.Job.Message != nil && e.After.Kind == recovery.Proceed:
		t.countDenial(false)
	}
}

func (e RoundEnded) announce(t *transition) {
	round := e.Round
	t.do(Say{round.Line()})
	explains := round.Reason != state.VerifyFailed && round.Verdict != state.RoundFailed
	if round.Detail != "" && explains {
		t.do(Say{"  " + round.Explanation()})
	}
	if round.Review.Objects() {
		t.do(Say{"  The reviewer: " + state.Brief(round.Review.Findings, 300)})
	} else if round.Review != nil {
		t.do(Say{"  The reviewer passes it."})
	}
	for _, operation := range slices.Compact(slices.Clone(round.Denied)) {
		t.do(Say{"  denied, and the turn went on: " + operation})
	}
}
