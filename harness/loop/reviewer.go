package loop

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/autosure/autosure/harness/agent"
	"github.com/autosure/autosure/harness/check"
	"github.com/autosure/autosure/harness/recovery"
	"github.com/autosure/autosure/harness/run"
	"github.com/autosure/autosure/harness/workspace/sandbox"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
	"github.com/autosure/autosure/state/redact"
)

const (
	// maxDiff is how much of a change the reviewer's prompt holds. It can read the rest with git.
	maxDiff     = 100 << 10
	maxFindings = 6000
)

// reviewer is a check.Reviewer: a second agent, in a fresh conversation and a workspace from which nothing is kept.
type reviewer struct {
	runner  *runner
	sandbox *sandbox.Agent
}

// reviewBriefing is the part of a briefing that only the reviewer gets.
type reviewBriefing struct {
	// Claim asks whether the goal or task is reached, and Loosened whether the goal asks for weaker tests.
	Claim, Loosened bool
	// Merge is set if the change mends a merge. Diff then begins at what git made of that.
	Merge *mergeBriefing
	// Diff is the change since the commit From. Cut says that it is only the start of it.
	From git.Hash
	Diff string
	Cut  bool
	// Restored lists the instruction files that the workspace has as the base had them.
	Restored []string
	// Summary is the agent's last message. Evidence, Detail and Attention are what the checks have found.
	Summary   string
	Evidence  state.Evidence
	Detail    string
	Attention []state.Attention
	Earlier   []exchange
}

// mergeBriefing names the two sides of a merge: the run's work, and the change that came to it.
type mergeBriefing struct {
	Base, Kept, Since, Theirs git.Hash
	Conflicts                 []string
}

// exchange is a veto, and the agent's answer to it.
type exchange struct{ Findings, Answer string }

// Review asks until it has a verdict, or until the rules of recovery give up. Rate limits are waited out.
func (v *reviewer) Review(ctx context.Context, c check.Candidate) (state.Review, error) {
	r := v.runner
	base, err := r.repo.TreeOf(c.Run.Base)
	if err != nil {
		return state.Review{}, err
	}
	files, restored, err := agent.WithInstructionsOf(r.repo, base, c.Tree)
	if err != nil {
		return state.Review{}, err
	}
	prompt, err := v.prompt(ctx, c, restored)
	if err != nil {
		return state.Review{}, err
	}
	rules := recovery.Rules{Recovery: r.cfg.Recovery, Lite: true}
	var health state.Recovery
	var failure *fact.Fact
	for event := (recovery.Event{Kind: recovery.NewRound}); ctx.Err() == nil; {
		var next recovery.Action
		health, next = rules.Next(health, event, time.Now())
		if budget := r.recorder.state().SpentAllowance(); budget != "" {
			return state.FailedReview(fact.Of("the budget was used up before the review")), nil
		}
		switch next.Kind {
		case recovery.Wait:
			r.board.wait(c.Round, fact.Of("review {1}", waitingUntil(next)))
			_ = recovery.SleepUntil(ctx, next.Until) // the loop's condition sees a cancellation
			event = recovery.Event{Kind: recovery.WaitEnded}
		case recovery.Launch:
			outcome, err := v.turn(ctx, c, files, prompt)
			if err != nil {
				return state.Review{}, err
			}
			if outcome.Claim == state.ClaimPass || outcome.Claim == state.ClaimVeto {
				return state.Review{Verdict: outcome.Claim, Findings: state.Opening(outcome.Summary, maxFindings)}, nil
			}
			failure = cmp.Or(outcome.Why(),
				fact.Of("the reviewer ended with neither `AUTOSURE: pass` nor `AUTOSURE: veto`"))
			event = recovery.Event{
				Kind: recovery.TurnEnded, Cause: cmp.Or(outcome.Cause, state.CauseAgent), ResetAt: outcome.ResetAt,
			}
		default:
			return state.FailedReview(failure), nil
		}
	}
	return state.Review{}, ctx.Err()
}

