package learn

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/evaluation"
	"github.com/autosure/autosure/harness/learn/forge"
	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/model"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/learn/shadow"
	"github.com/autosure/autosure/harness/learn/tasks"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/fact"
)

// maxWitnesses bounds the other occasions of a task that may speak against a lesson.
const maxWitnesses = 4

// proposeLessons offers what an existing skill should learn. A skill that a person wrote gets one proposal
// for each line, and stays theirs. One that autosure published gets a new version with all the lines.
func (p *proposer) proposeLessons(
	ctx context.Context, draft state.Proposal, task tasks.Task, understood understanding,
) error {
	existing, _ := p.skillNamed(task.Skill)
	if existing.inHome {
		return fact.Error("{1}: {2}", errOutside, existing.file)
	}
	lessons, err := p.findLessons(ctx, existing, task, understood)
	if err != nil {
		return err
	}
	var proved []state.Proposal
	outcome := errKnown
	for _, lesson := range lessons {
		if earlier, offered := p.taught(existing, lesson); offered {
			if earlier.State == state.ProposalPending {
				outcome = nil
			}
			continue
		}
		proposal, err := p.proveLesson(ctx, existing, lesson, task)
		if err != nil {
			return err
		}
		proposal.Personal = understood.isPersonal(lesson.From)
		if proposal.Proved() {
			proved = append(proved, proposal)
		} else if outcome != nil {
			outcome = fact.Error("{1}: {2}",
				errUnproved, trial{evaluation: *proposal.Evaluation, shadow: *proposal.Shadow}.why())
		}
	}
	switch {
	case len(proved) == 0:
		return outcome
	case existing.published():
		return p.offerVersion(ctx, draft, proved)
	}
	for _, proposal := range proved {
		proposal.Replay, err = p.replayLesson(ctx, existing, proposal.Text)
		if err != nil {
			return err
		}
		if err := p.offerLine(proposal); err != nil {
			return err
		}
	}
	return nil
}

// findLessons gives what is worth adding to a skill.
func (p *proposer) findLessons(
	ctx context.Context, existing skill, task tasks.Task, understood understanding,
) ([]forge.Lesson, error) {
	pitfalls := task.Pitfalls()
	if !understood.supportsLesson(existing.Name, pitfalls) {
		return nil, nil
	}
	p.options.Progress("Looking for lessons about "+existing.Name, 0, 0)
	documents := maps.Clone(p.documents)
	for _, candidate := range understood.candidates {
		if candidate.ForAllWork() {
			documents["of rules for all work"] += candidate.Text + "\n"
		}
	}
	lessons, err := forge.WriteLessons(ctx, p.client, existing.manifest, pitfalls, documents)
	return slices.DeleteFunc(lessons, func(lesson forge.Lesson) bool {
		return !understood.supportsLesson(existing.Name, lesson.From)
	}), err
}

// supportsLesson holds a lesson to the same standard as a line: it is a rule about that skill, or it went wrong on
// two occasions. Evidence that gives a rule for anything else, or one that was screened out, does not count again.
func (u *understanding) supportsLesson(skill string, pitfalls []reading.Point) bool {
	var records []history.Record
	for _, pitfall := range pitfalls {
		taken := false
		for _, c := range u.candidates {
			if !c.Holds() || !c.RestsOn(pitfall.ID) {
				continue
			}
			if c.Skill == skill && c.Objection == "" {
				return true
			}
			taken = true
		}
		if !taken {
			records = append(records, pitfall.Record)
		}
	}
	return len(history.Occasions(records)) > 1
}

// replayLesson replays a person's skill with and without a line. A command file is not replayed, as an
// agent never chooses one by itself.
func (p *proposer) replayLesson(ctx context.Context, existing skill, line string) (*state.Replay, error) {
	if path.Base(existing.file) != registry.Manifest || p.options.Replay == 0 {
		return nil, nil
	}
	active, err := registry.ReadPackage(p.Repo, p.tree, path.Dir(existing.file))
	if err != nil || len(active) == 0 {
		return nil, err
	}
	return p.replay(ctx, existing.Name, active.WithLessons(line), active)
}

