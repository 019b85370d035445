package learn

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/cognition"
	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/mine"
	"github.com/autosure/autosure/harness/learn/model"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/harness/learn/registry"
	"github.com/autosure/autosure/harness/learn/tasks"
	"github.com/autosure/autosure/state"
	"github.com/autosure/autosure/state/text"
)

// The other questions look for what could be learned, each in its own part of the findings. Screening sees all
// that is about to be proposed at once, beside what the agent has, and looks for reasons against it.

// maxShownEvidence bounds the lines of history that are shown with one item.
const maxShownEvidence = 3

// screenItem is a rule that holds, or a task or workflow that calls for a new skill.
type screenItem struct {
	text string
	// ordered says that the owner gave it as a standing rule in their own words, so it is not too general to keep.
	ordered bool
	// lasts says that they gave it outright, or on two occasions, so it is not about one piece of work.
	lasts bool
	// objection is where the reason against it goes.
	objection *string
}

type screenVerdict struct {
	Number, Same   int
	Verdict, Quote string
}

// screen gives an objection to each item that is not worth a proposal.
func (p *proposer) screen(ctx context.Context, items []screenItem) error {
	if len(items) == 0 {
		return nil
	}
	known := append(model.Documents(p.documents), model.Named("Skills", p.skillDescriptions()))
	numbered := model.Numbered(items, func(item screenItem) string { return item.text })
	answer, err := model.Ask[struct{ Screened []screenVerdict }](ctx, p.client, model.Question{
		Name: "screen", Key: "screened",
		Sections: append(slices.Clip(known), model.Section{Heading: "Items", Lines: numbered}),
	})
	listed := func(number int) bool { return number >= 1 && number <= len(items) }
	for _, v := range answer.Screened {
		if !listed(v.Number) {
			continue
		}
		item := items[v.Number-1]
		switch {
		case v.Verdict == "known" && reading.QuotesAny(known, v.Quote):
			*item.objection = "the agent's documents or skills cover it"
		// Of two items that repeat each other, one stays.
		case v.Verdict == "repeated" && listed(v.Same) && v.Same != v.Number && *items[v.Same-1].objection == "":
			*item.objection = "another finding says the same"
		case v.Verdict == "general" && !item.ordered:
			*item.objection = "an agent does it right without instructions"
		case v.Verdict == "passing" && !item.lasts:
			*item.objection = "nothing shows that it will be needed again"
		}
	}
	return err
}

// screenWorkflows turns down commands that need no script, before minutes go into running them. Most that repeat in a
// software project are its ordinary build and tests.
func (p *proposer) screenWorkflows(ctx context.Context, decisions []mine.Decision) error {
	objections := make([]string, len(decisions))
	var items []screenItem
	for i, decision := range decisions {
		if decision.Kind == mine.NewSkill {
			described := fmt.Sprintf("Task, done %d times, to become a script: %s",
				len(decision.Evidence), text.Line(strings.Join(decision.Spec.Steps, " ; "), 800))
			items = append(items, screenItem{text: described, objection: &objections[i]})
		}
	}
	err := p.screen(ctx, items)
	for i, objection := range objections {
		if objection != "" {
			decision := &decisions[i]
			decision.Kind, decision.Spec, decision.Reason = mine.None, nil, decision.Reason+"; but "+objection
		}
	}
	return err
}

// screenBesideSkills gives an objection to each line that a skill on offer has taken in. It comes after screening,
// when the skills are written. If such a skill is rejected, the next run proposes the line.
func (p *proposer) screenBesideSkills(ctx context.Context, u *understanding) error {
	var lines []*cognition.Candidate
	for i, candidate := range u.candidates {
		if candidate.ForAllWork() {
			lines = append(lines, &u.candidates[i])
		}
	}
	skills := p.skillsOnOffer()
	if !u.byModel || len(skills) == 0 || len(lines) == 0 {
		return nil
	}
	numbered := model.Numbered(lines, func(line *cognition.Candidate) string { return line.Text })
	answer, err := model.Ask[struct{ Repeated []screenVerdict }](ctx, p.client, model.Question{
		Name: "beside", Key: "repeated",
		Sections: append(slices.Clip(skills), model.Section{Heading: "Lines", Lines: numbered}),
	})
	picker := model.NewPicker(lines)
	for _, v := range answer.Repeated {
		if reading.QuotesAny(skills, v.Quote) {
			for _, line := range picker.Take([]int{v.Number}) {
				line.Objection = "a skill on offer says it"
			}
		}
	}
	return err
}

// skillsOnOffer gives the SKILL.md of each skill in the result.
func (p *proposer) skillsOnOffer() []model.Section {
	manifests := map[string]string{}
	for _, proposal := range p.result.Proposals {
		if proposal.Kind != state.ProposalSkill {
			continue
		}
		// One whose branch is missing or was edited cannot be approved, so it holds back no line.
		if pkg, err := registry.Tested(p.Repo, proposal); err == nil {
			manifests[path.Join(proposal.Name, registry.Manifest)] = string(pkg[registry.Manifest])
		}
	}
	return model.Documents(manifests)
}

func (u *understanding) screenItems() []screenItem {
	var items []screenItem
	for i, candidate := range u.candidates {
		if candidate.Holds() {
			var orders []history.Record
			for _, rule := range candidate.Support {
				if rule.Lasting && rule.Record.Kind == history.Said {
					orders = append(orders, rule.Record)
				}
			}
			items = append(items, screenItem{
				text: describeRule(candidate), objection: &u.candidates[i].Objection, ordered: len(orders) > 0,
				lasts: len(cognition.Plain(orders)) > 0 || len(history.Occasions(orders)) > 1,
			})
		}
	}
	for i, task := range u.tasks {
		if task.Skill == "" && task.Recurs() {
			items = append(items, screenItem{text: describeTask(task), objection: &u.tasks[i].Objection})
		}
	}
	return items
}

func describeRule(candidate cognition.Candidate) string {
	described := "Rule: " + candidate.Text
	for _, rule := range candidate.Support[max(0, len(candidate.Support)-maxShownEvidence):] {
		speaker := "the owner"
		if rule.Record.Kind == history.Noted {
			speaker = "the agent's note"
		}
		described += fmt.Sprintf(" | %s, %s: %s", speaker, rule.Record.Day(), rule.Wording())
	}
	return described
}

func describeTask(task tasks.Task) string {
	described := fmt.Sprintf("Task, done %d times, to become a skill: %s", len(task.Occasions), task.Name)
	shown := task.WithSteps()
	for _, occasion := range shown[max(0, len(shown)-maxShownEvidence):] {
		var done []string
		for _, point := range slices.Concat(occasion.Steps, occasion.Pitfalls) {
			done = append(done, point.Text)
		}
		described += " | " + text.Line(occasion.Wording(), 160) + ": " + text.Line(strings.Join(done, " "), 800)
	}
	return described
}