func (v *reviewer) turn(ctx context.Context, c check.Candidate, files git.Hash, prompt string) (agent.Outcome, error) {
	r := v.runner
	if v.sandbox == nil {
		opened, err := r.sandboxes.ForReviewer(ctx, c.Commit, r.agents.Reviewer)
		if err != nil {
			return agent.Outcome{}, err
		}
		v.sandbox = opened
	}
	if err := v.sandbox.Lay(ctx, files, c.Commit, c.Round); err != nil {
		return agent.Outcome{}, err
	}
	turn := v.sandbox.Turn(c.Round, c.Item)
	turn.Prompt, turn.MaxCost = prompt, costLeft(r.recorder.state())
	turn.Env = append(turn.Env, agent.WithoutMemory)
	monitor := recovery.NewMonitor(v.sandbox.Dir, v.sandbox.Tmp)
	outcome := r.runTurn(ctx, r.agents.Reviewer, monitor, turn, c.Round, "review")
	if finding := monitor.Conclude(outcome, false, false); outcome.Claim == "" && finding.Cause != "" {
		outcome.Cause, outcome.Error, outcome.ErrorFacts = finding.Cause, finding.Why.String(), finding.Why
	}
	return outcome, nil
}

func (v *reviewer) prompt(ctx context.Context, c check.Candidate, restored []string) (string, error) {
	r := v.runner
	s := r.recorder.state()
	review := &reviewBriefing{
		Claim: c.ClaimsDone, Loosened: c.Found.Loosened, From: c.Run.Head, Restored: restored,
		Summary: state.Opening(c.Summary, 3000), Evidence: c.Found.Evidence,
		Detail:  redact.Text(c.Found.Detail.String()),
		Earlier: v.exchanges(c),
	}
	if c.ClaimsDone {
		view, err := r.host.Journal.View()
		if err != nil {
			return "", err
		}
		review.Attention, err = view.Attention(c.Run)
		if err != nil {
			return "", err
		}
		review.From, review.Attention = c.Since, review.Attention[max(0, len(review.Attention)-30):]
	}
	if c.Mended() && s.Rebase != nil {
		asked := s.Messages[0].Amendment
		review.From, review.Merge = s.Rebase.Merged, &mergeBriefing{
			Base: s.Base, Kept: s.Head, Conflicts: c.Conflicts,
			Since: cmp.Or(asked.Since, s.Base), Theirs: cmp.Or(asked.Adopt, asked.Onto),
		}
	}
	from, err := r.repo.TreeOf(review.From)
	if err != nil {
		return "", err
	}
	diff, cut, err := r.repo.Patch(ctx, from, c.Tree, maxDiff)
	if err != nil {
		return "", err
	}
	review.Diff, review.Cut = redact.Text(diff), cut
	b := briefing{Round: c.Round, Goal: strings.TrimSpace(r.goal), Steer: s.Steer, Review: review, Item: c.Task}
	if c.Item == "" {
		b.Item, b.Message = "", c.Task
	}
	b.Asked, err = r.latestMessage(s)
	if err != nil {
		return "", err
	}
	return r.prompts.render("review.md", b)
}

// exchanges gives the latest vetoes that are not settled, each with what the agent said next.
func (v *reviewer) exchanges(c check.Candidate) (found []exchange) {
	rounds, _ := v.runner.memory.rounds(state.Stored(c.Item))
	for _, i := range openVetoes(rounds) {
		answer, later := c.Summary, rounds[i+1:]
		if next := slices.IndexFunc(later, func(round state.Round) bool { return round.Summary != "" }); next >= 0 {
			answer = later[next].Summary
		}
		found = append(found, exchange{rounds[i].Review.Findings, state.Opening(answer, 3000)})
	}
	return found[max(0, len(found)-3):]
}

// answersVeto reports whether the round claims to settle a veto of the kept work. The reviewer will then read it.
func (r *runner) answersVeto(a *attempt, s run.State) bool {
	if a.round.Claim != state.ClaimDone || s.Head == s.Base {
		return false
	}
	rounds, _ := r.memory.rounds(a.round.Item)
	return slices.ContainsFunc(openVetoes(rounds), func(i int) bool { return rounds[i].Claim == state.ClaimDone })
}

// openVetoes gives the indexes of the rounds whose veto is not settled. Only the pass of another claim
// settles the veto of a claim. That of a single round is also settled by any work that is kept after it.
func openVetoes(rounds []state.Round) (open []int) {
	for i, round := range rounds {
		switch {
		case round.Review.Vetoes():
			open = append(open, i)
		case round.Review != nil && round.Review.Verdict == state.ClaimPass && round.Claim == state.ClaimDone:
			open = nil
		case round.Amendment.Accept > 0 && round.Claim == state.ClaimDone && round.Reason == "":
			open = nil // a person has overruled the reviewer
		case round.Verdict == state.Kept:
			open = slices.DeleteFunc(open, func(j int) bool { return rounds[j].Claim != state.ClaimDone })
		}
	}
	return open
}