// taught finds the proposal that was made from a lesson's evidence, and puts it in the result if it still waits.
func (p *proposer) taught(existing skill, lesson forge.Lesson) (state.Proposal, bool) {
	for _, earlier := range p.earlier {
		isLesson := earlier.Kind == state.ProposalLesson && earlier.Document == existing.file ||
			earlier.Kind == state.ProposalSkill && earlier.Name == existing.Name && earlier.Replaces != ""
		if isLesson && slices.ContainsFunc(lesson.From, func(from reading.Point) bool {
			return slices.Contains(earlier.Evidence, from.ID)
		}) {
			p.standing(earlier.Fingerprint, earlier.Replaces)
			return earlier, true
		}
	}
	return state.Proposal{}, false
}

// proveLesson gives the proposal for one line, with the results of Evaluation and Shadow.
func (p *proposer) proveLesson(
	ctx context.Context, existing skill, lesson forge.Lesson, task tasks.Task,
) (state.Proposal, error) {
	proposal := p.draft(state.ProposalLesson, "lesson", history.Digest(existing.Name, lesson.From[0].ID, lesson.Text))
	proposal.Name, proposal.Document, proposal.Text = proposal.ID, existing.file, lesson.Text
	proposal.Problem, proposal.Author = "The skill "+existing.Name+" does not say this yet.", p.client.Name()
	proposal.Permissions = evaluation.Needs(lesson.Text)
	var sources, witnesses []shadow.Occasion
	for _, request := range task.Occasions {
		learned := slices.DeleteFunc(slices.Clone(request.Pitfalls), func(pitfall reading.Point) bool {
			return !slices.Contains(lesson.From, pitfall)
		})
		if len(learned) > 0 {
			sources = append(sources, occasionOf(request, learned, false))
			// what was done before the lesson says nothing against it
		} else if len(sources) > 0 && len(request.Steps) > 0 {
			witnesses = append(witnesses, occasionOf(request, request.Steps, true))
		}
	}
	proposal.Explain(fact.Of("learned on {1} occasions of using the skill", len(sources)))
	for _, from := range lesson.From {
		proposal.Evidence = append(proposal.Evidence, from.ID)
	}
	source := existing.manifest + strings.Join(model.Numbered(lesson.From, reading.Point.Explained), "\n")
	proposal.Evaluation, proposal.Shadow = new(evaluation.EvaluateLesson(lesson.Text, source)), &state.Shadow{}
	if !proposal.Evaluation.MayShadow {
		return proposal, nil
	}
	occasions := slices.Concat(sources, witnesses[max(0, len(witnesses)-maxWitnesses):])
	outcome, err := shadow.Judge{Client: p.client}.Lesson(ctx, lesson.Text, occasions)
	proposal.Shadow = &outcome.Shadow
	return proposal, err
}

// offerVersion proposes the next version of a published skill: the active one with the proved lines.
// Nothing else in it changes, so it keeps the suite that it was tested on.
func (p *proposer) offerVersion(ctx context.Context, proposal state.Proposal, lessons []state.Proposal) error {
	proposal.Problem, proposal.Author, proposal.Evaluation = lessons[0].Problem, lessons[0].Author,
		lessons[0].Evaluation
	proposal.Fingerprint, proposal.Evidence = lessons[0].Fingerprint, nil
	proposal.Shadow = &state.Shadow{Proof: state.ProofJudged, Judge: p.client.Name()}
	var lines []string
	for _, lesson := range lessons {
		lines, proposal.Evidence = append(lines, lesson.Text), append(proposal.Evidence, lesson.Evidence...)
		proposal.Personal = proposal.Personal || lesson.Personal
		proposal.Shadow.Cases = append(proposal.Shadow.Cases, lesson.Shadow.Cases...)
	}
	proposal.Shadow.Passed, proposal.Shadow.Total = len(proposal.Shadow.Cases), len(proposal.Shadow.Cases)
	entry, pending, err := p.place(&proposal)
	if err != nil || pending {
		return err
	}
	active, suite, err := p.activeVersion(entry)
	if err != nil {
		return err
	}
	pkg := active.WithLessons(lines...)
	if pkg.Hash() == active.Hash() {
		return errKnown
	}
	if suite.Hearing != nil {
		suite.Hearing.Source += strings.Join(lines, "\n")
	}
	// The whole must still pass, or a person's next edit of it could never be validated.
	proposal.Evaluation, proposal.Folders = new(evaluation.Evaluate(pkg, contractOf(suite))), entry.Folders
	if !proposal.Evaluation.MayShadow {
		return fact.Error("{1}: {2}", errUnproved, strings.Join(proposal.Evaluation.Failures, "; "))
	}
	return p.offerSkill(ctx, &proposal, pkg, active, suite)
}
