package learn

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/loop"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/config"
	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/git"
)

// tokenMargin is how many more tokens a skill may cost for the same successes. Turns vary by about
// this much on their own.
const tokenMargin = 1.2

var errWorse = fact.Error("the agent does worse with it")

// replayable is a kept round that can be run again.
type replayable struct {
	goal    string
	from    git.Hash
	options config.Options
}

// replay runs recorded rounds with the new package and with the active one, or none.
func (p *proposer) replay(ctx context.Context, name string, pkg, active registry.Package) (*state.Replay, error) {
	if p.options.Replay == 0 {
		return nil, nil
	}
	rounds, err := p.replayable()
	if err != nil {
		return nil, err
	} else if len(rounds) == 0 {
		p.warn(fact.Of("Nothing was replayed: " +
			"the journal has no kept round of a run that was started here with --verify or --until."))
		return nil, nil
	}
	r := &state.Replay{Rounds: len(rounds)}
	for i, round := range rounds {
		p.options.Progress("Replaying rounds with and without "+name, int64(i), int64(len(rounds)))
		if err := p.play(ctx, round, name, active, &r.Without); err != nil {
			return nil, err
		}
		if err := p.play(ctx, round, name, pkg, &r.With); err != nil {
			return nil, err
		}
	}
	with, without := &r.With, &r.Without
	with.SuccessRate, without.SuccessRate = float64(with.Succeeded)/float64(
		r.Rounds,
	), float64(without.Succeeded)/float64(
		r.Rounds,
	)
	if worse(*with, *without) {
		return r, fact.Error("{1}: {2} of {3} rounds succeeded in {4} tokens, against {5} in {6} without",
			errWorse, with.Succeeded, r.Rounds, with.Tokens, without.Succeeded, without.Tokens)
	}
	return r, nil
}

// worse weighs successes first, and tokens only between equals.
func worse(with, without state.ReplayArm) bool {
	if with.Succeeded != without.Succeeded {
		return with.Succeeded < without.Succeeded
	}
	return float64(with.Tokens) > tokenMargin*float64(without.Tokens)
}

// replayable gives the newest kept rounds. Only runs that a person started on this machine count:
// a fetched journal must not choose commands to run.
func (p *proposer) replayable() (rounds []replayable, err error) {
	view, err := p.Journal.View()
	if err != nil {
		return nil, err
	}
	runs, err := view.Runs(true)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		local, here, err := p.Home.Local(run)
		if err != nil {
			return nil, err
		} else if !here || local.Options.Verify+local.Options.Until == "" || local.Options.Batch() {
			continue
		}
		goal, err := view.Goal(run.ID)
		if err != nil {
			return nil, err
		}
		recorded, err := view.Rounds(run.ID, 1, run.Last)
		if err != nil {
			return nil, err
		}
		for _, round := range slices.Backward(recorded) {
			if round.Verdict == state.Kept && round.Asked == "" {
				rounds = append(rounds, replayable{goal, round.From, local.Options})
				if len(rounds) == p.options.Replay {
					return rounds, nil
				}
			}
		}
	}
	return rounds, nil
}

// play runs one round on a tree that has pkg under the skill's name, and adds it to arm.
func (p *proposer) play(
	ctx context.Context, round replayable, name string, pkg registry.Package, arm *state.ReplayArm,
) error {
	base, err := p.stage(round, name, pkg)
	if err != nil {
		return err
	}
	judge, err := loop.OpenJudge(p.Project, state.Run{ID: "propose", Base: base}, round.options)
	if err != nil {
		return err
	}
	defer judge.Close()
	outcome, kept, err := judge.Replay(ctx, round.goal)
	arm.Tokens += outcome.Usage.Tokens
	if kept {
		arm.Succeeded++
	}
	if outcome.Cause == state.CauseRateLimit || outcome.Cause == state.CauseOverload {
		return fact.Error("the agent's model is busy ({1}), which says nothing about the skill; try again later",
			outcome.Cause)
	}
	return errors.Join(err, ctx.Err(), unusable(outcome))
}

// stage gives the round's start with pkg published in it.
func (p *proposer) stage(round replayable, name string, pkg registry.Package) (git.Hash, error) {
	tree, err := p.Repo.TreeOf(round.from)
	for _, folder := range p.cfg.Propose.SkillsDirs {
		if err == nil {
			tree, err = p.Repo.EditTree(tree, []git.Edit{{Path: path.Join(folder, name), Delete: true}})
		}
		if err == nil {
			tree, err = p.Repo.EditTree(tree, pkg.Edits(path.Join(folder, name)))
		}
	}
	if err != nil {
		return "", err
	}
	return p.Repo.WriteCommit(git.Commit{Tree: tree, Parents: []git.Hash{round.from}, Message: "Update the skills"})
}
