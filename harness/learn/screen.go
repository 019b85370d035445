package learn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/autosure/autosure/harness/learn/cognition"
	"github.com/autosure/autosure/harness/learn/history"
	"github.com/autosure/autosure/harness/learn/model"
	"github.com/autosure/autosure/harness/learn/reading"
	"github.com/autosure/autosure/harness/learn/tasks"
	"github.com/autosure/autosure/state/text"
)

// The other questions look for what could be learned, each in its own part of the findings. Screening sees all
// that is about to be proposed at once, beside what the agent has, and looks for reasons against it.

// maxShownEvidence bounds the lines of history that are shown with one item.
const maxShownEvidence = 3

// screenItem is a rule that holds, or a task that calls for a new skill.
type screenItem struct {
	text string
	// ordered says that the owner gave it as a standing rule in their own words. Its worth is not the model's to judge.
	ordered bool
	// objection is where the reason against it goes.
	objection *string
}

type screenVerdict struct {
	Number, Same   int
	Verdict, Quote string
}

// screen gives an objection to each rule and task that is not worth a proposal.
func (p *proposer) screen(ctx context.Context, u *understanding) error {
	items := u.screenItems()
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
		case v.Verdict == "passing" && !item.ordered:
			*item.objection = "nothing shows that it will be needed again"
		}
	}
	return err
}

func (u *understanding) screenItems() []screenItem {
	var items []screenItem
	for i, candidate := range u.candidates {
		if candidate.Holds() {
			ordered := slices.ContainsFunc(candidate.Support, func(rule reading.Rule) bool {
				return rule.Lasting && rule.Record.Kind == history.Said
			})
			items = append(items, screenItem{describeRule(candidate), ordered, &u.candidates[i].Objection})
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
